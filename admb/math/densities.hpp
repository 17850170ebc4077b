#pragma once

#include "admb/math/kernel_functions.hpp"

/// The core library's densities, which return the logarithm, and its regression objectives.
namespace admb::kernels {
extern const Kernel negative_binomial, negative_binomial_tau, poisson, binomial, normal, lognormal, gamma, beta,
    student_t;
}

/// Each density is a kernel under a name for models, with one overload for each kind of result:
///
///   every argument is a number                 double
///   some are variables, and none is a vector   dvariable
///   the first is a dvector, and all are data   dvector, with one element for each observation
///   any other call with a vector               dvar_vector, likewise
///
/// A model may overload these names itself, and its own function must then win. So all but the dvector form are
/// templates, and the dvar_vector form is written once for each place where the first vector can stand, since one that
/// took any argument anywhere would tie with the model's.
#define ADMB_SUM_OVER_ROWS(name, kernel, ...) admb::summed_kernel(admb::kernels::kernel, #name, {__VA_ARGS__})
#define ADMB_EACH_ROW(Element, name, kernel, ...) \
  admb::kernel_vector<Element>(admb::kernels::kernel, #name, {__VA_ARGS__})

#define ADMB_DENSITY_OF_2(name, kernel)                                          \
  template <class = void>                                                        \
  double name(double x, double a) {                                              \
    return value(ADMB_SUM_OVER_ROWS(name, kernel, x, a));                        \
  }                                                                              \
  template <class = void>                                                        \
  dvariable name(const admb::Scalar& x, const admb::Scalar& a) {                 \
    return ADMB_SUM_OVER_ROWS(name, kernel, x, a);                               \
  }                                                                              \
  inline dvector name(const admb::Array<double, 1>& x, const admb::Numbers& a) { \
    return ADMB_EACH_ROW(double, name, kernel, x, a);                            \
  }                                                                              \
  template <class T>                                                             \
  dvar_vector name(const admb::Array<T, 1>& x, const admb::Value& a) {           \
    return ADMB_EACH_ROW(admb::Cell, name, kernel, x, a);                        \
  }                                                                              \
  template <class T>                                                             \
  dvar_vector name(const admb::Scalar& x, const admb::Array<T, 1>& a) {          \
    return ADMB_EACH_ROW(admb::Cell, name, kernel, x, a);                        \
  }

#define ADMB_DENSITY_OF_3(name, kernel)                                                                  \
  template <class = void>                                                                                \
  double name(double x, double a, double b) {                                                            \
    return value(ADMB_SUM_OVER_ROWS(name, kernel, x, a, b));                                             \
  }                                                                                                      \
  template <class = void>                                                                                \
  dvariable name(const admb::Scalar& x, const admb::Scalar& a, const admb::Scalar& b) {                  \
    return ADMB_SUM_OVER_ROWS(name, kernel, x, a, b);                                                    \
  }                                                                                                      \
  inline dvector name(const admb::Array<double, 1>& x, const admb::Numbers& a, const admb::Numbers& b) { \
    return ADMB_EACH_ROW(double, name, kernel, x, a, b);                                                 \
  }                                                                                                      \
  template <class T>                                                                                     \
  dvar_vector name(const admb::Array<T, 1>& x, const admb::Value& a, const admb::Value& b) {             \
    return ADMB_EACH_ROW(admb::Cell, name, kernel, x, a, b);                                             \
  }                                                                                                      \
  template <class T>                                                                                     \
  dvar_vector name(const admb::Scalar& x, const admb::Array<T, 1>& a, const admb::Value& b) {            \
    return ADMB_EACH_ROW(admb::Cell, name, kernel, x, a, b);                                             \
  }                                                                                                      \
  template <class T>                                                                                     \
  dvar_vector name(const admb::Scalar& x, const admb::Scalar& a, const admb::Array<T, 1>& b) {           \
    return ADMB_EACH_ROW(admb::Cell, name, kernel, x, a, b);                                             \
  }

ADMB_DENSITY_OF_3(log_negbinomial_density, negative_binomial_tau)  // (count, mean, variance / mean)
ADMB_DENSITY_OF_3(log_density_negbinomial, negative_binomial_tau)
ADMB_DENSITY_OF_2(log_density_poisson, poisson)  // (count, mean)
ADMB_DENSITY_OF_3(log_gamma_density, gamma)      // (x, shape, rate)
// ADMB lacks the rest.
ADMB_DENSITY_OF_3(log_negbinomial_size_density, negative_binomial)  // (count, mean, size)
ADMB_DENSITY_OF_3(log_binomial_density, binomial)                   // (count, trials, chance)
ADMB_DENSITY_OF_3(log_normal_density, normal)                       // (x, mean, standard deviation)
ADMB_DENSITY_OF_3(log_lognormal_density, lognormal)                 // (x, and the same of log x)
ADMB_DENSITY_OF_3(log_beta_density, beta)                           // (x, a, b)
ADMB_DENSITY_OF_2(log_student_t_density, student_t)                 // (x, degrees of freedom)
#undef ADMB_DENSITY_OF_3
#undef ADMB_DENSITY_OF_2
#undef ADMB_EACH_ROW
#undef ADMB_SUM_OVER_ROWS

// ADMB's own forms for numbers. These are no templates, so a call whose arguments are all data_numbers takes them too.
double log_negbinomial_density(double count, double mean, double tau);
double log_density_negbinomial(double count, double mean, double tau);
double log_density_poisson(double count, double mean);
double log_gamma_density(double x, double shape, double rate);
double gamma_density(double x, double shape, double rate);
template <class = void>
dvariable gamma_density(const admb::Scalar& x, const admb::Scalar& shape, const admb::Scalar& rate) {
  return exp(admb::summed_kernel(admb::kernels::gamma, "gamma_density", {x, shape, rate}));
}

/// Cauchy with scale sqrt(2).
template <class = void>
double log_density_cauchy(double x);
template <class = void>
double density_cauchy(double x) {
  return std::exp(log_density_cauchy(x));
}

/// n/2 log of the mean squared residual.
template <class = void>
dvariable regression(const dvector& observed, const dvar_vector& predicted);
template <class = void>
double regression(const dvector& observed, const dvector& predicted);
/// The same with 5% of the residuals from a heavy-tailed curve, and their variance scaled by cutoff^2.
template <class = void>
dvariable robust_regression(const dvector& observed, const dvar_vector& predicted, double cutoff = 0.7);
template <class = void>
dvariable robust_regression(const dvector& observed, const dvar_vector& predicted, const prevariable& cutoff);
