#pragma once

#include <cmath>

#include "admb/arrays/array.hpp"

/// Arithmetic and elementary functions, for variables and, element by element, for every container.
namespace admb {

template <class T, int R>
ArrayOf<T, R> mapped(Op op, const Value& a, const Value& b = 0.0) {
  ArrayOf<T, R> result;
  map(op, a, b, result);
  return result;
}

template <class X>
constexpr bool is_ivector = std::is_convertible_v<const X*, const ivector*>;

template <class... X>
constexpr bool has_array = (... || std::is_base_of_v<Storage, X>);

/// A result for variables as it is, and one for data as its value.
template <class T, class X>
auto narrow(const X& result) {
  if constexpr (std::is_same_v<T, Cell>) {
    return result;
  } else {
    return value(result);
  }
}

/// function(x) for each element x.
template <class T, int R, class Function>
ArrayOf<Promoted<T>, R> transformed(const Array<T, R>& array, const Function& function) {
  ArrayOf<Promoted<T>, R> result;
  result.allocate(array);
  for (int i = array.indexmin(); i <= array.indexmax(); ++i) {
    if constexpr (R == 1) {
      result(i) = function(array(i));
    } else {
      result(i) = transformed(array(i), function);
    }
  }
  return result;
}

/// function(x(i)...) for each index of the first vector among x, where single values stand for every element.
template <class Function, class... X>
auto vectorised(const Function& function, const X&... x) {
  constexpr bool varies = (... || (std::is_base_of_v<prevariable, X> || std::is_base_of_v<dvar_vector, X>));
  using T = std::conditional_t<varies, Cell, double>;
  ArrayOf<T, 1> result;
  for (const Value& each : {Value(x)...}) {
    if (each.rank() > 0 && !result) result.allocate_like(kind_of<T>, each);
  }
  for (int i = result.indexmin(); i <= result.indexmax(); ++i)
    result(i) = function(narrow<T>(dvariable(Value(x).at(i).cell()))...);
  return result;
}

}  // namespace admb

/// Lets a function of single values take vectors too.
#define ADMB_VECTORIZE(name)                                                          \
  template <class... X, admb::If<admb::has_array<X...>> = 0>                          \
  auto name(const X&... x) {                                                          \
    return admb::vectorised([](const auto&... each) { return name(each...); }, x...); \
  }

#define ADMB_ON_ARRAY(name, op)                                          \
  template <class T, int R>                                              \
  admb::ArrayOf<admb::Promoted<T>, R> name(const admb::Array<T, R>& x) { \
    return admb::mapped<admb::Promoted<T>, R>(admb::Op::op, x);          \
  }
#define ADMB_FUNCTION(name, op)                                                                          \
  inline dvariable name(const prevariable& x) { return dvariable(admb::apply<admb::Op::op>(x.cell())); } \
  ADMB_ON_ARRAY(name, op)
ADMB_FUNCTION(exp, exp)
ADMB_FUNCTION(log, log)
ADMB_FUNCTION(log10, log10)
ADMB_FUNCTION(sqrt, sqrt)
ADMB_FUNCTION(sqr, square)
ADMB_FUNCTION(square, square)
ADMB_FUNCTION(cube, cube)
ADMB_FUNCTION(sin, sin)
ADMB_FUNCTION(cos, cos)
ADMB_FUNCTION(tan, tan)
ADMB_FUNCTION(asin, asin)
ADMB_FUNCTION(acos, acos)
ADMB_FUNCTION(atan, atan)
ADMB_FUNCTION(sinh, sinh)
ADMB_FUNCTION(cosh, cosh)
ADMB_FUNCTION(tanh, tanh)
ADMB_FUNCTION(fabs, fabs)
ADMB_FUNCTION(sfabs, sfabs)
ADMB_FUNCTION(cumd_norm, cumd_norm)
ADMB_ON_ARRAY(operator-, negate)
ADMB_ON_ARRAY(mfexp, capped_exp)
#undef ADMB_FUNCTION
#undef ADMB_ON_ARRAY

