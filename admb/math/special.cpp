// Each function is written once, for variables; on constants the same code records nothing.
#include "admb/math/special.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numbers>

#include "admb/base/replaceable.hpp"
#include "admb/base/side_effects.hpp"
#include "admb/kernels/builtin_kernels.hpp"
#include "admb/math/kernel_functions.hpp"
#include "admb/math/matrices.hpp"
#include "admb/math/quadrature.hpp"
#include "admb/math/reference_functions.hpp"
#include "admb/tape/domain_fault.hpp"
#include "admb/tape/tape.hpp"

using admb::Scalar;
using std::numbers::pi;

ADMB_REPLACEABLE double gammln(double x) { return std::lgamma(x); }

ADMB_REPLACEABLE dvariable gammln(const prevariable& x) {
  if (x.cell().value <= 0) return log(pi / fabs(sin(pi * x))) - gammln(1.0 - x);
  return admb::summed_kernel(admb::kernels::log_gamma, "gammln", {x});
}

ADMB_REPLACEABLE dvar_vector gammln(const dvar_vector& x) {
  if (std::any_of(x.begin(), x.end(), [](admb::Cell each) { return each.value <= 0; })) {
    return admb::transformed(x, [](const prevariable& each) { return gammln(each); });
  }
  return admb::kernel_vector<admb::Cell>(admb::kernels::log_gamma, "gammln", {x});
}

namespace admb::differentiable {
namespace {

template <class... Values>
dvariable outside_domain(const char* function, const char* rule, const Values&... arguments) {
  report_domain_fault(fmt::format("{}({}): {}", function, fmt::join(std::array{value(arguments)...}, ", "), rule));
  return NAN;
}

/// The value of a variable that sets the length of a series, which no replay can follow.
double for_length(const prevariable& x) {
  if (tape.is_live(x.cell()))
    note_unrepeatable("calls a function whose series has a length that depends on a parameter");
  return value(x);
}

/// A function known by its value and first three derivatives at x.
dvariable from_derivatives(const prevariable& x, const std::array<double, 4>& f) {
  const dvariable step = x - value(x);
  return f[0] + step * (f[1] + step * (f[2] / 2 + step * (f[3] / 6)));
}

/// A quantile whose value is known. Two Newton steps on the tape make its derivatives exact to the third.
template <class Cdf, class LogDensity>
dvariable quantile(double root, const prevariable& p, const Cdf& cdf, const LogDensity& log_density) {
  dvariable x = root;
  for (int step = 0; step < 2 && std::isnormal(root); ++step) {
    const dvariable next = x - (cdf(x) - p) * exp(-log_density(x));
    if (!(std::fabs(value(next) - root) < 1e-6 * root)) break;  // The root is as near an end as doubles go.
    x = next;
  }
  return x;
}

/// The reciprocal of the incomplete beta function's continued fraction, to a depth that does not depend on whether the
/// value has converged: with a whole b it ends early, but its derivative in b does not.
dvariable beta_denominator(const prevariable& a, const prevariable& b, const prevariable& x) {
  dvariable tail = 1.0;
  for (int m = 20 + static_cast<int>(10 * std::sqrt(std::min(std::max(for_length(a), for_length(b)), 1e10))); m >= 0;
       --m) {
    tail = 1.0 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + (2 * m + 1)) * tail);
    if (m > 0) tail = 1.0 + m * (b - m) * x / ((a + (2 * m - 1)) * (a + 2 * m) * tail);
  }
  return tail;
}

dvariable beta_fraction(const prevariable& a, const prevariable& b, const prevariable& x) {
  const dvariable denominator = beta_denominator(a, b, x);
  return exp(summed_kernel(kernels::beta, "betai", {x, a, b})) * x * (1.0 - x) / (a * denominator);
}

dvariable bessel(reference::Bessel kind, const prevariable& x, const prevariable& order) {
  if (tape.is_live(order.cell())) throw Error("the order of a Bessel function cannot depend on a parameter");
  // Each derivative is half the sum or difference of the two neighbouring orders.
  const double below = kind == reference::Bessel::k ? -0.5 : 0.5;
  const double above = kind == reference::Bessel::i ? 0.5 : -0.5;
  std::array<double, 7> orders{};
  for (int i = 0; i < 7; ++i) orders.at(i) = reference::bessel(kind, value(order) + i - 3, value(x));
  std::array<double, 4> derivatives{};
  for (int k = 0; k < 4; ++k) {
    derivatives.at(k) = orders.at(3 - k);
    for (int i = 0; i + 2 < 7; ++i) orders.at(i) = below * orders.at(i) + above * orders.at(i + 2);
  }
  return from_derivatives(x, derivatives);
}

dvariable exact_normal_cdf(const prevariable& x) {
  const double z = value(x);
  const double density = std::exp(-z * z / 2) / std::sqrt(2 * pi);
  return from_derivatives(x, {std::erfc(-z / std::numbers::sqrt2) / 2, density, -z * density, (z * z - 1) * density});
}

}  // namespace

