#include "admb/math/densities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "admb/base/replaceable.hpp"
#include "admb/base/side_effects.hpp"
#include "admb/math/special.hpp"
#include "admb/tape/domain_fault.hpp"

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

/// A Poisson number of gamma variables, summed over the counts that matter (Dunn and Smyth 2005).
template <class>
dvariable dtweedie(double y, const admb::Scalar& mean, const admb::Scalar& dispersion, const admb::Scalar& power,
                   bool as_log) {
  if (y == 0 && mean == 0) return as_log ? 0 : 1;
  const double likeliest = std::pow(y, 2 - value(power)) / (value(dispersion) * (2 - value(power)));
  if (!(y >= 0 && mean > 0 && dispersion > 0 && power > 1 && power < 2 && likeliest < 1e9)) {
    admb::report_domain_fault(fmt::format(
        "dtweedie({}, {}, {}, {}): it needs y >= 0, a mean and a dispersion above 0, and a power between 1 and 2", y,
        value(mean), value(dispersion), value(power)));
    return NAN;
  }
  const dvariable events = pow(mean, 2.0 - power) / (dispersion * (2.0 - power));
  dvariable log_density = -events;
  if (y > 0) {
    admb::note_unrepeatable("calls dtweedie, whose series has a length that depends on the parameters");
    const double reach = 25 + 10 * std::sqrt(likeliest);
    const dvector counts(std::max(1.0, likeliest - reach), likeliest + reach);
    counts.fill_seqadd(counts.indexmin(), 1);
    const dvariable rate = pow(mean, 1.0 - power) / (dispersion * (power - 1.0));
    const dvar_vector terms =
        log_density_poisson(counts, events) + log_gamma_density(y, counts * ((2.0 - power) / (power - 1.0)), rate);
    const dvariable largest = max(terms);
    log_density = largest + log(sum(exp(terms - largest)));
  }
  return as_log ? log_density : exp(log_density);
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
template dvariable dtweedie(double, const admb::Scalar&, const admb::Scalar&, const admb::Scalar&, bool);
template dvariable regression(const dvector&, const dvar_vector&);
template double regression(const dvector&, const dvector&);
template dvariable robust_regression(const dvector&, const dvar_vector&, double);
template dvariable robust_regression(const dvector&, const dvar_vector&, const prevariable&);