#define ADMB_ON_TWO_ARRAYS(name, op)                                                                    \
  template <class T, class U, int R>                                                                    \
  admb::ArrayOf<admb::Promoted<T, U>, R> name(const admb::Array<T, R>& a, const admb::Array<U, R>& b) { \
    return admb::mapped<admb::Promoted<T, U>, R>(admb::Op::op, a, b);                                   \
  }
#define ADMB_ON_ARRAY_AND(One, Element, name, op)                     \
  template <class T, int R>                                           \
  admb::ArrayOf<Element, R> name(const admb::Array<T, R>& a, One b) { \
    return admb::mapped<Element, R>(admb::Op::op, a, b);              \
  }                                                                   \
  template <class T, int R>                                           \
  admb::ArrayOf<Element, R> name(One a, const admb::Array<T, R>& b) { \
    return admb::mapped<Element, R>(admb::Op::op, a, b);              \
  }
#define ADMB_WITH_ONE_VALUE(name, op)                    \
  ADMB_ON_ARRAY_AND(double, admb::Promoted<T>, name, op) \
  ADMB_ON_ARRAY_AND(const prevariable&, admb::Cell, name, op)
ADMB_ON_TWO_ARRAYS(operator+, add)
ADMB_ON_TWO_ARRAYS(operator-, subtract)
ADMB_ON_TWO_ARRAYS(elem_prod, multiply)
ADMB_ON_TWO_ARRAYS(elem_div, divide)
ADMB_ON_TWO_ARRAYS(pow, pow)
ADMB_ON_TWO_ARRAYS(atan2, atan2)
ADMB_WITH_ONE_VALUE(operator+, add)
ADMB_WITH_ONE_VALUE(operator-, subtract)
ADMB_WITH_ONE_VALUE(operator*, multiply)
ADMB_WITH_ONE_VALUE(operator/, divide)
ADMB_WITH_ONE_VALUE(pow, pow)
ADMB_WITH_ONE_VALUE(atan2, atan2)
#undef ADMB_WITH_ONE_VALUE
#undef ADMB_ON_ARRAY_AND
#undef ADMB_ON_TWO_ARRAYS

// Sums and differences of integers stay integers.
#define ADMB_ON_INTEGERS(symbol, op)                                                                              \
  template <class Vector, class Integer,                                                                          \
            admb::If<admb::is_ivector<Vector> && (std::is_integral_v<Integer> || admb::is_ivector<Integer>)> = 0> \
  ivector operator symbol(const Vector& a, Integer b) {                                                           \
    return admb::mapped<double, 1>(admb::Op::op, a, b);                                                           \
  }
ADMB_ON_INTEGERS(+, add)       // NOLINT(performance-*): by value, for a class's constants.
ADMB_ON_INTEGERS(-, subtract)  // NOLINT(performance-*)
#undef ADMB_ON_INTEGERS

#define ADMB_COMPOUND(symbol, op)                                                                            \
  template <class T, class U, int R, admb::If<std::is_same_v<admb::Promoted<T, U>, admb::Promoted<T>>> = 0>  \
  admb::ArrayOf<T, R>& operator symbol(const admb::Array<T, R>& a, const admb::Array<U, R>& b) {             \
    admb::update(admb::Op::op, a, b);                                                                        \
    return a.self();                                                                                         \
  }                                                                                                          \
  template <class T, int R>                                                                                  \
  admb::ArrayOf<T, R>& operator symbol(const admb::Array<T, R>& a, double b) {                               \
    admb::update(admb::Op::op, a, b);                                                                        \
    return a.self();                                                                                         \
  }                                                                                                          \
  template <int R>                                                                                           \
  admb::ArrayOf<admb::Cell, R>& operator symbol(const admb::Array<admb::Cell, R>& a, const prevariable& b) { \
    admb::update(admb::Op::op, a, b);                                                                        \
    return a.self();                                                                                         \
  }