dvariable cumd_gamma(const Scalar& x, const Scalar& shape) {
  if (!(x >= 0 && shape > 0 && shape < 1e12))
    return outside_domain("cumd_gamma", "x must be at least 0 and the shape above 0", x, shape);
  if (x == 0 || x == HUGE_VAL) return x == 0 ? 0 : 1;
  const dvariable front = x * exp(summed_kernel(kernels::gamma, "cumd_gamma", {x, shape, 1.0}));
  if (x < shape + 1.0 || x < 10.0) {
    dvariable term = 1.0 / shape;
    dvariable total = term;
    for (int n = 1; for_length(term) > 1e-22 * value(total); ++n) total += term *= x / (shape + n);
    return front * total;
  }
  const int depth = 40 + static_cast<int>(5 * std::sqrt(for_length(shape)));
  dvariable tail = x - shape + (2 * depth + 1);
  for (int n = depth; n > 0; --n) tail = x - shape + (2 * n - 1) - n * (n - shape) / tail;
  return 1.0 - front / tail;
}

dvariable gammp(const Scalar& shape, const Scalar& x) { return cumd_gamma(x, shape); }

dvariable inv_cumd_gamma(const Scalar& p, const Scalar& shape) {
  if (!(p >= 0 && p <= 1 && shape > 0))
    return outside_domain("inv_cumd_gamma", "it takes a probability and a shape above 0", p, shape);
  return quantile(
      reference::gamma_quantile(value(shape), value(p)), p, [&](const dvariable& x) { return cumd_gamma(x, shape); },
      [&](const dvariable& x) {
        return summed_kernel(kernels::gamma, "inv_cumd_gamma", {x, shape, 1.0});
      });
}

dvariable gamma_deviate(const Scalar& z, const Scalar& shape) {
  return inv_cumd_gamma(0.9999 * cumd_norm(z) + 0.00005, shape);
}

dvariable betai(const Scalar& a, const Scalar& b, const Scalar& x) {
  if (!(a > 0 && b > 0 && x >= 0 && x <= 1))
    return outside_domain("betai", "it takes two shapes above 0, and x from 0 to 1", a, b, x);
  if (x == 0 || x == 1) return value(x);
  return x < (a + 1.0) / (a + b + 2.0) ? beta_fraction(a, b, x) : 1.0 - beta_fraction(b, a, 1.0 - x);
}

dvariable beta_continued_fraction(const Scalar& a, const Scalar& b, const Scalar& x) {
  return 1.0 / beta_denominator(a, b, x);
}

dvariable pbeta(const Scalar& x, const Scalar& a, const Scalar& b) { return betai(a, b, x); }

dvariable inv_cumd_beta_stable(const Scalar& a, const Scalar& b, const Scalar& p) {
  if (!(a > 0 && b > 0 && p >= 0 && p <= 1))
    return outside_domain("inv_cumd_beta_stable", "it takes two shapes above 0, and a probability", a, b, p);
  const double root = reference::beta_quantile(value(a), value(b), value(p));
  if (root == 1) return 1.0;
  return quantile(
      root, p, [&](const dvariable& x) { return betai(a, b, x); },
      [&](const dvariable& x) {
        return summed_kernel(kernels::beta, "inv_cumd_beta_stable", {x, a, b});
      });
}

dvariable qbeta(const Scalar& p, const Scalar& a, const Scalar& b) { return inv_cumd_beta_stable(a, b, p); }

dvariable beta_deviate(const Scalar& a, const Scalar& b, const Scalar& z) {
  return inv_cumd_beta_stable(a, b, 0.9999999 * cumd_norm(z) + 0.00000005);
}

dvariable inv_cumd_t(const Scalar& freedom, const Scalar& p) {
  if (fabs(p - 0.5) < 1e-4) {  // The form below has a corner here, where two terms of a series are exact.
    const dvariable z = (p - 0.5) * exp(-summed_kernel(kernels::student_t, "inv_cumd_t", {0.0, freedom}));
    return z + cube(z) * (freedom + 1.0) / (6.0 * freedom);
  }
  const dvariable share = inv_cumd_beta_stable(0.5 * freedom, 0.5, 2.0 * (p < 0.5 ? dvariable(p) : 1.0 - p));
  return (p < 0.5 ? -1 : 1) * sqrt(freedom * (1.0 / share - 1.0));
}

dvariable bounded_cumd_norm(const Scalar& x, const Scalar& share) { return share * (cumd_norm(x) - 0.5) + 0.5; }

/// Formula 26.2.23 of Abramowitz and Stegun and one Newton step on cumd_norm, which is ADMB's approximation.
dvariable inv_cumd_norm(const Scalar& p) {
  if (!(p > 0 && p < 1)) return outside_domain("inv_cumd_norm", "the probability must be between 0 and 1", p);
  const dvariable t = sqrt(-2.0 * log(p < 0.5 ? dvariable(p) : 1.0 - p));
  const dvariable tail =
      t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
  const dvariable z = p < 0.5 ? -tail : tail;
  return p > 1e-30 ? z + 2.50662827 * exp(0.5 * square(z)) * (p - cumd_norm(z)) : z;
}

