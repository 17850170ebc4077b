#include "admb/laplace/sweeps/rule_partials.hpp"

#include "admb/tape/rules.hpp"

namespace admb {
namespace second_order {

/// A value with its first and second partials in two variables, a and b. The rules find its functions by its type.
struct Quadratic {
  Quadratic(double value = 0, double a = 0, double b = 0, double aa = 0, double ab = 0, double bb = 0)
      : value(value), a(a), b(b), aa(aa), ab(ab), bb(bb) {}

  double value, a, b, aa, ab, bb;

  friend Quadratic operator+(const Quadratic& x, const Quadratic& y) {
    return {x.value + y.value, x.a + y.a, x.b + y.b, x.aa + y.aa, x.ab + y.ab, x.bb + y.bb};
  }
  friend Quadratic operator-(const Quadratic& x) { return {-x.value, -x.a, -x.b, -x.aa, -x.ab, -x.bb}; }
  friend Quadratic operator-(const Quadratic& x, const Quadratic& y) { return x + -y; }
  friend Quadratic operator*(const Quadratic& x, const Quadratic& y) {
    return {x.value * y.value,
            x.a * y.value + x.value * y.a,
            x.b * y.value + x.value * y.b,
            x.aa * y.value + 2 * x.a * y.a + x.value * y.aa,
            x.ab * y.value + x.a * y.b + x.b * y.a + x.value * y.ab,
            x.bb * y.value + 2 * x.b * y.b + x.value * y.bb};
  }
  friend Quadratic operator/(const Quadratic& x, const Quadratic& y) {
    const double inverse = 1 / y.value;
    const double value = x.value * inverse;
    const double a = (x.a - value * y.a) * inverse;
    const double b = (x.b - value * y.b) * inverse;
    return {value,
            a,
            b,
            (x.aa - 2 * a * y.a - value * y.aa) * inverse,
            (x.ab - a * y.b - b * y.a - value * y.ab) * inverse,
            (x.bb - 2 * b * y.b - value * y.bb) * inverse};
  }
  friend bool operator<(const Quadratic& x, const Quadratic& y) { return x.value < y.value; }
  friend bool operator>(const Quadratic& x, const Quadratic& y) { return x.value > y.value; }
  friend bool operator==(const Quadratic& x, const Quadratic& y) { return x.value == y.value; }
  friend Quadratic choose(bool test, const Quadratic& yes, const Quadratic& no) { return test ? yes : no; }

  [[nodiscard]] bool is_constant() const { return a == 0 && b == 0 && aa == 0 && ab == 0 && bb == 0; }
};

/// An operation as a Quadratic in its own operands.
template <class Rule>
ADMB_INLINE Quadratic expansion(const OperationAt& at) {
  using rules::Dual;
  const auto [op, a, b, r, a_is_live, b_is_live] = at;
  Quadratic result(r);
  if (a_is_live) {
    result.a = Rule::left(a, b, r);
    result.aa = Rule::left(Dual(a, 1), Dual(b), Dual(r, result.a)).slope;
  }
  if (Rule::arity == 2 && b_is_live) {
    result.b = Rule::right(a, b, r);
    result.ab = a_is_live ? Rule::left(Dual(a), Dual(b, 1), Dual(r, result.b)).slope : 0;
    result.bb = Rule::right(Dual(a), Dual(b, 1), Dual(r, result.b)).slope;
  }
  return result;
}

/// By the chain rule, with the changes in the operands.
template <Op op>
Quadratic applied(const Quadratic& x, const Quadratic& y = {}) {
  using Rule = rules::Rule<op>;
  const Quadratic f =
      expansion<Rule>({op, x.value, y.value, Rule::value(x.value, y.value), !x.is_constant(), !y.is_constant()});
  const Quadratic dx = x - x.value;
  const Quadratic dy = y - y.value;
  const Quadratic in_x = f.value + dx * (f.a + f.aa / 2 * dx);
  return Rule::arity == 1 ? in_x : in_x + dy * (f.b + f.ab * dx + f.bb / 2 * dy);
}

#define ADMB_FUNCTION(name) \
  static Quadratic name(const Quadratic& x) { return applied<Op::name>(x); }
ADMB_FUNCTIONS_IN_PARTIALS(ADMB_FUNCTION)
#undef ADMB_FUNCTION
static Quadratic pow(const Quadratic& x, const Quadratic& y) { return applied<Op::pow>(x, y); }

}  // namespace second_order

void find_second_partials(const OperationAt& at, double* partials) {
  rules::visit(at.op, [&]<class Rule>(Rule /*type*/) {
    const second_order::Quadratic found = second_order::expansion<Rule>(at);
    partials[place_of_pair(0, 0)] = found.aa;
    if constexpr (Rule::arity == 2) {
      partials[place_of_pair(0, 1)] = found.ab;
      partials[place_of_pair(1, 1)] = found.bb;
    }
  });
}

void find_third_partials(const OperationAt& at, double* partials) {
  using second_order::Quadratic;
  rules::visit(at.op, [&]<class Rule>(Rule /*type*/) {
    const Quadratic a(at.a, at.a_is_live ? 1 : 0);
    const Quadratic b(at.b, 0, at.b_is_live ? 1 : 0);
    const Quadratic result = second_order::expansion<Rule>(at);
    if (at.a_is_live) {
      const Quadratic left = Rule::left(a, b, result);
      partials[place_of_triple(0, 0, 0)] = left.aa;
      if constexpr (Rule::arity == 2) {
        partials[place_of_triple(0, 0, 1)] = left.ab;
        partials[place_of_triple(0, 1, 1)] = left.bb;
      }
    }
    if (Rule::arity == 2 && at.b_is_live) partials[place_of_triple(1, 1, 1)] = Rule::right(a, b, result).bb;
  });
}

}  // namespace admb
