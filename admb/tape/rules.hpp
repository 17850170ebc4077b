#pragma once

#include <cmath>
#include <cstdlib>
#include <numbers>

#include "admb/simd/lanes.hpp"
#include "admb/tape/cell.hpp"

/// Each elementary operation, defined once: its value from the operands a and b, and its partials from those and the
/// result r. T is a double, several in SIMD lanes, a Dual, which turns a first partial into second ones, or a
/// Symbol, which writes the rule into a program for a device.
/// All of it is inlined, because code for AVX2 passes lanes in another way than the rest.
namespace admb::rules {

using simd::any;
using simd::choose;
using simd::Lanes;

/// A value with its derivative in one direction.
struct Dual {
  Dual(double value = 0, double slope = 0) : value(value), slope(slope) {}
  double value;
  double slope;
};

// A slope of zero stays zero, even against an infinite factor.
inline double times(double slope, double factor) { return slope == 0 ? 0 : slope * factor; }
inline Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
inline Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
inline Dual operator-(Dual a) { return {-a.value, -a.slope}; }
inline Dual operator*(Dual a, Dual b) { return {a.value * b.value, times(a.slope, b.value) + times(b.slope, a.value)}; }
inline Dual operator/(Dual a, Dual b) {
  const double quotient = a.value / b.value;
  return {quotient, times(a.slope - times(b.slope, quotient), 1 / b.value)};
}
inline bool operator<(Dual a, Dual b) { return a.value < b.value; }
inline bool operator>(Dual a, Dual b) { return a.value > b.value; }
inline bool operator==(Dual a, Dual b) { return a.value == b.value; }
inline Dual choose(bool test, Dual yes, Dual no) { return test ? yes : no; }

template <Op op>
struct Rule;

template <Op op>
Dual apply(Dual a, Dual b = {}) {
  const double r = Rule<op>::value(a.value, b.value);
  return {r,
          times(a.slope, Rule<op>::left(a.value, b.value, r)) + times(b.slope, Rule<op>::right(a.value, b.value, r))};
}

#define ADMB_FUNCTION(name) \
  using simd::name;         \
  Dual name(Dual x);
#define ADMB_FUNCTIONS_IN_PARTIALS(X) X(exp) X(log) X(sqrt) X(sin) X(cos) X(sinh) X(cosh) X(fabs)
ADMB_FUNCTIONS_IN_PARTIALS(ADMB_FUNCTION)
#undef ADMB_FUNCTION
using simd::acos, simd::asin, simd::atan, simd::atan2, simd::log10, simd::pow, simd::tan, simd::tanh;
Dual pow(Dual x, Dual y);

/// exp(x) up to `limit`. Beyond it, a curve with the same slope there that levels off at twice the height.
template <class T>
ADMB_INLINE T levelling_exp(const T& x, const T& limit) {
  if (!any(x > limit)) return exp(x);
  return choose(x > limit, exp(limit) * (2.0 - 1.0 / (1.0 + (x - limit))), exp(x));
}

/// The derivative of the logarithm of levelling_exp, `excess` beyond the limit.
template <class T>
ADMB_INLINE T levelling_rate(const T& excess) {
  if (!any(excess > 0.0)) return 1.0;
  return choose(excess > 0.0, 1.0 / ((1.0 + excess) * (1.0 + 2.0 * excess)), T(1.0));
}

/// exp(x) between -limit and limit, levelling off on both sides.
template <class T>
ADMB_INLINE T bounded_exp(const T& x, const T& limit) {
  if (!any(fabs(x) > limit)) return exp(x);
  return choose(x < -limit, 1.0 / levelling_exp(-x, limit), levelling_exp(x, limit));
}

template <class T>
ADMB_INLINE T sign(const T& x) {
  return choose(x < 0.0, T(-1.0), T(1.0));
}

/// Formula 26.2.17 of Abramowitz and Stegun, good to 1e-7, with ADMB's digits: assessments' results depend on them.
struct NormalTail {
  static constexpr double p = 0.2316419, density = 0.3989422804;
  static constexpr double b1 = 0.319381530, b2 = -0.356563782, b3 = 1.781477937, b4 = -1.821255978, b5 = 1.330274429;

