#pragma once

#include "admb/math/kernel_functions.hpp"

/// The core library's densities, which return the logarithm, and its regression objectives.
namespace admb::kernels {
extern const Kernel negative_binomial, negative_binomial_tau, poisson, binomial, normal, lognormal, gamma, beta,
    student_t;
}

/// Each density gives a number for numbers, a variable if any argument is one, and one element for each observation if
/// any argument is a vector. The forms differ in where the first vector stands, so that a model's own overload wins.
#define ADMB_FORM(name, kernel, T, parameters, ...) \
  admb::ArrayOf<T, 1> name parameters { return admb::kernel_vector<T>(admb::kernels::kernel, #name, {__VA_ARGS__}); }
#define ADMB_DENSITY_OF_2(name, kernel)                                                                           \
  template <class = void>                                                                                         \
  double name(double a, double b) {                                                                               \
    return value(admb::summed_kernel(admb::kernels::kernel, #name, {a, b}));                                      \
  }                                                                                                               \
  template <class... None>                                                                                        \
  dvariable name(const admb::Scalar& a, const admb::Scalar& b, None... /*so that numbers take the form above*/) { \
    return admb::summed_kernel(admb::kernels::kernel, #name, {a, b});                                             \
  }                                                                                                               \
  inline ADMB_FORM(name, kernel, double, (const admb::Array<double, 1>& a, const admb::Numbers& b), a,            \
                   b) template <class T>                                                                          \
  ADMB_FORM(name, kernel, admb::Cell, (const admb::Array<T, 1>& a, const admb::Value& b), a, b)                   \
  template <class T>                                                                                              \
  ADMB_FORM(name, kernel, admb::Cell, (const admb::Scalar& a, const admb::Array<T, 1>& b), a, b)
#define ADMB_DENSITY_OF_3(name, kernel)                                                                                \
  template <class = void>                                                                                              \
  double name(double a, double b, double c) {                                                                          \
    return value(admb::summed_kernel(admb::kernels::kernel, #name, {a, b, c}));                                        \
  }                                                                                                                    \
  template <class... None>                                                                                             \
  dvariable name(const admb::Scalar& a, const admb::Scalar& b, const admb::Scalar& c, None... /*likewise*/) {          \
    return admb::summed_kernel(admb::kernels::kernel, #name, {a, b, c});                                               \
  }                                                                                                                    \
  inline ADMB_FORM(name, kernel, double,                                                                               \
                   (const admb::Array<double, 1>& a, const admb::Numbers& b, const admb::Numbers& c), a, b,            \
                   c) template <class T>                                                                               \
  ADMB_FORM(name, kernel, admb::Cell, (const admb::Array<T, 1>& a, const admb::Value& b, const admb::Value& c), a, b,  \
            c)                                                                                                         \
  template <class T>                                                                                                   \
  ADMB_FORM(name, kernel, admb::Cell, (const admb::Scalar& a, const admb::Array<T, 1>& b, const admb::Value& c), a, b, \
            c)                                                                                                         \
  template <class T>                                                                                                   \
  ADMB_FORM(name, kernel, admb::Cell, (const admb::Scalar& a, const admb::Scalar& b, const admb::Array<T, 1>& c), a,   \
            b, c)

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
#undef ADMB_FORM

inline double gamma_density(double x, double shape, double rate) { return std::exp(log_gamma_density(x, shape, rate)); }
template <class = void>
dvariable gamma_density(const admb::Scalar& x, const admb::Scalar& shape, const admb::Scalar& rate) {
  return exp(admb::summed_kernel(admb::kernels::gamma, "gamma_density", {x, shape, rate}));
}

/// Cauchy with scale sqrt(2).
double log_density_cauchy(double x);
inline double density_cauchy(double x) { return std::exp(log_density_cauchy(x)); }

/// The Tweedie density, for 1 < power < 2.
dvariable dtweedie(double y, const admb::Scalar& mean, const admb::Scalar& dispersion, const admb::Scalar& power,
                   bool as_log = false);

/// n/2 log of the mean squared residual.
dvariable regression(const dvector& observed, const dvar_vector& predicted);
double regression(const dvector& observed, const dvector& predicted);
/// The same with 5% of the residuals from a heavy-tailed curve, and their variance scaled by cutoff^2.
dvariable robust_regression(const dvector& observed, const dvar_vector& predicted, double cutoff = 0.7);
dvariable robust_regression(const dvector& observed, const dvar_vector& predicted, const prevariable& cutoff);
