#include "admb/optimise/fletcher.hpp"

#include <algorithm>

#include "admb/base/interruption.hpp"

namespace admb {
namespace {

/// A positive definite matrix as LDL', with L unit lower triangular. It starts as the identity.
class FactoredMetric {
 public:
  explicit FactoredMetric(Eigen::Index size)
      : below_diagonal_(Vector::Zero(size * (size - 1) / 2)), diagonal_(Vector::Ones(size)) {}

  [[nodiscard]] Vector solve(Vector x) const {
    const Eigen::Index n = x.size();
    for (Eigen::Index j = 0; j < n; ++j) x.tail(n - 1 - j) -= x[j] * below_diagonal_.segment(start_of(j), n - 1 - j);
    for (Eigen::Index j = n - 1; j >= 0; --j)
      x[j] = x[j] / diagonal_[j] - below_diagonal_.segment(start_of(j), n - 1 - j).dot(x.tail(n - 1 - j));
    return x;
  }

  /// Adds weight * v v', a column at a time. An element of D that rounding would take to 0 or below becomes the least
  /// that there has been.
  void add_outer_product(double weight, Vector v) {
    const Eigen::Index n = v.size();
    for (Eigen::Index j = 0; j < n; ++j) {
      const double updated = diagonal_[j] + weight * v[j] * v[j];
      diagonal_[j] = updated > 0 ? updated : least_diagonal_;
      least_diagonal_ = std::min(least_diagonal_, diagonal_[j]);
      const double share = v[j] * weight / diagonal_[j];
      weight -= share * share * diagonal_[j];
      auto column = below_diagonal_.segment(start_of(j), n - 1 - j);
      v.tail(n - 1 - j) -= v[j] * column;
      column += share * v.tail(n - 1 - j);
    }
  }

 private:
  [[nodiscard]] Eigen::Index start_of(Eigen::Index column) const {
    return column * (2 * diagonal_.size() - column - 1) / 2;
  }

  Vector below_diagonal_;  ///< Of L, column after column.
  Vector diagonal_;
  double least_diagonal_ = 1;
};

/// The objective and its slope at a place on a line.
struct Height {
  double value, slope;
};

/// The share of a step that was too long at which the cubic through its two ends is lowest.
double share_to_keep(const Height& near, const Height& far, double step) {
  const double bend = 3 * (near.value - far.value) / step + far.slope + near.slope;
  const double root = std::sqrt(std::max(bend * bend - near.slope * far.slope, 0.0));
  return 1 - (far.slope + root - bend) / (2 * root + far.slope - near.slope);
}

class FletcherMinimiser {
 public:
  FletcherMinimiser(Objective& objective, const FitOptions& options, Point start)
      : objective_(objective), options_(options), metric_(start.x.size()), current_(start), result_(std::move(start)) {}

  Fit run() {
    std::optional<Fit::Ending> ending;
    while (!ending) {
      if (options_.watch) options_.watch(current_, iterations_, evaluations_);
      ending = current_.steepest() <= options_.gradient_limit ? Fit::Ending::converged : iterate();
    }
    // Beyond a NaN the search may have found a level place that is not the result.
    const bool has_strayed = current_.f > result_.f + 1e-6 * (1 + std::fabs(result_.f));
    if (ending == Fit::Ending::converged && has_strayed) ending = Fit::Ending::stuck;
    return {std::move(result_), *ending, iterations_, evaluations_};
  }

 private:
  static constexpr int most_trials = 30;
  static constexpr double largest_growth = 10;       // Of the step, from one trial to the next.
  static constexpr double share_without_mode = 0.1;  // Of a step that ended where the effects have no mode.

  /// A step is accepted if it has left no more than this share of the slope. A long search settles for less.
  static double share_of_slope_allowed(int trial) { return trial <= 4 ? 0.9 : 0.95; }

