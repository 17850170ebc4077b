#pragma once

#include "admb/math/summaries.hpp"

/// Small functions of single values, most of them maps into a range, with their inverses and slopes.

double sigmoid(double x);  ///< atan(x) / 2.8
dvariable sigmoid(const prevariable& x);
dvar_vector sigmoid(const dvar_vector& x);
double fourth(double x);
dvariable fourth(const prevariable& x);
double avg(double a, double b);
dvariable avg(const prevariable& a, const prevariable& b);
dvariable ldexp(const prevariable& x, const int& exponent);
dvariable kludge_cumd_cauchy(const prevariable& x);
double ffmax(double a, double b);
double ffmin(double a, double b);
int admax(int a, int b);
int admin(int a, int b);
int Max(const ivector& v);
double old_inv_cumd_beta_stable(double a, double b, double p, double /*tolerance*/ = 0);
/// Other names for cumd_exponential and its inverse.
double cumd_exp(double x);
double inv_cumd_exp(double p);

/// x up to `limit`; beyond it, a curve from limit + 1 to limit + 2, with (x - limit)^2 added to `penalty`.
dvariable mf_upper_bound(const prevariable& x, double limit, const prevariable& penalty);
/// posfun with no penalty, its slope, and the slope of its penalty.
dvariable posfun(const dvariable& x, double floor);
double dfposfun(const double& x, double floor);
dvariable dfposfun(const prevariable& x, double floor);
double dfposfun1(const double& x, double floor);

/// A logistic map of x / scale into (low, high).
double bounder(double x, double low, double high, double scale);
dvariable bounder(const prevariable& x, double low, double high, double scale);
/// The same with no scale, its slope, and the logarithm of that.
dvariable logistic(double low, double high, const prevariable& x);
dvariable dflogistic(double low, double high, const prevariable& x);
dvariable log_der_logistic(double low, double high, const prevariable& x);

/// An arctangent map into (low, high), and its inverse. Beyond 12 either way it adds to `penalty`.
dvariable dfatan1(dvariable x, double low, double high, const prevariable& penalty);
double dftinv(double bounded, double low, double high);
/// The same with no penalty.
double set_value_mc(double x, double low, double high);
double set_value_inv_mc(const admb::Scalar& bounded, double low, double high);
double ndfboundp_mc(double x, double low, double high, const double& /*penalty*/);

/// More forms of boundp, and its first and second derivatives.
double boundp(double x, double low, double high, const double& penalty);
dvariable boundp(const prevariable& x, double low, double high);
dvariable dfboundp(const prevariable& x, double low, double high);
double ndfboundp(double x, double low, double high, const double& /*penalty*/);
double nd2fboundp(double x, double low, double high, const double& /*penalty*/);

/// Leaves a proportion alone between `margin` and 1 - margin, and bends it there so that 0 becomes lift * margin.
class dfunction_tweaker {
 public:
  dfunction_tweaker(double margin, double lift) : margin_(margin), lift_(lift) {}
  dvariable operator()(const prevariable& x) const;

 private:
  double margin_, lift_;
};
class function_tweaker {
 public:
  function_tweaker(double margin, double lift) : on_variables_(margin, lift) {}
  double operator()(double x) const { return value(on_variables_(dvariable(x))); }

 private:
  dfunction_tweaker on_variables_;
};
