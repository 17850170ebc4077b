#include "admb/optimise/profile_curve.hpp"

#include <algorithm>
#include <cmath>

#include "admb/base/normal_quantile.hpp"

namespace admb {
namespace {

constexpr int cells_a_step = 256;
constexpr int most_fits = 150;  // On each side, besides the steps that were asked for.

using End = ProfileCurve::End;
using Sample = ProfileCurve::Sample;

/// Hermite's cubic, a share t of the way from a to b.
double between(const ProfilePoint& a, const ProfilePoint& b, double t) {
  const double rise = b.objective - a.objective, width = b.value - a.value;
  return a.objective + t * rise + t * (1 - t) * ((1 - t) * (width * a.slope - rise) - t * (width * b.slope - rise));
}

Sample mixed(const Sample& a, const Sample& b, double t) {
  return {std::lerp(a.value, b.value, t), std::lerp(a.rise, b.rise, t), std::lerp(a.density, b.density, t),
          std::lerp(a.below, b.below, t)};
}

/// Adds the points on the side that the sign of `first_step` gives.
End step_out(const ProfileFitter& fit, const ProfilePoint& estimate, double first_step, int least_steps,
             std::vector<ProfilePoint>& points) {
  constexpr double stiffness = 100;  // Of the spring, in units of the objective over the square of a step.
  // A step is taken again, shorter, if it is rougher or rises more than this; and the next is doubled below this.
  constexpr double most_roughness = 0.008, most_rise = 3;
  constexpr double slight_roughness = 0.001, slight_rise = 1;
  constexpr double shortest_step = 1e-5, longest_step = 1e6;  // In first steps.
  constexpr double negligible_tail = 1e-5;                    // Of the probability so far.
  constexpr double negligible_height = 25;                    // The density there is 1e-11 of its peak.
  ProfilePoint last = estimate;
  double step = first_step, mass = 0;
  for (int fits = 0; fits - most_fits < least_steps; ++fits) {
    // So stiff a spring holds the quantity close to its place, once the target allows for the profile's own pull.
    const double weight = stiffness / (step * step);
    const double target = last.value + step + last.slope / weight;
    const auto found = fit({target, weight, last.value, last.value + step});
    const ProfilePoint next = found ? ProfilePoint{(*found)[0], (*found)[1], weight * (target - (*found)[0])} : last;
    const double width = next.value - last.value, rise = next.objective - last.objective;
    // This is the cubic's own third-order term, so the error between the points is smaller still.
    const double roughness = std::fabs(rise - width * (last.slope + next.slope) / 2);
    const double height = last.objective - estimate.objective;
    if (!(width / step > 0.5 && roughness < most_roughness * (1 + std::max(height, 0.0)) && rise < most_rise)) {
      step /= 4;
      if (std::fabs(step) < shortest_step * std::fabs(first_step)) return End::edge;
      continue;
    }
    last = next;
    points.push_back(last);
    const double density = std::exp(-height - rise);
    mass += density * std::fabs(width);
    const bool is_as_far_as_asked = (last.value - estimate.value) / first_step > least_steps - 0.5;
    const bool has_no_tail = rise > 0 && density * std::fabs(width) / rise < negligible_tail * mass;
    if (has_no_tail && (is_as_far_as_asked || height > negligible_height)) return End::negligible;
    if (roughness < slight_roughness && rise < slight_rise && (is_as_far_as_asked || step / first_step < 1)) step *= 2;
    if (step / first_step > longest_step) break;
  }
  return End::open;
}

}  // namespace

ProfileCurve ProfileCurve::trace(const ProfileFitter& fit, const ProfilePoint& estimate, double step, int least_steps) {
  std::vector<ProfilePoint> points{estimate};
  const End below = step_out(fit, estimate, -step, least_steps, points);
  std::ranges::reverse(points);
  const End above = step_out(fit, estimate, step, least_steps, points);
  return {std::move(points), {below, above}};
}

ProfileCurve ProfileCurve::normal(double mean, double deviation) {
  std::vector<ProfilePoint> points;
  for (int i = -10; i <= 10; ++i) points.push_back({mean + i * deviation / 2, i * i / 8.0, i / (2 * deviation)});
  return {std::move(points), {End::negligible, End::negligible}};
}

/// A spring as stiff as the profile moves the quantity half of the way to its target.
double ProfileCurve::deviation_at(const ProfileFitter& fit, double estimate) {
  double guess = 0.01 * std::max(std::fabs(estimate), 0.01);
  for (int tries = 0; tries < 20; ++tries) {
    double share = 0;
    for (const double step : {-guess, guess}) {
      const auto found = fit({estimate + step, 1 / (step * step), estimate, estimate});
      if (found) share = std::max(share, ((*found)[0] - estimate) / step);
    }
    share = std::clamp(share, 0.001, 0.999);
    guess *= std::sqrt(share / (1 - share));
    if (share > 0.1 && share < 0.9) return guess;
  }
  return 0;
}

ProfileCurve::ProfileCurve(std::vector<ProfilePoint> points, std::array<End, 2> ends)
    : points_(std::move(points)), ends_(ends), grid_{{points_[0].value, points_[0].objective, 0, 0}} {
  for (std::size_t i = 1; i < points_.size(); ++i) {
    for (int cell = 1; cell <= cells_a_step; ++cell) {
      const double t = static_cast<double>(cell) / cells_a_step;
      grid_.push_back({std::lerp(points_[i - 1].value, points_[i].value, t), between(points_[i - 1], points_[i], t)});
    }
  }
  least_ = std::ranges::min(grid_, {}, &Sample::rise).rise;
  const Sample* before = grid_.data();
  for (Sample& each : grid_) {
    each.rise -= least_;
    each.density = std::exp(-each.rise);
    each.below = before->below + (each.value - before->value) * (each.density + before->density) / 2;
    before = &each;
  }
  const double total = grid_.back().below;
  for (Sample& each : grid_) {
    each.density /= total;
    each.below /= total;
  }
}

std::vector<Sample> ProfileCurve::samples() const {
  const Interval likely = likelihood_ratio(0.9);
  std::vector<Sample> chosen{grid_[0]};
  for (std::size_t i = cells_a_step / 8; i < grid_.size(); i += cells_a_step / 8) {
    const bool is_apart = grid_[i].value - chosen.back().value > (likely.high - likely.low) / 30 ||
                          std::fabs(grid_[i].rise - chosen.back().rise) > 0.25;
    if (is_apart || i + 1 == grid_.size()) chosen.push_back(grid_[i]);
  }
  return chosen;
}

double ProfileCurve::quantile(double probability) const {
  const auto above = std::ranges::lower_bound(grid_, probability, {}, &Sample::below);
  return mixed(above[-1], *above, (probability - above[-1].below) / (above->below - above[-1].below)).value;
}

std::array<Sample, 2> ProfileCurve::within(double rise) const {
  const auto crossing = [&](const auto& first, const auto& end) {
    const auto inside = std::find_if(first, end, [&](const Sample& each) { return each.rise <= rise; });
    return inside == first ? *first
                           : mixed(*inside, inside[-1], (rise - inside->rise) / (inside[-1].rise - inside->rise));
  };
  return {crossing(grid_.begin(), grid_.end()), crossing(grid_.rbegin(), grid_.rend())};
}

ProfileCurve::Interval ProfileCurve::minimum_width(double level) const {
  double too_low = 0, enough = std::ranges::max(grid_, {}, &Sample::rise).rise;
  for (int halvings = 0; halvings < 50; ++halvings) {
    const double rise = (too_low + enough) / 2;
    const auto [low, high] = within(rise);
    if (high.below - low.below < level) {
      too_low = rise;
    } else {
      enough = rise;
    }
  }
  const auto [low, high] = within(enough);
  return {low.value, high.value};
}

ProfileCurve::Interval ProfileCurve::likelihood_ratio(double level) const {
  const auto [low, high] = within(std::pow(normal_quantile((1 - level) / 2), 2) / 2);
  return {low.value, high.value};
}

}  // namespace admb