  /// One line search and one update. Returns why the fit must end, if it must.
  std::optional<Fit::Ending> iterate() {
    ++iterations_;
    result_ = current_;
    const Vector direction = metric_.solve(-current_.gradient);
    const double first_slope = direction.dot(current_.gradient);
    if (!(first_slope < 0)) return Fit::Ending::stuck;

    // Each step starts from the furthest place so far that is lower and still falls.
    Vector base = current_.x;
    Height near{current_.f, first_slope};
    double distance = 0;
    double step = std::min(1.0, -2 * expected_decrease_ / first_slope);
    for (int trial = 1;; ++trial) {
      if (evaluations_ >= options_.most_evaluations || Interruption::has_come()) return Fit::Ending::out_of_evaluations;
      Point point = objective_.evaluate(base + step * direction);
      remember_if_lowest(point);
      if (trial > most_trials) return Fit::Ending::stuck;
      ++evaluations_;

      const Height far{point.f, point.gradient.dot(direction)};
      // As in ADMB, a NaN counts as neither higher nor rising, so the search runs on until its trials are used up. That
      // ends the phase, and published fits depend on it. Random effects without a mode are another matter.
      const bool is_lower = !(far.value > near.value);
      if (!objective_.is_recorded() && !point.is_finite()) {
        step *= share_without_mode;
      } else if (is_lower && std::fabs(far.slope / first_slope) <= share_of_slope_allowed(trial)) {
        if (!point.is_finite()) return Fit::Ending::stuck;
        move_to(std::move(point), distance + step, first_slope, far.slope);
        return std::nullopt;
      } else if (is_lower && !(far.slope > 0)) {
        base = point.x;
        distance += step;
        const double to_zero_slope = near.slope < far.slope ? far.slope / (near.slope - far.slope) : largest_growth;
        step *= std::min(to_zero_slope, largest_growth);
        near = far;
      } else {
        step *= std::min(share_to_keep(near, far, step), largest_growth);
      }
      if (step == 0) return Fit::Ending::stuck;
    }
  }

  void remember_if_lowest(const Point& trial) {
    if (!trial.is_finite() || trial.f > lowest_trial_) return;
    lowest_trial_ = trial.f;
    result_ = trial;
  }

  /// Updates the metric B for a step s, `length` times the direction, that changed the gradient by y. Since B s is
  /// -length times the old gradient, either update is one outer product added and one taken away.
  void move_to(Point next, double length, double first_slope, double last_slope) {
    const Vector& gradient = current_.gradient;
    const Vector y = next.gradient - gradient;
    const double found = last_slope - first_slope;   // s'y / length
    const double predicted = -length * first_slope;  // s'Bs / length
    if (found > predicted) {
      const double weight = length / (found + predicted);  // DFP
      metric_.add_outer_product(1 / (weight * found * found), y + weight * found * gradient);
      metric_.add_outer_product(-weight, gradient);
    } else {
      metric_.add_outer_product(1 / (length * found), y);  // BFGS
      metric_.add_outer_product(1 / first_slope, gradient);
    }
    expected_decrease_ = current_.f - next.f;
    current_ = std::move(next);
  }

  Objective& objective_;
  const FitOptions& options_;
  FactoredMetric metric_;
  Point current_;
  /// Where a fit that ended now would end: at the lowest of all trials if the latest search made it, and otherwise
  /// where that search began.
  Point result_;
  double lowest_trial_ = HUGE_VAL;
  double expected_decrease_ = 0.01;  ///< Sets a search's first step. After the first, it is the last one's decrease.
  int iterations_ = 0, evaluations_ = 0;
};

}  // namespace

Fit minimise_as_admb(Objective& objective, const Vector& start, const FitOptions& options) {
  Point first = objective.evaluate(start);
  if (!first.is_finite()) throw UnusableStart(objective.explain(first));
  return FletcherMinimiser(objective, options, std::move(first)).run();
}

}  // namespace admb
