#pragma once

#include "admb/arrays/array.hpp"

/// Normal distributions with heavier tails, and probabilities of boxes under multivariate ones.

/// 95% standard normal, and 5% normal with standard deviation `spread`.
double cumd_normal_mixture(double x, double spread);
dvariable cumd_normal_mixture(const prevariable& x, double spread);
double inv_cumd_normal_mixture(double p, double spread);
dvariable inv_cumd_normal_mixture(const prevariable& p, double spread);
/// The quantile at a standard normal deviate's probability.
double robust_normal_mixture_deviate(double z, double spread = 3);
dvariable robust_normal_mixture_deviate(const prevariable& z, double spread = 3);

/// The same where the 5% are logistic with scale `spread`.
double inv_cumd_normal_logistic_mixture(double p, double spread);
dvariable inv_cumd_normal_logistic_mixture(const prevariable& p, double spread);
double robust_normal_logistic_mixture_deviate(double z, double spread = 3);
dvariable robust_normal_logistic_mixture_deviate(const prevariable& z, double spread = 3);

/// Standard normal, and a `share` of standard logistic.
double cumd_norm_logistic(double x, double share);
dvariable cumd_norm_logistic(const prevariable& x, double share);
double inv_cumd_norm_logistic(double p, double share);
dvariable inv_cumd_norm_logistic(const prevariable& p, double share);

/// Standard normal, and 5% or 2% of cumd_cauchy.
double cumd_mixture(const double& x);
double inv_cumd_mixture(const double& p);
double cumd_mixture_02(const double& x);
double inv_cumd_mixture_02(const double& p);

/// The standard normal's probability above x.
double normal_tail_right(const double& x);
/// The gamma quantile at bounded_cumd_norm(z, share).
double norm_to_gamma(double z, double shape, double share = 0.999999);
dvariable norm_to_gamma(const prevariable& z, const prevariable& shape, double share = 0.999999);
/// The continued fraction of the incomplete beta function.
double betacf(double a, double b, double x, int /*most_terms*/ = 0);
dvariable betacf(const dvariable& a, const dvariable& b, const dvariable& x, int /*most_terms*/ = 0);

/// The simulator of Geweke, Hajivassiliou and Keane: the probability of a box under a normal with mean 0, as the mean
/// over the rows of `uniforms`, or from one of them.
double ghk(const dvector& low, const dvector& high, const dmatrix& covariance, const dmatrix& uniforms);
double ghk(const dvector& low, const dvector& high, const dmatrix& covariance, const dmatrix& uniforms, int row);
dvariable ghk(const dvar_vector& low, const dvar_vector& high, const dvar_matrix& covariance, const dmatrix& uniforms);
dvariable ghk(const dvar_vector& low, const dvar_vector& high, const dvar_matrix& covariance, const dmatrix& uniforms,
              int row);
/// The same given the covariance's Cholesky factor.
double ghk_choleski(const dvector& low, const dvector& high, const dmatrix& factor, const dmatrix& uniforms);
dvariable ghk_choleski(const dvar_vector& low, const dvar_vector& high, const dvar_matrix& factor,
                       const dmatrix& uniforms);
/// With no low limit, for normal, Cauchy or logistic shocks.
dvariable ghk_choleski_m(const dvar_vector& high, const dvar_matrix& factor, const dmatrix& uniforms);
dvariable ghk_choleski_m_cauchy(const dvar_vector& high, const dvar_matrix& factor, const dmatrix& uniforms);
dvariable ghk_choleski_m_logistic(const dvar_vector& high, const dvar_matrix& factor, const dmatrix& uniforms);
