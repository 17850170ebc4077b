#include "admb/supplement/transforms.hpp"

#include <numbers>

#include "admb/base/replaceable.hpp"
#include "admb/math/special.hpp"

namespace {
constexpr double sigmoid_divisor = 2.8;
}  // namespace

ADMB_REPLACEABLE double sigmoid(double x) { return std::atan(x) / sigmoid_divisor; }
ADMB_REPLACEABLE dvariable sigmoid(const prevariable& x) { return atan(x) / sigmoid_divisor; }
ADMB_REPLACEABLE dvar_vector sigmoid(const dvar_vector& x) { return atan(x) / sigmoid_divisor; }
ADMB_REPLACEABLE double fourth(double x) { return square(square(x)); }
ADMB_REPLACEABLE dvariable fourth(const prevariable& x) { return square(square(x)); }
ADMB_REPLACEABLE double avg(double a, double b) { return 0.5 * (a + b); }
ADMB_REPLACEABLE dvariable avg(const prevariable& a, const prevariable& b) { return 0.5 * (a + b); }
ADMB_REPLACEABLE dvariable ldexp(const prevariable& x, const int& exponent) { return x * std::ldexp(1.0, exponent); }
ADMB_REPLACEABLE dvariable kludge_cumd_cauchy(const prevariable& x) { return cumd_cauchy(x); }
ADMB_REPLACEABLE double ffmax(double a, double b) { return max(a, b); }
ADMB_REPLACEABLE double ffmin(double a, double b) { return min(a, b); }
ADMB_REPLACEABLE int admax(int a, int b) { return max(a, b); }
ADMB_REPLACEABLE int admin(int a, int b) { return min(a, b); }
ADMB_REPLACEABLE int Max(const ivector& v) { return max(v); }
ADMB_REPLACEABLE double old_inv_cumd_beta_stable(double a, double b, double p, double /*tolerance*/) {
  return inv_cumd_beta_stable(a, b, p);
}
ADMB_REPLACEABLE double cumd_exp(double x) { return cumd_exponential(x); }
ADMB_REPLACEABLE double inv_cumd_exp(double p) { return inv_cumd_exponential(p); }

ADMB_REPLACEABLE dvariable mf_upper_bound(const prevariable& x, double limit, const prevariable& penalty) {
  if (x <= limit) return x;
  const dvariable excess = x - limit;
  prevariable(&penalty.cell()) += square(excess);
  return limit + (1.0 + 2.0 * excess) / (1.0 + excess);
}

ADMB_REPLACEABLE dvariable posfun(const dvariable& x, double floor) { return posfun(x, floor, dvariable()); }
ADMB_REPLACEABLE dvariable dfposfun(const prevariable& x, double floor) {
  return x >= floor ? dvariable(1) : 1.0 / square(2.0 - x / floor);
}
ADMB_REPLACEABLE double dfposfun(const double& x, double floor) { return value(dfposfun(dvariable(x), floor)); }
ADMB_REPLACEABLE double dfposfun1(const double& x, double floor) { return x >= floor ? 0 : 0.02 * (x - floor); }

ADMB_REPLACEABLE dvariable logistic(double low, double high, const prevariable& x) {
  return low + (high - low) * cumd_logistic(x);
}
ADMB_REPLACEABLE dvariable bounder(const prevariable& x, double low, double high, double scale) {
  return logistic(low, high, x / scale);
}
ADMB_REPLACEABLE double bounder(double x, double low, double high, double scale) {
  return value(logistic(low, high, dvariable(x / scale)));
}
ADMB_REPLACEABLE dvariable dflogistic(double low, double high, const prevariable& x) {
  return (high - low) * cumd_logistic(x) * cumd_logistic(-x);
}
ADMB_REPLACEABLE dvariable log_der_logistic(double low, double high, const prevariable& x) {
  return log(dflogistic(low, high, x));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): ADMB's signature.
ADMB_REPLACEABLE dvariable dfatan1(dvariable x, double low, double high, const prevariable& penalty) {
  constexpr double free_range = 12;
  if (fabs(x) > free_range) prevariable(&penalty.cell()) += 0.1 * square(fabs(x) - free_range);
  return low + (high - low) * (atan(x) / std::numbers::pi + 0.5);
}

ADMB_REPLACEABLE double dftinv(double bounded, double low, double high) {
  return set_value_inv_mc(bounded > low ? bounded : low + min(0.001, 0.01 * (high - low)), low, high);
}

ADMB_REPLACEABLE double set_value_mc(double x, double low, double high) {
  return value(dfatan1(x, low, high, dvariable()));
}
ADMB_REPLACEABLE double set_value_inv_mc(const admb::Scalar& bounded, double low, double high) {
  return std::tan(std::numbers::pi * ((value(bounded) - low) / (high - low) - 0.5));
}
ADMB_REPLACEABLE double ndfboundp_mc(double x, double low, double high, const double& /*penalty*/) {
  return (high - low) / (std::numbers::pi * (1 + x * x));
}

ADMB_REPLACEABLE double boundp(double x, double low, double high, const double& penalty) {
  constexpr double weight_on_numbers = 1000;  // ADMB's barrier is this much higher here than for variables.
  const dvariable barrier;
  const double bounded = value(boundp(dvariable(x), low, high, barrier));
  const_cast<double&>(penalty) += weight_on_numbers * value(barrier);
  return bounded;
}

ADMB_REPLACEABLE dvariable boundp(const prevariable& x, double low, double high) {
  return boundp(x, low, high, dvariable());
}

ADMB_REPLACEABLE dvariable dfboundp(const prevariable& x, double low, double high) {
  if (admb::bound_map == admb::BoundMap::logistic) return dflogistic(low, high, x);
  return admb::boundp_slope(0, low, high) * cos(x * (std::numbers::pi / 2));
}

ADMB_REPLACEABLE double ndfboundp(double x, double low, double high, const double& /*penalty*/) {
  return admb::boundp_slope(x, low, high);
}

ADMB_REPLACEABLE double nd2fboundp(double x, double low, double high, const double& /*penalty*/) {
  if (admb::bound_map == admb::BoundMap::logistic) return admb::boundp_slope(x, low, high) * (1 - 2 * invlogit(x));
  return -admb::boundp_slope(0, low, high) * (std::numbers::pi / 2) * std::sin(x * (std::numbers::pi / 2));
}

dvariable dfunction_tweaker::operator()(const prevariable& x) const {
  // The lift falls from 1 to 0 across the margin, with no slope or curvature at either end.
  const auto lifted = [&](const dvariable& near_zero) {
    const dvariable t = near_zero / margin_;
    return near_zero + lift_ * margin_ * (1.0 - cube(t) * (10.0 + t * (6.0 * t - 15.0)));
  };
  if (x < margin_) return lifted(x);
  return x > 1 - margin_ ? 1.0 - lifted(1.0 - x) : dvariable(x);
}
