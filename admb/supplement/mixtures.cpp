#include "admb/supplement/mixtures.hpp"

#include <fmt/format.h>

#include <numbers>

#include "admb/base/replaceable.hpp"
#include "admb/base/side_effects.hpp"
#include "admb/math/linear_algebra.hpp"
#include "admb/math/special.hpp"
#include "admb/tape/domain_fault.hpp"
#include "admb/tape/tape.hpp"

namespace {

/// A distribution that is symmetric around 0.
struct Symmetric {
  dvariable (*below)(const prevariable& x);
  dvariable (*quantile)(const prevariable& p);
};
constexpr Symmetric normal{[](const prevariable& x) { return cumd_norm(x); },
                           [](const prevariable& p) { return inv_cumd_norm(p); }};
constexpr Symmetric standard_logistic{[](const prevariable& x) { return invlogit(x); },
                                      [](const prevariable& p) { return inv_cumd_logistic(p); }};
constexpr Symmetric cauchy{[](const prevariable& x) { return cumd_cauchy(x); },
                           [](const prevariable& p) { return inv_cumd_cauchy(p); }};

/// The standard normal, with a `share` of another distribution that is stretched by `spread`.
struct Mixture {
  Symmetric other;
  double share;
  double spread = 1;

  [[nodiscard]] dvariable below(const prevariable& x) const {
    return (1 - share) * cumd_norm(x) + share * other.below(x / spread);
  }

  [[nodiscard]] dvariable quantile(const prevariable& p) const {
    if (!(p > 0 && p < 1)) {
      admb::report_domain_fault(
          fmt::format("the quantile of a mixture needs a probability between 0 and 1, not {}", value(p)));
      return NAN;
    }
    const double root = bisect(value(p));
    if (!admb::tape.is_live(p.cell())) return root;
    // Steps of the chord method change no value, and each makes the derivatives exact to one more order.
    admb::note_unrepeatable("calls the quantile of a mixture, which is found by a search");
    const double slope = density(root);
    dvariable x = root;
    for (int order = 1; order <= 4; ++order) x -= (below(x) - p) / slope;
    return x;
  }

  /// The quantile at the probability of a normal deviate, which ADMB keeps 5e-9 away from 0 and 1.
  [[nodiscard]] dvariable deviate(const prevariable& z) const {
    return quantile(0.99999999 * cumd_norm(z) + 0.000000005);
  }

 private:
  [[nodiscard]] double bisect(double p) const {
    const auto is_past = [&](double x) { return value(below(dvariable(x))) >= p; };
    double low = -1;
    double high = 1;
    while (is_past(low) && std::isfinite(low)) low *= 2;
    while (!is_past(high) && std::isfinite(high)) high *= 2;
    constexpr int halvings = 60;
    for (int step = 0; step < halvings; ++step) {
      const double middle = (low + high) / 2;
      if (is_past(middle)) {
        high = middle;
      } else {
        low = middle;
      }
    }
    return high;
  }

  /// By a difference in the lower tail, where it keeps its digits. The chord steps correct what error is left.
  [[nodiscard]] double density(double x) const {
    constexpr double step = 1e-5;
    const dvariable at = -std::fabs(x) - step;  // cumd_norm has a tiny jump at 0.
    return value(below(at + step) - below(at - step)) / (2 * step);
  }
};

constexpr double tail_share = 0.05;

/// `low` may be empty.
dvariable box_probability(const Symmetric& shock, const dvar_vector& low, const dvar_vector& high,
                          const dvar_matrix& factor, const dmatrix& uniforms) {
  constexpr double least_probability = 1e-30;
  dvariable total;
  for (const dvector& uniform : uniforms) {
    const dvar_vector shocks(high.indexmin(), high.indexmax());
    dvariable weight = 1.0;
    for (int j = high.indexmin(); j <= high.indexmax(); ++j) {
      const dvariable centre = factor(j).sub(high.indexmin(), j - 1) * shocks.sub(high.indexmin(), j - 1);
      const dvariable under = !low ? dvariable(0) : shock.below((low(j) - centre) / factor(j, j));
      const dvariable inside = shock.below((high(j) - centre) / factor(j, j)) - under;
      weight *= inside;
      shocks(j) = shock.quantile(under + inside * uniform(j) + least_probability);
    }
    total += weight;
  }
  return total / uniforms.rowsize();
}

}  // namespace

ADMB_REPLACEABLE dvariable cumd_normal_mixture(const prevariable& x, double spread) {
  return Mixture{normal, tail_share, spread}.below(x);
}
ADMB_REPLACEABLE dvariable inv_cumd_normal_mixture(const prevariable& p, double spread) {
  return Mixture{normal, tail_share, spread}.quantile(p);
}
ADMB_REPLACEABLE dvariable robust_normal_mixture_deviate(const prevariable& z, double spread) {
  return Mixture{normal, tail_share, spread}.deviate(z);
}
ADMB_REPLACEABLE dvariable inv_cumd_normal_logistic_mixture(const prevariable& p, double spread) {
  return Mixture{standard_logistic, tail_share, spread}.quantile(p);
}
ADMB_REPLACEABLE dvariable robust_normal_logistic_mixture_deviate(const prevariable& z, double spread) {
  return Mixture{standard_logistic, tail_share, spread}.deviate(z);
}
ADMB_REPLACEABLE dvariable cumd_norm_logistic(const prevariable& x, double share) {
  return Mixture{standard_logistic, share}.below(x);
}
ADMB_REPLACEABLE dvariable inv_cumd_norm_logistic(const prevariable& p, double share) {
  return Mixture{standard_logistic, share}.quantile(p);
}

