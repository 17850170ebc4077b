#include "admb/contrib/ecolib.hpp"

namespace admb::ecolib {

Curve::Curve(const Value& x) : is_vector_(x.rank() > 0), one_(is_vector_ ? Cell{} : x.cell()) {
  if (is_vector_) assign(many_, x);
}

Curve::Curve(Op op, const Curve& a, const Curve& b) : is_vector_(a.is_vector_ || b.is_vector_) {
  if (is_vector_) {
    map(op, a.operand(), b.operand(), many_);
  } else {
    apply(op, a.one_.cell(), b.one_.cell(), 1, &one_.cell());
  }
}

static Curve operator+(const Curve& a, const Curve& b) { return {Op::add, a, b}; }
static Curve operator-(const Curve& a, const Curve& b) { return {Op::subtract, a, b}; }
static Curve operator*(const Curve& a, const Curve& b) { return {Op::multiply, a, b}; }
static Curve operator/(const Curve& a, const Curve& b) { return {Op::divide, a, b}; }
static Curve operator-(const Curve& a) { return {Op::negate, a, 0}; }
static Curve pow(const Curve& a, const Curve& b) { return {Op::pow, a, b}; }
static Curve exp(const Curve& a) { return {Op::exp, a, 0}; }

}  // namespace admb::ecolib

#undef ADMB_CURVE_3
#undef ADMB_CURVE_4
#undef ADMB_CURVE_5
#define ADMB_CURVE(name, formula, PARAMETERS, ...)                              \
  admb::ecolib::Curve admb::ecolib::name(PARAMETERS(Curve)) { return formula; } \
  dvariable name(PARAMETERS(admb::Scalar)) { return admb::ecolib::name(__VA_ARGS__).scalar(); }
#define ADMB_FIRST_3 admb::Value(x), admb::Value(a), admb::Value(b)
#define ADMB_CURVE_3(name, formula) ADMB_CURVE(name, formula, ADMB_PARAMETERS_3, ADMB_FIRST_3)
#define ADMB_CURVE_4(name, formula) ADMB_CURVE(name, formula, ADMB_PARAMETERS_4, ADMB_FIRST_3, admb::Value(c))
#define ADMB_CURVE_5(name, formula) \
  ADMB_CURVE(name, formula, ADMB_PARAMETERS_5, ADMB_FIRST_3, admb::Value(c), admb::Value(d))
ADMB_ECOLIB_CURVES(ADMB_CURVE_3, ADMB_CURVE_4, ADMB_CURVE_5)