dvariable cumd_logistic(const Scalar& x) { return x < 0 ? exp(x) / (1.0 + exp(x)) : invlogit(x); }
dvariable inv_cumd_logistic(const Scalar& p) { return log(p / (1.0 - p)); }
dvariable cumd_cauchy(const Scalar& x) { return 0.5 + atan(x / std::numbers::sqrt2) / pi; }
dvariable inv_cumd_cauchy(const Scalar& p) { return std::numbers::sqrt2 * tan(pi * (p - 0.5)); }
dvariable cumd_exponential(const Scalar& x) { return x <= 0 ? 0.5 * exp(x) : 1.0 - 0.5 * exp(-x); }
dvariable inv_cumd_exponential(const Scalar& p) { return p <= 0.5 ? log(2.0 * p) : -log(2.0 * (1.0 - p)); }

/// Integrates the density over the correlation, as its arcsine (Drezner and Wesolowsky 1990).
dvariable cumbvn(const Scalar& x, const Scalar& y, const Scalar& correlation) {
  if (!(fabs(correlation) <= 1))
    return outside_domain("cumbvn", "the correlation must be from -1 to 1", x, y, correlation);
  const int points = fabs(correlation) < 0.9 ? 24 : 200;
  const dvector nodes(1, points);
  const dvector weights(1, points);
  gauss_legendre(0, 1, nodes, weights);
  const dvariable angle = asin(correlation);
  const dvar_vector sines = sin(angle * nodes);
  const dvar_vector heights = exp(elem_div(x * y * sines - 0.5 * (square(x) + square(y)), 1.0 - square(sines)));
  return exact_normal_cdf(x) * exact_normal_cdf(y) + angle * (weights * heights) / (2 * pi);
}

dvariable besselI(const Scalar& x, const Scalar& order) { return bessel(reference::Bessel::i, x, order); }
dvariable besselK(const Scalar& x, const Scalar& order) { return bessel(reference::Bessel::k, x, order); }
dvariable besselJ(const Scalar& x, const Scalar& order) { return bessel(reference::Bessel::j, x, order); }
dvariable besselY(const Scalar& x, const Scalar& order) { return bessel(reference::Bessel::y, x, order); }

}  // namespace admb::differentiable

dvariable cumbvn(const Scalar& x_low, const Scalar& y_low, const Scalar& x_high, const Scalar& y_high,
                 const Scalar& correlation) {
  const auto below = [&](const Scalar& x, const Scalar& y) { return admb::differentiable::cumbvn(x, y, correlation); };
  return below(x_high, y_high) - below(x_low, y_high) - below(x_high, y_low) + below(x_low, y_low);
}

#define ADMB_OF_1(name) \
  ADMB_REPLACEABLE double name(const double& a) { return value(admb::differentiable::name(a)); }
#define ADMB_OF_2(name) \
  ADMB_REPLACEABLE double name(double a, double b) { return value(admb::differentiable::name(a, b)); }
#define ADMB_OF_3(name) \
  ADMB_REPLACEABLE double name(double a, double b, double c) { return value(admb::differentiable::name(a, b, c)); }
ADMB_OF_2(cumd_gamma)
ADMB_OF_2(gammp)
ADMB_OF_2(inv_cumd_gamma)
ADMB_OF_2(gamma_deviate)
ADMB_OF_3(betai)
ADMB_OF_3(pbeta)
ADMB_OF_3(inv_cumd_beta_stable)
ADMB_OF_3(qbeta)
ADMB_OF_3(beta_deviate)
ADMB_OF_2(inv_cumd_t)
ADMB_OF_2(bounded_cumd_norm)
ADMB_OF_1(inv_cumd_norm)
ADMB_OF_1(cumd_logistic)
ADMB_OF_1(inv_cumd_logistic)
ADMB_OF_1(cumd_cauchy)
ADMB_OF_1(inv_cumd_cauchy)
ADMB_REPLACEABLE double cumd_exponential(double a) { return value(admb::differentiable::cumd_exponential(a)); }
ADMB_REPLACEABLE double inv_cumd_exponential(double a) { return value(admb::differentiable::inv_cumd_exponential(a)); }
ADMB_OF_3(cumbvn)

ADMB_REPLACEABLE double besselI(double x, double order) {
  return admb::reference::bessel(admb::reference::Bessel::i, order, x);
}
ADMB_REPLACEABLE double besselK(double x, double order) {
  return admb::reference::bessel(admb::reference::Bessel::k, order, x);
}
ADMB_REPLACEABLE double besselJ(double x, double order) {
  return admb::reference::bessel(admb::reference::Bessel::j, order, x);
}
ADMB_REPLACEABLE double besselY(double x, double order) {
  return admb::reference::bessel(admb::reference::Bessel::y, order, x);
}
