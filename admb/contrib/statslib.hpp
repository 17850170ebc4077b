#pragma once

#include "admb/math/summaries.hpp"

/// statsLib. Its densities return the negative logarithm, summed over the observations; each argument may be one value
/// or a vector, data or variable.
///
/// Here and elsewhere, `template <class = void>` makes a function yield to a model's own of the same name.

template <class = void>
dvariable dnorm(const admb::Value& x, const admb::Value& mean, const admb::Value& sd);
/// With `as_log` false, the density itself.
template <class = void>
dvariable dnorm(const admb::Value& x, const admb::Value& mean, const admb::Value& sd, bool as_log);
template <class = void>
dvariable dnorm(const dvar_vector& residuals, const admb::Value& sd);
/// With the variance concentrated out: n/2 log of the sum of squares.
template <class = void>
dvariable dnorm(const dvar_vector& residuals);
template <class = void>
dvariable dnorm(const dmatrix& observed, const dvar_matrix& predicted);
template <class = void>
dvariable dlnorm(const admb::Value& x, const admb::Value& log_mean, const admb::Value& log_sd);
template <class = void>
dvariable dgamma(const admb::Value& x, const admb::Value& shape, const admb::Value& rate);
template <class = void>
dvariable dinvgamma(const admb::Value& x, const admb::Value& shape, const admb::Value& scale);
template <class = void>
dvariable dbeta(const admb::Value& x, const admb::Value& a, const admb::Value& b);
template <class = void>
dvariable dstudent_t(const admb::Value& x, const admb::Value& freedom);
template <class = void>
dvariable dunif(const admb::Scalar& x, double low, double high);

/// For these the other vectors may reach beyond the counts.
template <class = void>
dvariable dpois(const admb::Value& count, const admb::Value& mean);
template <class = void>
dvariable dbinom(const admb::Value& count, const admb::Value& trials, const admb::Value& chance);
/// The variance is mean + mean^2 / size.
template <class = void>
dvariable dnbinom(const admb::Value& count, const admb::Value& mean, const admb::Value& size);
/// The variance is tau * mean.
template <class = void>
dvariable dnbinom_tau(const admb::Value& count, const admb::Value& mean, const admb::Value& tau);
/// Negative binomial with a further chance of a zero.
template <class = void>
dvariable dzinbinom(const admb::Numbers& count, const admb::Value& mean, const admb::Value& size,
                    const admb::Value& zero_chance);

// Compositions. Classes whose observed share is at most `least_share` are pooled with the next.

template <class = void>
dvariable dmultinom(const dvector& counts, const dvar_vector& shares);
/// Also gives Pearson residuals, and their median size.
template <class = void>
dvariable dmultinom(const dmatrix& observed, const dvar_matrix& predicted, const dvar_matrix& residuals, double& spread,
                    double least_share);
/// Multivariate logistic, with its variance concentrated out.
template <class = void>
dvariable dmvlogistic(const dmatrix& observed, const dvar_matrix& predicted, const dvar_matrix& residuals,
                      double& variance, double least_share);
template <class = void>
dvariable dmvlogistic(const dmatrix& observed, const dvar_matrix& predicted, double& variance);
template <class = void>
dvector rmvlogistic(const dvector& shares, double sd, int seed);
/// The robust normal of MULTIFAN.
template <class = void>
dvariable multifan(const dmatrix& observed, const dvar_matrix& predicted, int sample_size);
template <class = void>
dvariable multifan(int sample_size, const dmatrix& observed, const dvar_matrix& predicted, double& effective_size);
template <class = void>
dvariable multifan(double sample_size, const dvector& observed, const dvar_vector& predicted, double& effective_size);
template <class = void>
double neff(const dvector& observed, const dvar_vector& predicted);
template <class = void>
dvector pearson_residuals(long sample_size, const dvector& observed, const dvector& predicted);

// Selectivity, growth and catch.

template <class = void>
dvariable plogis(const admb::Scalar& x, const admb::Scalar& location, const admb::Scalar& scale);
template <class = void>
dvar_vector plogis(const dvar_vector& x, const admb::Scalar& location, const admb::Scalar& scale);
template <class = void>
dvector plogis(const dvector& x, double location, double scale);
template <class Number, admb::If<std::is_same_v<Number, double>> = 0>
double plogis(Number x, Number location, Number scale) {
  return 1 / (1 + mfexp((location - x) / scale));
}
/// The exponential logistic, whose peak is 1.
template <class = void>
dvar_vector eplogis(const dvar_vector& x, const admb::Scalar& alpha, const admb::Scalar& beta,
                    const admb::Scalar& gamma);
template <class = void>
dvector eplogis(const dvector& x, double alpha, double beta, double gamma);
/// For each age, the share of a normal length in each bin: given the bins' edges, or their evenly spaced centres.
template <class = void>
dvar_matrix ageLengthKey(const dvar_vector& mean, const dvar_vector& sd, const dvector& edges);
template <class = void>
dmatrix ageLengthKey(const dvector& mean, const dvector& sd, const dvector& edges);
template <class = void>
dvar_matrix ALK(const dvar_vector& mean, const dvar_vector& sd, const dvector& centres);
/// The fishing mortality that takes a catch, by the Baranov equation: for one gear, or for each row of `selectivity`.
/// A catch that would leave under 5% of what a gear selects is cut, in `catches` too.
template <class = void>
double get_ft(double caught, double m, const dvector& selectivity, const dvector& biomass);
template <class = void>
dvector get_ft(const dvector& catches, double m, const dmatrix& selectivity, const dvector& biomass);
template <class = void>
dvector get_ft(const dvector& catches, double m, const dmatrix& selectivity, const dvector& numbers,
               const dvector& weights) {
  return get_ft(catches, m, selectivity, elem_prod(numbers, weights));
}
