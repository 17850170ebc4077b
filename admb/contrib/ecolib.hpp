#pragma once

#include "admb/math/elementary.hpp"

/// ecolib's response curves. Each argument may be one value or a vector; the result is a vector if any is.
namespace admb::ecolib {

/// An argument or a partial result, for the formulas: one value or a vector, with operators that go element by element.
class Curve {
 public:
  Curve(const Value& x);
  Curve(double x) : Curve(Value(x)) {}
  Curve(Op op, const Curve& a, const Curve& b);

  [[nodiscard]] dvariable scalar() const { return one_; }
  [[nodiscard]] dvar_vector vector() const { return many_; }

 private:
  [[nodiscard]] Value operand() const { return is_vector_ ? Value(many_) : Value(one_); }

  bool is_vector_;
  dvariable one_;
  dvar_vector many_;
};

}  // namespace admb::ecolib

// clang-format off
#define ADMB_ECOLIB_CURVES(X3, X4, X5) \
  X3(Gompertz, exp(-a * exp(-b * x))) \
  X3(HollingII, a * x / (1 + a * b * x)) \
  X3(HollingIII, a * x * x / (b * b + x * x)) \
  X3(Michaelis_Menten1, a * x / (b + x)) \
  X3(Michaelis_Menten2, a * x / (a / b + x)) \
  X3(Ricker, a * x * exp(-b * x)) \
  X3(logistic, 1 / (1 + exp(-a - b * x))) \
  X3(monomolecular, a * (1 - exp(-b * x))) \
  X4(Hassell, a * x / pow(b + x, c)) \
  X4(Hill, a * pow(x, c) / (1 + b * pow(x, c))) \
  X4(HollingIV, a * x * x / (b + c * x + x * x)) \
  X4(Shepherd, a * x / (b + pow(x, c))) \
  X4(generalized_Ricker1, b * pow(x / a * exp(1 - x / a), c)) \
  X4(generalized_Ricker2, x * exp(a * (1 - pow(b / x, c)))) \
  X4(logistic3, c / (1 + exp(-a - b * x))) \
  X4(logisticK, a / (1 + (a / c - 1) * exp(-b * x))) \
  X4(nonrectangular_hyperbola, (b * x + c - pow(pow(b * x + c, 2) - 4 * a * b * x * c, 0.5)) / (2 * a)) \
  X5(theta_logistic, pow(pow(a, -d) + (pow(c, -d) - pow(a, -d)) * exp(-b * x * d), -1 / d))
// clang-format on

#define ADMB_PARAMETERS_3(Type) const Type &x, const Type &a, const Type &b
#define ADMB_PARAMETERS_4(Type) ADMB_PARAMETERS_3(Type), const Type& c
#define ADMB_PARAMETERS_5(Type) ADMB_PARAMETERS_4(Type), const Type& d
#define ADMB_CURVE(name, PARAMETERS, ...)            \
  namespace admb::ecolib {                           \
  Curve name(PARAMETERS(Curve));                     \
  }                                                  \
  dvariable name(PARAMETERS(admb::Scalar));          \
  template <class = void>                            \
  dvar_vector name(PARAMETERS(admb::Value)) {        \
    return admb::ecolib::name(__VA_ARGS__).vector(); \
  }
#define ADMB_CURVE_3(name, formula) ADMB_CURVE(name, ADMB_PARAMETERS_3, x, a, b)
#define ADMB_CURVE_4(name, formula) ADMB_CURVE(name, ADMB_PARAMETERS_4, x, a, b, c)
#define ADMB_CURVE_5(name, formula) ADMB_CURVE(name, ADMB_PARAMETERS_5, x, a, b, c, d)
ADMB_ECOLIB_CURVES(ADMB_CURVE_3, ADMB_CURVE_4, ADMB_CURVE_5)
#undef ADMB_CURVE
