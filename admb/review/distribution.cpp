#include "admb/review/distribution.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/random/binomial_distribution.hpp>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <cfloat>

#include "admb/base/normal_quantile.hpp"

namespace admb {
namespace {

namespace policies = boost::math::policies;
using Policy = policies::policy<policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
                                policies::overflow_error<policies::ignore_error>,
                                policies::evaluation_error<policies::ignore_error>>;

/// P(X <= x) and P(X > x), each with its own digits.
struct Tails {
  double lower, upper;

  [[nodiscard]] Tails swapped() const { return {upper, lower}; }
};

Tails gamma_tails(double shape, double x) {
  if (x <= 0) return {0, 1};
  return {boost::math::gamma_p(shape, x, Policy()), boost::math::gamma_q(shape, x, Policy())};
}

Tails beta_tails(double a, double b, double x) {
  x = std::clamp(x, 0.0, 1.0);
  return {boost::math::ibeta(a, b, x, Policy()), boost::math::ibetac(a, b, x, Policy())};
}

Tails negative_binomial_tails(double count, double mean, double size) {
  constexpr double poisson_limit = 1e10;
  if (size > poisson_limit * (1 + mean)) return gamma_tails(count + 1, mean).swapped();
  return beta_tails(count + 1, size, mean / (mean + size)).swapped();
}

Tails beta_binomial_tails(double count, double trials, double a, double b) {
  if (a == 0 || b == 0) return a == 0 || count >= trials ? Tails{1, 0} : Tails{0, 1};
  // Each mass follows from the one before, so that no digit is lost where a and b are huge.
  double log_mass = 0;
  for (int i = 0; i < trials; ++i) log_mass += std::log((b + i) / (a + b + i));
  Tails tails{0, 0};
  for (int k = 0; k <= trials; ++k) {
    (k <= count ? tails.lower : tails.upper) += std::exp(log_mass);
    if (k < trials) log_mass += std::log((trials - k) / (k + 1) * (a + k) / (b + trials - k - 1));
  }
  return tails;
}

/// A Tweedie variable is the sum of a Poisson number of gamma variables.
struct CompoundPoisson {
  CompoundPoisson(double mean, double dispersion, double power)
      : events(std::pow(mean, 2 - power) / (dispersion * (2 - power))),
        shape((2 - power) / (power - 1)),
        scale(dispersion * (power - 1) * std::pow(mean, power - 1)) {}

  [[nodiscard]] Tails tails(double x) const {
    Tails tails{std::exp(-events), x == 0 ? -std::expm1(-events) : 0};
    const double likeliest = x / (shape * scale);
    const double reach = 25 + 10 * std::sqrt(std::max(events, likeliest));
    const double last = std::max(events, likeliest) + reach;
    for (double n = std::max(1.0, std::floor(std::min(events, likeliest) - reach)); x > 0 && n < last; ++n) {
      const double chance = boost::math::gamma_p_derivative(n + 1, events, Policy());
      const Tails given = gamma_tails(n * shape, x / scale);
      tails = {tails.lower + chance * given.lower, tails.upper + chance * given.upper};
    }
    return tails;
  }