#define ADMB_FOR_NUMBERS(name) \
  ADMB_REPLACEABLE double name(double x, double setting) { return value(name(dvariable(x), setting)); }
ADMB_FOR_NUMBERS(cumd_normal_mixture)
ADMB_FOR_NUMBERS(inv_cumd_normal_mixture)
ADMB_FOR_NUMBERS(robust_normal_mixture_deviate)
ADMB_FOR_NUMBERS(inv_cumd_normal_logistic_mixture)
ADMB_FOR_NUMBERS(robust_normal_logistic_mixture_deviate)
ADMB_FOR_NUMBERS(cumd_norm_logistic)
ADMB_FOR_NUMBERS(inv_cumd_norm_logistic)
#undef ADMB_FOR_NUMBERS

ADMB_REPLACEABLE double cumd_mixture(const double& x) { return value(Mixture{cauchy, tail_share}.below(dvariable(x))); }
ADMB_REPLACEABLE double inv_cumd_mixture(const double& p) {
  return value(Mixture{cauchy, tail_share}.quantile(dvariable(p)));
}
ADMB_REPLACEABLE double cumd_mixture_02(const double& x) { return value(Mixture{cauchy, 0.02}.below(dvariable(x))); }
ADMB_REPLACEABLE double inv_cumd_mixture_02(const double& p) {
  return value(Mixture{cauchy, 0.02}.quantile(dvariable(p)));
}

ADMB_REPLACEABLE double normal_tail_right(const double& x) { return std::erfc(x / std::numbers::sqrt2) / 2; }

ADMB_REPLACEABLE dvariable norm_to_gamma(const prevariable& z, const prevariable& shape, double share) {
  return inv_cumd_gamma(bounded_cumd_norm(z, share), shape);
}
ADMB_REPLACEABLE double norm_to_gamma(double z, double shape, double share) {
  return inv_cumd_gamma(bounded_cumd_norm(z, share), shape);
}

ADMB_REPLACEABLE dvariable betacf(const dvariable& a, const dvariable& b, const dvariable& x, int /*most_terms*/) {
  return admb::differentiable::beta_continued_fraction(a, b, x);
}
ADMB_REPLACEABLE double betacf(double a, double b, double x, int /*most_terms*/) {
  return value(admb::differentiable::beta_continued_fraction(a, b, x));
}

ADMB_REPLACEABLE dvariable ghk_choleski(const dvar_vector& low, const dvar_vector& high, const dvar_matrix& factor,
                                        const dmatrix& uniforms) {
  return box_probability(normal, low, high, factor, uniforms);
}
ADMB_REPLACEABLE dvariable ghk(const dvar_vector& low, const dvar_vector& high, const dvar_matrix& covariance,
                               const dmatrix& uniforms) {
  return box_probability(normal, low, high, choleski_decomp(covariance), uniforms);
}
ADMB_REPLACEABLE dvariable ghk(const dvar_vector& low, const dvar_vector& high, const dvar_matrix& covariance,
                               const dmatrix& uniforms, int row) {
  return ghk(low, high, covariance, uniforms.sub(row, row));
}
ADMB_REPLACEABLE double ghk_choleski(const dvector& low, const dvector& high, const dmatrix& factor,
                                     const dmatrix& uniforms) {
  return value(box_probability(normal, low, high, factor, uniforms));
}
ADMB_REPLACEABLE double ghk(const dvector& low, const dvector& high, const dmatrix& covariance,
                            const dmatrix& uniforms) {
  return ghk_choleski(low, high, choleski_decomp(covariance), uniforms);
}
ADMB_REPLACEABLE double ghk(const dvector& low, const dvector& high, const dmatrix& covariance, const dmatrix& uniforms,
                            int row) {
  return ghk(low, high, covariance, uniforms.sub(row, row));
}
ADMB_REPLACEABLE dvariable ghk_choleski_m(const dvar_vector& high, const dvar_matrix& factor, const dmatrix& uniforms) {
  return box_probability(normal, {}, high, factor, uniforms);
}
ADMB_REPLACEABLE dvariable ghk_choleski_m_cauchy(const dvar_vector& high, const dvar_matrix& factor,
                                                 const dmatrix& uniforms) {
  return box_probability(cauchy, {}, high, factor, uniforms);
}
ADMB_REPLACEABLE dvariable ghk_choleski_m_logistic(const dvar_vector& high, const dvar_matrix& factor,
                                                   const dmatrix& uniforms) {
  return box_probability(standard_logistic, {}, high, factor, uniforms);
}
