#pragma once

#include "admb/math/summaries.hpp"

/// statsLib. Its densities return the negative logarithm, summed over the observations; each argument may be one value
/// or a vector, data or variable.

dvariable dnorm(const admb::Value& x, const admb::Value& mean, const admb::Value& sd);
/// With `as_log` false, the density itself.
dvariable dnorm(const admb::Value& x, const admb::Value& mean, const admb::Value& sd, bool as_log);
dvariable dnorm(const dvar_vector& residuals, const admb::Value& sd);
/// With the variance concentrated out: n/2 log of the sum of squares.
dvariable dnorm(const dvar_vector& residuals);
dvariable dnorm(const dmatrix& observed, const dvar_matrix& predicted);
dvariable dlnorm(const admb::Value& x, const admb::Value& log_mean, const admb::Value& log_sd);
dvariable dgamma(const admb::Value& x, const admb::Value& shape, const admb::Value& rate);
dvariable dinvgamma(const admb::Value& x, const admb::Value& shape, const admb::Value& scale);
dvariable dbeta(const admb::Value& x, const admb::Value& a, const admb::Value& b);
dvariable dstudent_t(const admb::Value& x, const admb::Value& freedom);
dvariable dunif(const admb::Scalar& x, double low, double high);

/// For these the other vectors may reach beyond the counts.
dvariable dpois(const admb::Value& count, const admb::Value& mean);
dvariable dbinom(const admb::Value& count, const admb::Value& trials, const admb::Value& chance);
/// The variance is mean + mean^2 / size.
dvariable dnbinom(const admb::Value& count, const admb::Value& mean, const admb::Value& size);
/// The variance is tau * mean.
dvariable dnbinom_tau(const admb::Value& count, const admb::Value& mean, const admb::Value& tau);
/// Negative binomial with a further chance of a zero.
dvariable dzinbinom(const admb::Numbers& count, const admb::Value& mean, const admb::Value& size,
                    const admb::Value& zero_chance);

// Compositions. Classes whose observed share is at most `least_share` are pooled with the next.

dvariable dmultinom(const dvector& counts, const dvar_vector& shares);
/// Also gives Pearson residuals, and their median size.
dvariable dmultinom(const dmatrix& observed, const dvar_matrix& predicted, const dvar_matrix& residuals, double& spread,
                    double least_share);
/// Multivariate logistic, with its variance concentrated out.
dvariable dmvlogistic(const dmatrix& observed, const dvar_matrix& predicted, const dvar_matrix& residuals,
                      double& variance, double least_share);
dvariable dmvlogistic(const dmatrix& observed, const dvar_matrix& predicted, double& variance);
dvector rmvlogistic(const dvector& shares, double sd, int seed);
/// The robust normal of MULTIFAN.
dvariable multifan(const dmatrix& observed, const dvar_matrix& predicted, int sample_size);
dvariable multifan(int sample_size, const dmatrix& observed, const dvar_matrix& predicted, double& effective_size);
dvariable multifan(double sample_size, const dvector& observed, const dvar_vector& predicted, double& effective_size);
double neff(const dvector& observed, const dvar_vector& predicted);
dvector pearson_residuals(long sample_size, const dvector& observed, const dvector& predicted);

// Selectivity, growth and catch.

dvariable plogis(const admb::Scalar& x, const admb::Scalar& location, const admb::Scalar& scale);
dvar_vector plogis(const dvar_vector& x, const admb::Scalar& location, const admb::Scalar& scale);
dvector plogis(const dvector& x, double location, double scale);
/// The exponential logistic, whose peak is 1.
dvar_vector eplogis(const dvar_vector& x, const admb::Scalar& alpha, const admb::Scalar& beta,
                    const admb::Scalar& gamma);
dvector eplogis(const dvector& x, double alpha, double beta, double gamma);
/// For each age, the share of a normal length in each bin: given the bins' edges, or their evenly spaced centres.
dvar_matrix ageLengthKey(const dvar_vector& mean, const dvar_vector& sd, const dvector& edges);
dmatrix ageLengthKey(const dvector& mean, const dvector& sd, const dvector& edges);
dvar_matrix ALK(const dvar_vector& mean, const dvar_vector& sd, const dvector& centres);
/// The fishing mortality that takes a catch, by the Baranov equation: for one gear, or for each row of `selectivity`.
/// A catch that would leave under 5% of what a gear selects is cut, in `catches` too.
double get_ft(double caught, double m, const dvector& selectivity, const dvector& biomass);
dvector get_ft(const dvector& catches, double m, const dmatrix& selectivity, const dvector& biomass);
inline dvector get_ft(const dvector& catches, double m, const dmatrix& selectivity, const dvector& numbers,
                      const dvector& weights) {
  return get_ft(catches, m, selectivity, elem_prod(numbers, weights));
}
