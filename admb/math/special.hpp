#pragma once

#include "admb/math/summaries.hpp"

/// Gamma and Bessel functions, distribution functions and their inverses.

/// log |Gamma(x)|
double gammln(double x);
dvariable gammln(const prevariable& x);
dvar_vector gammln(const dvar_vector& x);
template <class = void>
dvector gammln(const dvector& x) {
  return admb::transformed(x, [](double each) { return gammln(each); });
}
template <class T>
admb::ArrayOf<admb::Promoted<T>, 2> gammln(const admb::Array<T, 2>& m) {
  admb::ArrayOf<admb::Promoted<T>, 2> result(m.rowmin(), m.rowmax());
  for (int i = m.rowmin(); i <= m.rowmax(); ++i) result(i) = gammln(m(i) + 0.0);
  return result;
}

/// log(n!)
template <class = void>
double factln(double n) {
  return gammln(n + 1.0);
}
template <class = void>
dvariable factln(const prevariable& n) {
  return gammln(n + 1.0);
}
template <class T, int R>
auto factln(const admb::Array<T, R>& n) {
  return gammln(n + 1.0);
}

/// The logarithm of n choose k. Either may be a vector.
template <class = void>
double log_comb(double n, double k) {
  return factln(n) - factln(k) - factln(n - k);
}
template <class N, class K, admb::If<!(std::is_convertible_v<N, double> && std::is_convertible_v<K, double>)> = 0>
auto log_comb(const N& n, const K& k) -> decltype(factln(n - k)) {
  return factln(n) - factln(k) - factln(n - k);
}

/// Each of these has a form for numbers and one for variables. The templates make the former win for data_number.
/// The forms for numbers have ADMB's own signatures, so that a model can declare or define them again.
#define ADMB_SPECIAL(name, numbers, variables, call) \
  double name numbers;                               \
  namespace admb::differentiable {                   \
  dvariable name variables;                          \
  }                                                  \
  template <class = void>                            \
  dvariable name variables {                         \
    return admb::differentiable::name call;          \
  }
#define ADMB_OF_1(name) ADMB_SPECIAL(name, (const double& a), (const admb::Scalar& a), (a))
#define ADMB_OF_2(name) ADMB_SPECIAL(name, (double a, double b), (const admb::Scalar& a, const admb::Scalar& b), (a, b))
#define ADMB_OF_3(name)                              \
  ADMB_SPECIAL(name, (double a, double b, double c), \
               (const admb::Scalar& a, const admb::Scalar& b, const admb::Scalar& c), (a, b, c))

ADMB_OF_2(cumd_gamma)            // (x, shape), with scale 1
ADMB_OF_2(gammp)                 // (shape, x)
ADMB_OF_2(inv_cumd_gamma)        // (p, shape)
ADMB_OF_2(gamma_deviate)         // (z, shape): the quantile at a normal deviate's probability
ADMB_OF_3(betai)                 // (a, b, x)
ADMB_OF_3(pbeta)                 // (x, a, b)
ADMB_OF_3(inv_cumd_beta_stable)  // (a, b, p)
ADMB_OF_3(qbeta)                 // (p, a, b)
ADMB_OF_3(beta_deviate)          // (a, b, z)
ADMB_OF_2(inv_cumd_t)            // (degrees of freedom, p)
ADMB_OF_2(bounded_cumd_norm)     // (x, share): cumd_norm, shrunk towards 1/2
ADMB_OF_1(inv_cumd_norm)
ADMB_OF_1(cumd_logistic)
ADMB_OF_1(inv_cumd_logistic)
ADMB_OF_1(cumd_cauchy)  // With scale sqrt(2).
ADMB_OF_1(inv_cumd_cauchy)
ADMB_SPECIAL(cumd_exponential, (double a), (const admb::Scalar& a), (a))  // Two-sided.
ADMB_SPECIAL(inv_cumd_exponential, (double a), (const admb::Scalar& a), (a))
ADMB_OF_3(cumbvn)  // (x, y, correlation), for standard normals
#undef ADMB_OF_3
#undef ADMB_OF_2
#undef ADMB_OF_1

namespace admb::differentiable {
dvariable beta_continued_fraction(const Scalar& a, const Scalar& b, const Scalar& x);
}

/// The order is a constant.
#define ADMB_BESSEL(name) \
  ADMB_SPECIAL(name, (double x, double order), (const admb::Scalar& x, const admb::Scalar& order), (x, order))
ADMB_BESSEL(besselI)
ADMB_BESSEL(besselK)
ADMB_BESSEL(besselJ)
ADMB_BESSEL(besselY)
#undef ADMB_BESSEL
#undef ADMB_SPECIAL

/// ADMB's last argument here is a tolerance or a limit for its iterations, which is not needed.
#define ADMB_WITH_TOLERANCE(name)                                    \
  template <class A, class B, class C>                               \
  auto name(const A& a, const B& b, const C& c, double /*unused*/) { \
    return name(a, b, c);                                            \
  }
ADMB_WITH_TOLERANCE(betai)
ADMB_WITH_TOLERANCE(pbeta)
ADMB_WITH_TOLERANCE(qbeta)
ADMB_WITH_TOLERANCE(inv_cumd_beta_stable)
ADMB_WITH_TOLERANCE(beta_deviate)
#undef ADMB_WITH_TOLERANCE
template <class A, class B>
auto inv_cumd_t(const A& freedom, const B& p, double /*unused*/) {
  return inv_cumd_t(freedom, p);
}

ADMB_VECTORIZE(pbeta)
ADMB_VECTORIZE(qbeta)
ADMB_VECTORIZE(besselI)
ADMB_VECTORIZE(besselK)
ADMB_VECTORIZE(besselJ)
ADMB_VECTORIZE(besselY)

template <class T, int R>
auto inv_cumd_norm(const admb::Array<T, R>& p) {
  return admb::transformed(p, [](const auto& each) { return inv_cumd_norm(each); });
}

/// The probability of a rectangle.
dvariable cumbvn(const admb::Scalar& x_low, const admb::Scalar& y_low, const admb::Scalar& x_high,
                 const admb::Scalar& y_high, const admb::Scalar& correlation);
