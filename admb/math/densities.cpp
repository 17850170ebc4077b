#include "admb/math/densities.hpp"

#include <numbers>

#include "admb/base/replaceable.hpp"
#include "admb/math/special.hpp"

namespace {

dvariable contaminated_regression(const dvar_vector& residuals, const prevariable& cutoff, double tail_scale) {
  constexpr double contamination = 0.05;
  constexpr double tail_width = 3;
  const dvariable variance = square(cutoff) * (mean(square(residuals)) + 1e-80);
  const dvar_vector z2 = square(residuals) / variance;
  const double tail_height = 2 * contamination / (tail_width * std::sqrt(std::numbers::pi));
  return 0.5 * residuals.size() * log(variance) -
         sum(log((1 - contamination) * exp(-0.5 * z2) + tail_height / (1.0 + square(z2 / tail_scale))));
}

}  // namespace

ADMB_REPLACEABLE double log_negbinomial_density(double count, double mean, double tau) {
  return log_negbinomial_density<>(count, mean, tau);
}
ADMB_REPLACEABLE double log_density_negbinomial(double count, double mean, double tau) {
  return log_density_negbinomial<>(count, mean, tau);
}
ADMB_REPLACEABLE double log_density_poisson(double count, double mean) { return log_density_poisson<>(count, mean); }
ADMB_REPLACEABLE double log_gamma_density(double x, double shape, double rate) {
  return log_gamma_density<>(x, shape, rate);
}
ADMB_REPLACEABLE double gamma_density(double x, double shape, double rate) {
  return std::exp(log_gamma_density<>(x, shape, rate));
}

template <class>
double log_density_cauchy(double x) {
  return log_student_t_density(x / std::numbers::sqrt2, 1.0) - std::numbers::ln2 / 2;
}

template <class>
dvariable regression(const dvector& observed, const dvar_vector& predicted) {
  return 0.5 * observed.size() * log(norm2(observed - predicted) / observed.size());
}

template <class>
double regression(const dvector& observed, const dvector& predicted) {
  return value(regression(observed, dvar_vector(predicted)));
}

template <class>
dvariable robust_regression(const dvector& observed, const dvar_vector& predicted, double cutoff) {
  return contaminated_regression(observed - predicted, dvariable(cutoff), 1);
}

// ADMB's tail is nine times as wide, in squares, when the cutoff is estimated.
template <class>
dvariable robust_regression(const dvector& observed, const dvar_vector& predicted, const prevariable& cutoff) {
  return contaminated_regression(observed - predicted, cutoff, 9);
}

template double log_density_cauchy(double);
template dvariable regression(const dvector&, const dvar_vector&);
template double regression(const dvector&, const dvector&);
template dvariable robust_regression(const dvector&, const dvar_vector&, double);
template dvariable robust_regression(const dvector&, const dvar_vector&, const prevariable&);