ADMB_COMPOUND(+=, add)
ADMB_COMPOUND(-=, subtract)
ADMB_COMPOUND(*=, multiply)
ADMB_COMPOUND(/=, divide)
#undef ADMB_COMPOUND

template <class = void>
double square(double x) {
  return x * x;
}
template <class = void>
double cube(double x) {
  return x * x * x;
}
template <class = void>
double sfabs(double x) {
  return admb::apply<admb::Op::sfabs>({x, 0}).value;
}
template <class = void>
double cumd_norm(double x) {
  return admb::apply<admb::Op::cumd_norm>({x, 0}).value;
}
inline dvariable inv(const prevariable& x) { return 1.0 / x; }
template <class = void>
double invlogit(double x) {
  return 1.0 / (1.0 + std::exp(-x));
}
template <class = void>
dvariable invlogit(const prevariable& x) {
  return 1.0 / (1.0 + exp(-x));
}

inline int max(int a, int b) { return a < b ? b : a; }
inline int min(int a, int b) { return a > b ? b : a; }
inline int max(int a, int b, int c) { return max(max(a, b), c); }
inline double max(double a, double b) { return a > b ? a : b; }
inline double min(double a, double b) { return a < b ? a : b; }
inline std::size_t min(std::size_t a, std::size_t b) { return a > b ? b : a; }
template <class = void>
std::size_t max(std::size_t a, std::size_t b) {
  return a < b ? b : a;
}
template <class = void>
double dmax(double a, double b) {
  return max(a, b);
}
template <class = void>
double dmin(double a, double b) {
  return min(a, b);
}
template <class = void>
int withinbound(int low, int n, int high) {
  return low <= n && n <= high ? 1 : 0;
}

/// exp(x) between -limit and limit; beyond them it levels off smoothly.
template <class = void>
dvariable mfexp(const prevariable& x, double limit = 60) {
  return dvariable(admb::apply_with_right<admb::Op::mfexp>(x.cell(), limit));
}
template <class = void>
double mfexp(double x, double limit = 60) {
  return std::fabs(x) <= limit ? std::exp(x) : admb::apply<admb::Op::mfexp>({x, 0}, {limit, 0}).value;
}
template <class T, int R>
admb::ArrayOf<admb::Promoted<T>, R> mfexp(const admb::Array<T, R>& x, double limit) {
  return admb::mapped<admb::Promoted<T>, R>(admb::Op::mfexp, x, limit);
}

/// x from `floor` up, and below it a curve that stays positive, with 0.01 (x - floor)^2 added to `penalty`. The
/// forms whose floor is an array also overwrite x with the result.
template <class = void>
dvariable posfun(const prevariable& x, double floor, const prevariable& penalty);
template <class = void>
double posfun(double x, double floor, const double& penalty);
template <class = void>
dvar_vector posfun(const dvar_vector& x, const admb::Numbers& floor, const prevariable& penalty);
template <class = void>
dvar_matrix posfun(const dvar_matrix& x, const admb::Value& floor, const prevariable& penalty);
/// The same with a curve that has three continuous derivatives, and a steeper penalty.
template <class = void>
dvariable posfun2(const prevariable& x, double floor, const prevariable& penalty);
template <class = void>
double posfun2(double x, double floor, const double& penalty);

namespace admb {
/// How the minimiser's value x becomes a share of the way between two bounds: by a sine, or with -hbf by a logistic.
enum class BoundMap { sine, logistic };
extern BoundMap bound_map;
/// The derivative of boundp in x.
[[nodiscard]] double boundp_slope(double x, double low, double high);
}  // namespace admb

/// Maps any x into (low, high). The sine also adds a small barrier to `penalty`.
template <class = void>
dvariable boundp(const prevariable& x, double low, double high, const prevariable& penalty, double scale = 1);
template <class = void>
dvar_vector boundp(const dvar_vector& x, double low, double high, const prevariable& penalty);
template <class = void>
double boundp(double x, double low, double high);
/// The inverse of boundp. A value outside the bounds is first moved just inside.
template <class = void>
double boundpin(const admb::Scalar& bounded, double low, double high, double scale = 1);
