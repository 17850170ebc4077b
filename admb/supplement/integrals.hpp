#pragma once

#include <cmath>
#include <functional>

#include "admb/math/special.hpp"

/// ADMB's way to differentiate a function template, and to integrate a function object. It gives each its own type of
/// number for forward differentiation; here they are simply called on variables.

namespace gauss_kronrod {

struct control {
  control(int subdivisions = 100, double reltol = 1e-4, double abstol = 1e-4)
      : subdivisions(subdivisions), reltol(reltol), abstol(abstol) {}
  int subdivisions;
  double reltol, abstol;
};

}  // namespace gauss_kronrod

namespace admb {

/// The integral of f, where either limit may be infinite. It halves the worst interval until the error is well within
/// the tolerances, or there are as many intervals as allowed.
dvariable adaptive_integral(const std::function<dvariable(const dvariable&)>& f, const dvariable& from,
                            const dvariable& to, const gauss_kronrod::control& limits);

template <class Number>
using ElementOf = std::conditional_t<std::is_arithmetic_v<Number>, double, Cell>;

}  // namespace admb

namespace gauss_kronrod {

/// `f` has a type Scalar, and takes one.
template <class Integrand>
typename Integrand::Scalar integrate(Integrand f, const typename Integrand::Scalar& from = -INFINITY,
                                     const typename Integrand::Scalar& to = INFINITY, control limits = control()) {
  using Element = admb::ElementOf<typename Integrand::Scalar>;
  return admb::narrow<Element>(admb::adaptive_integral(
      [&](const dvariable& x) { return dvariable(f(admb::narrow<Element>(x))); }, from, to, limits));
}

/// mvIntegrate(f).wrt(x, from, to).wrt(y, from, to)() integrates f(), which reads x and y.
template <class Number>
class MultipleIntegral {
 public:
  using Scalar = Number;
  MultipleIntegral(std::function<Number()> inner, control limits) : inner_(std::move(inner)), limits_(limits) {}

  Number operator()() const { return inner_(); }
  MultipleIntegral wrt(Number& x, Number from = -INFINITY, Number to = INFINITY) const {
    return {[*this, &x, from, to] { return integrate(Along{inner_, x}, from, to, limits_); }, limits_};
  }

 private:
  struct Along {
    using Scalar = Number;
    const std::function<Number()>& inner;
    Number& x;
    Number operator()(const Number& at) const {
      x = at;
      return inner();
    }
  };
  std::function<Number()> inner_;
  control limits_;
};

template <class Integrand>
MultipleIntegral<typename Integrand::Scalar> mvIntegrate(Integrand& f, control limits = control()) {
  return {[&f] { return f(); }, limits};
}

}  // namespace gauss_kronrod

using gauss_kronrod::integrate;

// What such templates may call besides the usual functions.

#define ADMB_ON_VARIABLE(Result, name, formula) \
  template <class = void>                       \
  Result name(const prevariable& x) {           \
    return formula;                             \
  }
ADMB_ON_VARIABLE(double, asDouble, value(x))
ADMB_ON_VARIABLE(double, floor, std::floor(value(x)))
ADMB_ON_VARIABLE(double, ceil, std::ceil(value(x)))
ADMB_ON_VARIABLE(double, trunc, std::trunc(value(x)))
ADMB_ON_VARIABLE(double, round, std::round(value(x)))
ADMB_ON_VARIABLE(bool, isfinite, std::isfinite(value(x)))
ADMB_ON_VARIABLE(dvariable, lgamma, gammln(x))
ADMB_ON_VARIABLE(dvariable, expm1, x > 1 ? exp(x) - 1.0 : 2.0 * tanh(0.5 * x) / (1.0 - tanh(0.5 * x)))
// Five terms of the series are exact to rounding here, where the logarithm of 1 + x is not.
ADMB_ON_VARIABLE(dvariable, log1p,
                 fabs(x) > 1e-3 ? log(1.0 + x) : x * (1.0 - x * (0.5 - x * (1.0 / 3 - x * (0.25 - 0.2 * x)))))
#undef ADMB_ON_VARIABLE
template <class = void>
double asDouble(double x) {
  return x;
}

/// These give a model's `template <class Float> Float f(Float...)` overloads for numbers and for variables.
#define TINYFUN1(f, a)                                        \
  inline double f(double a) { return f<double>(a); }          \
  inline dvariable f(dvariable a) { return f<dvariable>(a); } \
  inline dvariable f(prevariable a) { return f<dvariable>(a); }
#define TINYFUN2(f, a, b)                                                     \
  inline double f(double a, double b) { return f<double>(a, b); }             \
  inline dvariable f(dvariable a, dvariable b) { return f<dvariable>(a, b); } \
  inline dvariable f(prevariable a, prevariable b) { return f<dvariable>(a, b); }
#define TINYFUN3(f, a, b, c)                                                                  \
  inline double f(double a, double b, double c) { return f<double>(a, b, c); }                \
  inline dvariable f(dvariable a, dvariable b, dvariable c) { return f<dvariable>(a, b, c); } \
  inline dvariable f(prevariable a, prevariable b, prevariable c) { return f<dvariable>(a, b, c); }

/// For a model's function object F<Float>, these define integrateF(from, to, ...), and ltailF(to, ...) from minus
/// infinity. The further arguments set the members of F that have their names.
#define INTEGRATE0(F)                        \
  template <class Float>                     \
  Float integrate##F(Float from, Float to) { \
    return integrate(F<Float>(), from, to);  \
  }                                          \
  TINYFUN2(integrate##F, from, to)
#define INTEGRATE1(F, member)                              \
  template <class Float>                                   \
  Float integrate##F(Float from, Float to, Float member) { \
    F<Float> integrand;                                    \
    integrand.member = member;                             \
    return integrate(integrand, from, to);                 \
  }                                                        \
  TINYFUN3(integrate##F, from, to, member)
#define LTAIL0(F)                                \
  template <class Float>                         \
  Float ltail##F(Float to) {                     \
    return integrate(F<Float>(), -INFINITY, to); \
  }                                              \
  TINYFUN1(ltail##F, to)
#define LTAIL1(F, member)                       \
  template <class Float>                        \
  Float ltail##F(Float to, Float member) {      \
    F<Float> integrand;                         \
    integrand.member = member;                  \
    return integrate(integrand, -INFINITY, to); \
  }                                             \
  TINYFUN2(ltail##F, to, member)
#define LTAIL2(F, first, second)                        \
  template <class Float>                                \
  Float ltail##F(Float to, Float first, Float second) { \
    F<Float> integrand;                                 \
    integrand.first = first;                            \
    integrand.second = second;                          \
    return integrate(integrand, -INFINITY, to);         \
  }                                                     \
  TINYFUN3(ltail##F, to, first, second)
