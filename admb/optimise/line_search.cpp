#include "admb/optimise/line_search.hpp"

#include <algorithm>
#include <cmath>

namespace admb {
namespace {

// Wolfe's conditions: a step must gain this share of what the first slope promises, and leave no more than this share
// of that slope.
constexpr double least_share_of_decrease = 1e-4;
constexpr double most_share_of_slope = 0.9;
constexpr int most_trials = 30;
/// Against a wall or a corner the slope may never flatten; so many tries at it are enough.
constexpr int most_trials_at_wall = 6;

/// Where the cubic through two trials is lowest; not finite if it has no minimum.
double cubic_minimum(const LineSearch::Trial& a, const LineSearch::Trial& b) {
  const double width = b.step - a.step;
  if (std::fabs(b.value - a.value) <= LineSearch::noise(a.value)) {
    return b.slope > a.slope ? a.step - width * a.slope / (b.slope - a.slope) : NAN;
  }
  const double bend = a.slope + b.slope - 3 * (b.value - a.value) / width;
  const double root = std::sqrt(bend * bend - a.slope * b.slope);
  return b.step - width * (b.slope + root - bend) / (b.slope - a.slope + 2 * root);
}

}  // namespace

/// About a thousand times the last digit, for the long sums that objectives are.
double LineSearch::noise(double value) { return 2e-13 * (1 + std::fabs(value)); }

LineSearch::Verdict LineSearch::report(double value, double slope) {
  const Trial trial{step_, value, slope};
  const Trial before = low_;
  const double change = value - origin_.value;
  const bool is_lower = std::isfinite(value) && std::isfinite(slope) &&
                        (change <= least_share_of_decrease * step_ * origin_.slope ||
                         (change <= noise(value) && slope <= -most_share_of_slope * origin_.slope));
  ++trials_;
  if (is_lower) {
    const bool has_flattened = slope >= most_share_of_slope * origin_.slope;
    if (has_flattened || trials_ >= (high_ ? most_trials_at_wall : most_trials)) return Verdict::accept;
    low_ = trial;
  } else {
    if (trials_ >= most_trials && low_.step == 0) return Verdict::fail;
    high_ = trial;
  }
  step_ = trials_ >= most_trials ? low_.step : next_step(before);
  return trials_ > most_trials ? Verdict::fail : Verdict::retry;
}

/// Interpolates, but keeps clear of the steps already tried so that each trial makes headway.
double LineSearch::next_step(const Trial& before) const {
  if (!high_) {
    const double guess = cubic_minimum(before, low_);
    return guess > low_.step ? std::clamp(guess, 2 * low_.step, 10 * low_.step) : 5 * low_.step;
  }
  const double width = high_->step - low_.step;
  const double guess = cubic_minimum(low_, *high_);
  if (!std::isfinite(guess)) return low_.step + (low_.step == 0 ? 0.1 : 0.3) * width;
  // After a steep rise the parabola, which ignores the far slope, lands nearer.
  const double parabola =
      low_.step - 0.5 * low_.slope * width * width / (high_->value - low_.value - low_.slope * width);
  const double blend = high_->value > low_.value && parabola < guess ? (guess + parabola) / 2 : guess;
  return std::clamp(blend, low_.step + (low_.step == 0 ? 0.01 : 0.1) * width, low_.step + 0.9 * width);
}

}  // namespace admb
