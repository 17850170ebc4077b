#include "admb/optimise/optimality.hpp"

#include <algorithm>

#include "admb/hessian/covariance.hpp"
#include "admb/objective/directions.hpp"

namespace admb {
namespace {

using Flags = Eigen::Array<bool, Eigen::Dynamic, 1>;

/// A length for each parameter when nothing is known of its curvature.
Vector own_sizes(const Vector& x) { return natural_scales(x, {}); }

/// Of each component; against the gradient, or at random where that is 0.
Vector downhill_signs(const Vector& gradient) {
  return (gradient.array() == 0).select(random_direction(gradient.size(), 1), -gradient.cwiseSign());
}

/// Units in which no element of a symmetric matrix is above 1. If it is positive definite they make its diagonal 1.
Vector balancing_units(const Matrix& hessian) {
  const auto inverse_root = [](double size) { return size == 0 ? 1 : 1 / std::sqrt(std::fabs(size)); };
  const Vector units = hessian.diagonal().unaryExpr(inverse_root);
  return Vector::NullaryExpr(units.size(), [&](Eigen::Index i) {
    return units[i] * inverse_root(units[i] * hessian.col(i).cwiseProduct(units).cwiseAbs().maxCoeff());
  });
}

class MinimumTester {
 public:
  MinimumTester(Descent& descent, const FitOptions& options)
      : descent_(descent),
        options_(options),
        at_(descent.best()),
        negligible_(negligible_decrease(options.gradient_limit, at_.f)) {}

  /// The parameters that the latest steps do not show to be at their own minimum.
  [[nodiscard]] Flags suspects(const Vector& start) const {
    const Flags has_moved = (at_.x - start).array().abs() > 1e-10 * own_sizes(start).array();  // Beyond rounding.
    return !(has_moved && at_.gradient.array().square() < negligible_ * descent_.method().least_curvatures().array());
  }

  [[nodiscard]] MinimumTest by_hessian(const Matrix& hessian);
  [[nodiscard]] MinimumTest by_probes(const Flags& suspects);

 private:
  [[nodiscard]] std::optional<Point> lower_point_along(const Vector& direction, double least_decrease);
  /// A way down that moves only the chosen parameters, each downhill by up to its length.
  [[nodiscard]] std::optional<Point> lower_point_in(const Flags& chosen, const Vector& lengths);
  [[nodiscard]] bool is_plateau(const Vector& newton_step, double expected_decrease);
  [[nodiscard]] std::optional<Point> refined_point(const Vector& units, const Vector& step, double least_eigenvalue);
  [[nodiscard]] Vector probed_units(Flags& has_effect);

  [[nodiscard]] MinimumTest leaving_by(Point lower) const {
    return {Descent::Restart{.from = std::move(lower), .negligible_decrease = negligible_}, HUGE_VAL};
  }

