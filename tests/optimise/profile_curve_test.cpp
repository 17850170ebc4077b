#include "admb/optimise/profile_curve.hpp"

#include <cmath>

#include "tests/support/helpers.hpp"

namespace {

using namespace admb;
using End = ProfileCurve::End;

/// For a profile that is known, with its slope, between two limits. It finds the spring's rest by bisection.
ProfileFitter fitter_of(double (*objective)(double), double (*slope)(double), double least, double most) {
  return [=](const PenalisedFit& fit) {
    double low = least, high = most;
    for (int i = 0; i < 200; ++i) {
      const double middle = (low + high) / 2;
      (slope(middle) + fit.weight * (middle - fit.target) < 0 ? low : high) = middle;
    }
    return std::optional(std::array{high, objective(high)});
  };
}

}  // namespace

TEST_CASE("a skewed profile has the limits of its gamma density") {
  const ProfileFitter fit =
      fitter_of([](double x) { return x - 2 * std::log(x); }, [](double x) { return 1 - 2 / x; }, 0, 1e3);
  CHECK(ProfileCurve::deviation_at(fit, 2) == near(std::sqrt(2), 0.3));  // It is a secant's, over about that much.
  const ProfileCurve curve = ProfileCurve::trace(fit, {2, 2 - 2 * std::log(2), 0}, 0.7, 8);
  const auto below = [](double x) { return 1 - std::exp(-x) * (1 + x + x * x / 2); };
  const auto rise = [](double x) { return x - 2 - 2 * std::log(x / 2); };
  // The cubics are good to a few parts in 10,000 of the log density.
  const auto [low, high] = curve.minimum_width(0.95);
  CHECK(below(high) - below(low) == near(0.95, 1e-4));
  CHECK(rise(low) == near(rise(high), 1e-3));
  CHECK(rise(curve.likelihood_ratio(0.95).low) == near(1.920729, 1e-3));
  CHECK(rise(curve.likelihood_ratio(0.95).high) == near(1.920729, 1e-3));
  CHECK(below(curve.quantile(0.1)) == near(0.1, 1e-3));
}

TEST_CASE("a profile ends at a bound, and says when it does not fall off") {
  const ProfileCurve cut = ProfileCurve::trace(
      fitter_of([](double x) { return x * x / 2; }, [](double x) { return x; }, -0.7, 1e3), {0, 0, 0}, 0.5, 8);
  CHECK(cut.ends() == std::array{End::edge, End::negligible});
  CHECK(cut.minimum_width(0.95).low == near(-0.7, 1e-4));
  CHECK(std::erfc(cut.minimum_width(0.95).high / std::sqrt(2)) == near(0.05 * std::erfc(-0.7 / std::sqrt(2)), 1e-3));

  const ProfileCurve level =
      ProfileCurve::trace(fitter_of([](double x) { return -std::exp(-x * x); },
                                    [](double x) { return 2 * x * std::exp(-x * x); }, -1e9, 1e9),
                          {0, -1, 0}, 0.3, 8);
  CHECK(level.ends() == std::array{End::open, End::open});
}