  double events, shape, scale;
};

double size_from_tau(double mean, double tau) { return mean > 0 ? mean / std::max(tau - 1, 1e-300) : 1; }

bool is_of_counts(Family family) { return family >= Family::poisson && family <= Family::zero_inflated; }

/// Of all but the normal and the lognormal. `x` is not negative if it is a count.
Tails tails_of(const Distribution& distribution, double x) {
  const auto [a, b, c] = distribution.parameters;
  switch (distribution.family) {
    case Family::gamma:
      return gamma_tails(a, b * x);
    case Family::inverse_gamma:
      return gamma_tails(a, b / x).swapped();
    case Family::beta:
      return beta_tails(a, b, x);
    case Family::student_t: {
      const double beyond = beta_tails(a / 2, 0.5, a / (a + x * x)).lower / 2;
      return x < 0 ? Tails{beyond, 1 - beyond} : Tails{1 - beyond, beyond};
    }
    case Family::tweedie:
      return CompoundPoisson(a, b, c).tails(x);
    case Family::poisson:
      return gamma_tails(x + 1, a).swapped();
    case Family::binomial:
      return x >= std::round(a) ? Tails{1, 0} : beta_tails(x + 1, std::round(a) - x, b).swapped();
    case Family::beta_binomial:
      return beta_binomial_tails(x, a, b, c);
    case Family::negative_binomial:
      return negative_binomial_tails(x, a, b);
    case Family::negative_binomial_tau:
      return negative_binomial_tails(x, a, size_from_tau(a, b));
    default: {
      const Tails plain = negative_binomial_tails(x, a, b);
      return {c + (1 - c) * plain.lower, (1 - c) * plain.upper};
    }
  }
}

double draw_gamma(double shape, RandomStream& random) {
  return shape > 0 ? boost::random::gamma_distribution<double>(shape)(random.engine()) : 0;
}

double draw_beta(double a, double b, RandomStream& random) {
  const double first = draw_gamma(a, random);
  const double total = first + draw_gamma(b, random);
  if (total > 0) return first / total;
  return random.uniform() * (a + b) < a ? 1 : 0;  // Both shapes are so small that all the mass lies at the ends.
}

double draw_poisson(double mean, RandomStream& random) {
  if (!(mean > 0)) return 0;
  return static_cast<double>(boost::random::poisson_distribution<std::int64_t>(mean)(random.engine()));
}

double draw_binomial(double trials, double chance, RandomStream& random) {
  return static_cast<double>(boost::random::binomial_distribution<std::int64_t>(
      std::llround(trials), std::clamp(chance, 0.0, 1.0))(random.engine()));
}

double draw_negative_binomial(double mean, double size, RandomStream& random) {
  return draw_poisson(mean * (draw_gamma(size, random) / size), random);
}

}  // namespace

double Distribution::mean() const {
  const auto [a, b, c] = parameters;
  switch (family) {
    case Family::lognormal:
      return std::exp(a + b * b / 2);
    case Family::gamma:
      return a / b;
    case Family::inverse_gamma:
      return a > 1 ? b / (a - 1) : HUGE_VAL;
    case Family::beta:
      return a / (a + b);
    case Family::student_t:
      return 0;
    case Family::binomial:
      return a * b;
    case Family::beta_binomial:
      return a * b / (b + c);
    case Family::zero_inflated:
      return a * (1 - c);
    default:
      return a;
  }
}

double Distribution::draw(RandomStream& random) const {
  const auto [a, b, c] = parameters;
  switch (family) {
    case Family::normal:
      return a + b * random.normal();
    case Family::lognormal:
      return std::exp(a + b * random.normal());
    case Family::gamma:
      return std::max(draw_gamma(a, random) / b, DBL_MIN);
    case Family::inverse_gamma:
      return b / draw_gamma(a, random);
    case Family::beta:
      return std::clamp(draw_beta(a, b, random), DBL_MIN, 1 - DBL_EPSILON);
    case Family::student_t: {
      const double normal = random.normal();
      return normal / std::sqrt(2 * draw_gamma(a / 2, random) / a);
    }
    case Family::tweedie: {
      const CompoundPoisson parts(a, b, c);
      return parts.scale * draw_gamma(parts.shape * draw_poisson(parts.events, random), random);
    }
    case Family::poisson:
      return draw_poisson(a, random);
    case Family::binomial:
      return draw_binomial(a, b, random);
    case Family::beta_binomial:
      return draw_binomial(a, draw_beta(b, c, random), random);
    case Family::negative_binomial:
      return draw_negative_binomial(a, b, random);
    case Family::negative_binomial_tau:
      return draw_negative_binomial(a, size_from_tau(a, b), random);
    default:
      return random.uniform() < c ? 0 : draw_negative_binomial(a, b, random);
  }
}

double Distribution::quantile_residual(double x, RandomStream& random) const {
  if (family == Family::normal) return (x - parameters[0]) / parameters[1];
  if (family == Family::lognormal) return (std::log(x) - parameters[0]) / parameters[1];
  if (is_of_counts(family)) x = std::round(x);
  Tails tails = tails_of(*this, x);
  if (is_of_counts(family) || (family == Family::tweedie && x == 0)) {
    const Tails before = x > 0 ? tails_of(*this, x - 1) : Tails{0, 1};
    const double share = random.uniform();
    tails = {std::lerp(before.lower, tails.lower, share), std::lerp(before.upper, tails.upper, share)};
  }
  if (std::isnan(tails.lower + tails.upper)) return NAN;
  const double distance = -normal_quantile(std::max(std::min(tails.lower, tails.upper), DBL_MIN));
  return tails.lower < tails.upper ? -distance : distance;
}

}  // namespace admb