  Descent& descent_;
  const FitOptions& options_;
  const Point& at_;
  double negligible_;
};

/// Searches a line on which the objective starts level. It may stay level for long, as from a logistic's far end, or
/// rise almost at once, so the step grows or shrinks fourfold until it brackets the descent, and is then bisected.
std::optional<Point> MinimumTester::lower_point_along(const Vector& direction, double least_decrease) {
  constexpr int most_trials = 24;
  constexpr double ample_decrease = 0.1;  // The gradient is then large enough for BFGS.
  constexpr double shortest_step = 1e-4, narrowest_bracket = 0.05;
  const double noise = LineSearch::noise(at_.f);
  std::optional<Point> lowest;
  double too_short = 0, too_long = HUGE_VAL, step = 1;
  for (int trial = 0; trial < most_trials && descent_.has_evaluations_left(); ++trial) {
    const Point point = descent_.probe(at_.x + step * direction);
    const double slope = point.gradient.dot(direction);
    const double to_beat = lowest ? lowest->f : at_.f;
    if (point.is_finite() && point.f < std::min(to_beat, at_.f - least_decrease)) lowest = point;
    const bool has_no_effect = trial == 0 && slope == 0 && std::fabs(point.f - at_.f) <= noise;
    if (point.is_finite() && slope <= 0 && point.f <= to_beat + noise) {
      too_short = step;
    } else {
      too_long = step;
    }
    const double decrease = lowest ? at_.f - lowest->f : 0;
    if (has_no_effect || decrease > ample_decrease || (too_long < HUGE_VAL && decrease > negligible_)) break;
    if (too_long < shortest_step || too_short > (1 - narrowest_bracket) * too_long) break;
    if (too_long == HUGE_VAL) {
      step *= 4;
    } else {
      step = too_short == 0 ? step / 4 : (too_short + too_long) / 2;
    }
  }
  return lowest;
}

std::optional<Point> MinimumTester::lower_point_in(const Flags& chosen, const Vector& lengths) {
  if (!chosen.any()) return std::nullopt;
  const Vector direction = downhill_signs(at_.gradient).cwiseProduct(lengths.cwiseMin(own_sizes(at_.x)));
  // Any real decrease will do: an estimate that belongs at a bound gains little by moving to its place just inside.
  return lower_point_along(chosen.select(direction, 0), 10 * LineSearch::noise(at_.f));
}

/// Where the objective levels off, as when a variance goes to 0, each Newton step promises a little more and there is
/// no end to them. Two steps' length then gains about twice the promise, where a parabola would gain nothing.
bool MinimumTester::is_plateau(const Vector& newton_step, double expected_decrease) {
  if (expected_decrease > negligible_decreases_forgiven * negligible_ || !descent_.has_evaluations_left()) return false;
  const double decrease = at_.f - descent_.probe(at_.x + 2 * newton_step).f;
  return decrease > expected_decrease && decrease < 2.5 * expected_decrease;
}

/// Beside a curved ridge, as where only the product of two parameters matters, the Hessian's least eigenvalue is not 0
/// but of the size of the gradient, with either sign. A Newton step lands on the ridge, where the Hessian shows it.
std::optional<Point> MinimumTester::refined_point(const Vector& units, const Vector& step, double least_eigenvalue) {
  constexpr double least_slope = 1e-12;  // An eigenvalue that is smaller counts as 0 anyway.
  const auto slope_at = [&](const Point& point) { return units.cwiseProduct(point.gradient).cwiseAbs().maxCoeff(); };
  const double slope = slope_at(at_);
  if (!options_.wants_hessian || slope < std::max(std::fabs(least_eigenvalue), least_slope) ||
      !descent_.has_evaluations_left())
    return std::nullopt;
  Point closer = descent_.probe(at_.x + units.cwiseProduct(step));
  const bool is_closer = closer.is_finite() && slope_at(closer) < slope / 10 &&
                         closer.steepest() <= options_.gradient_limit && closer.f <= at_.f + LineSearch::noise(at_.f);
  return is_closer ? std::optional(std::move(closer)) : std::nullopt;
}

MinimumTest MinimumTester::by_hessian(const Matrix& hessian) {
  // Eigenvalues of the balanced Hessian. The first shift covers rounding, and the second the errors of differences.
  constexpr double first_shift = 1e-11, least_real_shift = 1e-8;
  constexpr int iterations_for_direction = 40;  // The shift may be ten times the eigenvalue, which makes them slow.
  constexpr int iterations_for_size = 3;
  Matrix balanced = hessian;
  symmetrise(balanced);
  const Vector units = balancing_units(balanced);
  balanced = units.asDiagonal() * balanced * units.asDiagonal();
  const Vector diagonal = balanced.diagonal();

  if (auto lower = lower_point_in(diagonal.array() < -least_real_shift, units)) return leaving_by(std::move(*lower));
  // A parameter with no curvature at all is unused, or else in a product with two others that are 0.
  const Flags is_level = (balanced.array() == 0).colwise().all().transpose();
  if (is_level.any()) {
    const Vector direction = is_level.select(own_sizes(at_.x).cwiseProduct(downhill_signs(at_.gradient)), 0);
    for (const double sign : {1, -1}) {
      if (auto lower = lower_point_along(sign * direction, negligible_)) return leaving_by(std::move(*lower));
    }
  }

  std::optional<CholeskyFactor> factor;
  double shift = first_shift;
  while (true) {
    balanced.diagonal() = is_level.select(1, diagonal.array() + shift);
    factor = CholeskyFactor::of(balanced);
    if (factor) break;
    if (shift > static_cast<double>(diagonal.size())) return {};  // Only overflow can cause that.
    shift = std::max(10 * shift, least_real_shift);
  }
  const Eigenpair least =
      least_eigenpair(*factor, shift > least_real_shift ? iterations_for_direction : iterations_for_size);
  if (shift > least_real_shift) {
    Vector direction = units.cwiseProduct(least.vector) / std::sqrt(shift);
    direction /= std::max(1.0, direction.cwiseQuotient(own_sizes(at_.x)).cwiseAbs().maxCoeff());
    if (direction.dot(at_.gradient) > 0) direction = -direction;
    if (auto lower = lower_point_along(direction, negligible_)) return leaving_by(std::move(*lower));
  }

  const Vector slopes = units.cwiseProduct(at_.gradient);
  const Vector step = -factor->solve(slopes);
  const double expected = -step.dot(slopes) / 2;
  if (expected <= negligible_) {
    const Vector across = step - step.dot(least.vector) * least.vector;  // Along a ridge the step is noise.
    if (auto closer = refined_point(units, across, least.value - shift))
      return {Descent::Restart{.from = std::move(*closer)}, expected, true};
    return {std::nullopt, expected};
  }
  if (is_plateau(units.cwiseProduct(step), expected)) return {std::nullopt, expected};
  balanced = hessian;
  symmetrise(balanced);
  return {Descent::Restart{at_, units, std::move(balanced), 2 * step.cwiseAbs().maxCoeff(), negligible_ / 10},
          expected};
}

/// Units in which the Hessian's rows have a size of about 1, from its products with random vectors. Each pass takes
/// the square root of the imbalance that remains. `has_effect` is set where a row is not 0.
Vector MinimumTester::probed_units(Flags& has_effect) {
  constexpr int most_passes = 8;
  constexpr unsigned probes_a_pass = 3;  // The terms of one product can cancel.
  constexpr double probe_length = 1e-4, largest_change = 1e3, balanced_enough = 3;
  const Eigen::Index n = at_.x.size();
  Vector units = own_sizes(at_.x).cwiseMin(descent_.method().least_curvatures().cwiseSqrt().cwiseInverse());
  has_effect = Flags::Constant(n, false);
  for (unsigned pass = 0; pass < most_passes && descent_.has_evaluations_left(); ++pass) {
    Eigen::ArrayXd response = Eigen::ArrayXd::Zero(n);
    bool is_finite = true;
    for (unsigned i = 0; i < probes_a_pass && is_finite && descent_.has_evaluations_left(); ++i) {
      const Vector step = probe_length * units.cwiseProduct(random_direction(n, pass * probes_a_pass + i));
      const Point point = descent_.probe(at_.x + step);
      is_finite = point.is_finite();
      response = response.max((point.gradient - at_.gradient).array().abs());
    }
    if (!is_finite) {
      units /= largest_change;
      continue;
    }
    has_effect = has_effect || response > 0;
    const Vector changes = Vector::NullaryExpr(n, [&](Eigen::Index i) {
      if (response[i] == 0) return at_.gradient[i] == 0 ? 1 : largest_change;
      // A probe that already undoes a parameter's gradient is long enough; on a plateau a longer one would leave it.
      const double most = std::clamp(std::fabs(at_.gradient[i]) / response[i], 1.0, largest_change);
      return std::clamp(std::sqrt(probe_length / (units[i] * response[i])), 1 / largest_change, most);
    });
    units.array() *= changes.array();
    if (changes.maxCoeff() < balanced_enough && changes.minCoeff() > 1 / balanced_enough) break;
  }
  return units;
}

MinimumTest MinimumTester::by_probes(const Flags& suspects) {
  if (!suspects.any() || !descent_.has_evaluations_left()) return {};
  const Vector sizes = own_sizes(at_.x);
  const Vector nudge = suspects.select(1e-6 * sizes.cwiseProduct(downhill_signs(at_.gradient)), 0);
  const Vector response = descent_.probe(at_.x + nudge).gradient - at_.gradient;
  const Flags curves_down = nudge.array() * response.array() < 0;
  const Vector lengths = nudge.cwiseQuotient(response).cwiseAbs().cwiseSqrt();
  if (auto lower = lower_point_in(curves_down, lengths)) return leaving_by(std::move(*lower));

  Flags has_effect;
  const Vector units = probed_units(has_effect);
  const Vector slopes = units.cwiseProduct(at_.gradient);
  // These units know nothing of correlations, which can hide much of the decrease, so the limits here are stricter.
  Descent::Restart restart{
      .from = at_, .units = units, .reach = 2 * slopes.cwiseAbs().maxCoeff(), .negligible_decrease = negligible_ / 1e4};
  const double expected = slopes.squaredNorm() / 2;

  // A gradient that is 0 by symmetry may mark a saddle. From a little way off, the fit either comes back or falls.
  constexpr double level_slope = 1e-8, push = 0.1;
  const Flags is_balanced = suspects && has_effect && slopes.array().abs() < level_slope;
  if (is_balanced.any() && descent_.has_evaluations_left()) {
    const Vector step = is_balanced.select(push * units.cwiseProduct(random_direction(units.size(), 1)), 0);
    if (Point pushed = descent_.probe(at_.x + step); pushed.is_finite()) {
      restart.from = std::move(pushed);
      return {std::move(restart), expected};
    }
  }
  if (expected <= negligible_ / 100) return {std::nullopt, expected};
  return {std::move(restart), expected};
}

}  // namespace

double negligible_decrease(double gradient_limit, double objective) {
  const double limit = std::max(gradient_limit, 1e-4);
  return std::max(100 * limit * limit, 10 * LineSearch::noise(objective));
}

MinimumTest test_minimum(Descent& descent, const FitOptions& options, const Vector& start) {
  constexpr double unnoticed_time = 2e6;  // Nanoseconds.
  constexpr double share_without_suspects = 0.03;
  MinimumTester tester(descent, options);
  const Flags suspects = tester.suspects(start);
  const double time_allowed =
      std::max(unnoticed_time, (suspects.any() ? 1 : share_without_suspects) * descent.time_spent());
  std::optional<CheckedHessian> hessian = descent.hessian_at_best(options.wants_hessian ? HUGE_VAL : time_allowed);
  if (!hessian) return tester.by_probes(suspects);
  MinimumTest test = tester.by_hessian(hessian->matrix);
  if (options.wants_hessian) test.hessian = std::move(hessian);
  return test;
}

}  // namespace admb