  template <class T>
  ADMB_INLINE static T series(const T& u) {
    return u * (b1 + u * (b2 + u * (b3 + u * (b4 + u * b5))));
  }
  template <class T>
  ADMB_INLINE static T below(const T& x) {
    const T tail = density * exp(-0.5 * x * x) * series(1.0 / (1.0 + p * fabs(x)));
    return choose(x < 0.0, tail, 1.0 - tail);
  }
  template <class T>
  ADMB_INLINE static T slope(const T& x) {
    const T u = 1.0 / (1.0 + p * fabs(x));
    const T series_slope = b1 + u * (2 * b2 + u * (3 * b3 + u * (4 * b4 + u * (5 * b5))));
    return density * exp(-0.5 * x * x) * (fabs(x) * series(u) + p * u * u * series_slope);
  }
};

/// The derivative of a^b in a, given r = a^b.
template <class T>
ADMB_INLINE T power_slope(const T& a, const T& b, const T& r) {
  if (!any(r == 0.0) && !any(a == 0.0)) return b * r / a;
  const T at_zero = choose(b < 1.0, T(0.0), b * pow(a, b - 1.0));
  return choose(r == 0.0, at_zero, choose(a == 0.0, at_zero, b * r / a));
}

#define ADMB_RULE(name, operands, result, by_left, by_right)                                                           \
  template <>                                                                                                          \
  struct Rule<Op::name> {                                                                                              \
    static constexpr int arity = operands;                                                                             \
    template <class T>                                                                                                 \
    ADMB_INLINE static T value(const T& a, [[maybe_unused]] const T& b) {                                              \
      return result;                                                                                                   \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    ADMB_INLINE static T left([[maybe_unused]] const T& a, [[maybe_unused]] const T& b, [[maybe_unused]] const T& r) { \
      return by_left;                                                                                                  \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    ADMB_INLINE static T right([[maybe_unused]] const T& a, [[maybe_unused]] const T& b,                               \
                               [[maybe_unused]] const T& r) {                                                          \
      return by_right;                                                                                                 \
    }                                                                                                                  \
  }
#define ADMB_UNARY_RULE(name, result, slope) ADMB_RULE(name, 1, result, slope, 0.0)

// clang-format off
ADMB_UNARY_RULE(negate, -a, -1.0);
ADMB_UNARY_RULE(exp, exp(a), r);
ADMB_UNARY_RULE(log, log(a), 1.0 / a);
ADMB_UNARY_RULE(log10, log10(a), std::numbers::log10e / a);
ADMB_UNARY_RULE(sqrt, sqrt(a), 0.5 / r);
ADMB_UNARY_RULE(square, a * a, 2.0 * a);
ADMB_UNARY_RULE(cube, a * a * a, 3.0 * a * a);
ADMB_UNARY_RULE(sin, sin(a), cos(a));
ADMB_UNARY_RULE(cos, cos(a), -sin(a));
ADMB_UNARY_RULE(tan, tan(a), 1.0 + r * r);
ADMB_UNARY_RULE(asin, asin(a), 1.0 / sqrt(1.0 - a * a));
ADMB_UNARY_RULE(acos, acos(a), -1.0 / sqrt(1.0 - a * a));
ADMB_UNARY_RULE(atan, atan(a), 1.0 / (1.0 + a * a));
ADMB_UNARY_RULE(sinh, sinh(a), cosh(a));
ADMB_UNARY_RULE(cosh, cosh(a), sinh(a));
ADMB_UNARY_RULE(tanh, tanh(a), 1.0 - r * r);
ADMB_UNARY_RULE(fabs, fabs(a), sign(a));
// |a|, with a cubic in place of its corner within 0.001 of zero.
ADMB_UNARY_RULE(sfabs, choose(fabs(a) > 1e-3, fabs(a), a * a * (2e3 - 1e6 * fabs(a))),
                choose(fabs(a) > 1e-3, sign(a), a * (4e3 - 3e6 * fabs(a))));
ADMB_UNARY_RULE(cumd_norm, NormalTail::below(a), NormalTail::slope(a));
// ADMB's mfexp of a vector, which unlike that of a number has no floor.
ADMB_UNARY_RULE(capped_exp, levelling_exp(a, T(60.0)), r * levelling_rate(a - 60.0));

ADMB_RULE(add, 2, a + b, 1.0, 1.0);
ADMB_RULE(subtract, 2, a - b, 1.0, -1.0);
ADMB_RULE(multiply, 2, a * b, b, a);
ADMB_RULE(divide, 2, a / b, 1.0 / b, -r * (1.0 / b));
ADMB_RULE(pow, 2, pow(a, b), power_slope(a, b, r), choose(r == 0.0, T(0.0), r * log(a)));
ADMB_RULE(atan2, 2, atan2(a, b), b / (a * a + b * b), -a / (a * a + b * b));
ADMB_RULE(max, 2, choose(a < b, b, a), choose(a < b, T(0.0), T(1.0)), choose(a < b, T(1.0), T(0.0)));
ADMB_RULE(min, 2, choose(a > b, b, a), choose(a > b, T(0.0), T(1.0)), choose(a > b, T(1.0), T(0.0)));
// In these three b is a constant: a limit, a floor, and the same floor.
ADMB_RULE(mfexp, 2, bounded_exp(a, b), r * levelling_rate(fabs(a) - b), 0.0);
ADMB_RULE(posfun, 2, choose(a < b, b / (2.0 - a / b), a), choose(a < b, (r / b) * (r / b), T(1.0)), 0.0);
ADMB_RULE(shortfall, 2, choose(a < b, 0.01 * (a - b) * (a - b), T(0.0)), choose(a < b, 0.02 * (a - b), T(0.0)), 0.0);
// A branch in a derivative that is itself recorded.
ADMB_RULE(step, 2, choose(a < b, T(1.0), T(0.0)), 0.0, 0.0);
ADMB_RULE(gate, 2, choose(a == 0.0, T(0.0), b), 0.0, choose(a == 0.0, T(0.0), T(1.0)));
// Guards: 0 while a comparison comes out as it did when it was recorded.
ADMB_RULE(below, 2, choose(a < b, T(0.0), T(NAN)), 0.0, 0.0);
ADMB_RULE(at_least, 2, choose(a >= b, T(0.0), T(NAN)), 0.0, 0.0);
ADMB_RULE(equal, 2, choose(a == b, T(0.0), T(NAN)), 0.0, 0.0);
ADMB_RULE(unequal, 2, choose(a == b, T(NAN), T(0.0)), 0.0, 0.0);
// A number that the model took with value(), in a replay. b is not used.
ADMB_RULE(detach, 2, a, 0.0, 0.0);
// clang-format on
#undef ADMB_UNARY_RULE
#undef ADMB_RULE

#define ADMB_FUNCTION(name) \
  inline Dual name(Dual x) { return apply<Op::name>(x); }
ADMB_FUNCTIONS_IN_PARTIALS(ADMB_FUNCTION)
#undef ADMB_FUNCTION
inline Dual pow(Dual x, Dual y) { return apply<Op::pow>(x, y); }

/// Calls function(Rule<op>{}) for an elementary operation.
template <class Function>
ADMB_INLINE auto visit(Op op, const Function& function) {
  switch (op) {
#define ADMB_CASE(name) \
  case Op::name:        \
    return function(Rule<Op::name>{});
    ADMB_UNARY_OPERATIONS(ADMB_CASE)
    ADMB_BINARY_OPERATIONS(ADMB_CASE)
#undef ADMB_CASE
    default:
      __builtin_unreachable();
  }
}

/// The value of an elementary operation that is known only at run time. A unary one ignores b.
template <class T>
ADMB_INLINE T value_of(Op op, const T& a, const T& b) {
  return visit(op, [&]<class Chosen>(Chosen /*rule*/) { return Chosen::value(a, b); });
}

}  // namespace admb::rules
