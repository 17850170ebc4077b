#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

namespace admb {

/// The least objective with a quantity held at `value`, and its slope in that value.
struct ProfilePoint {
  double value, objective, slope;
};

/// Minimises the objective plus weight/2 (quantity - target)², starting from the fit that gave `near` and on towards
/// `expected`. Returns the quantity and the plain objective there, or nothing if they cannot be evaluated. Any such
/// minimum lies exactly on the profile, so the quantity need not reach its target.
struct PenalisedFit {
  double target, weight;
  double near, expected;
};
using ProfileFitter = std::function<std::optional<std::array<double, 2>>(const PenalisedFit&)>;

/// A likelihood profile: cubics between points, and the density that exp(-objective) makes once it is normalised.
class ProfileCurve {
 public:
  /// Why it goes no further on one side.
  enum class End {
    negligible,  ///< What lies beyond has no weight.
    edge,        ///< The quantity can go no further, as at a bound.
    open         ///< The likelihood does not fall off.
  };
  struct Interval {
    double low, high;
  };

  /// Steps out both ways from the estimate, by `step` for `least_steps` where the curve allows, and then as it needs.
  [[nodiscard]] static ProfileCurve trace(const ProfileFitter& fit, const ProfilePoint& estimate, double step,
                                          int least_steps);
  /// The one that a normal likelihood has.
  [[nodiscard]] static ProfileCurve normal(double mean, double deviation);
  /// The standard error that the profile's curvature at the estimate implies; 0 if the quantity cannot move.
  [[nodiscard]] static double deviation_at(const ProfileFitter& fit, double estimate);

  /// In rising order of value.
  [[nodiscard]] const std::vector<ProfilePoint>& points() const { return points_; }
  /// Below, and above.
  [[nodiscard]] const std::array<End, 2>& ends() const { return ends_; }
  [[nodiscard]] double least_objective() const { return least_; }

  struct Sample {
    double value, rise, density, below;  ///< `rise` is over the least objective, and `below` a probability.
  };
  /// Enough along the curve for a table or a plot.
  [[nodiscard]] std::vector<Sample> samples() const;

  /// The value with this probability below it.
  [[nodiscard]] double quantile(double probability) const;
  /// The shortest interval that holds this probability.
  [[nodiscard]] Interval minimum_width(double level) const;
  /// The values that a likelihood-ratio test at this level does not reject. It stops at the curve's ends.
  [[nodiscard]] Interval likelihood_ratio(double level) const;

 private:
  ProfileCurve(std::vector<ProfilePoint> points, std::array<End, 2> ends);

  /// The outermost places where the curve has risen so far.
  [[nodiscard]] std::array<Sample, 2> within(double rise) const;

  std::vector<ProfilePoint> points_;
  std::array<End, 2> ends_;
  std::vector<Sample> grid_;
  double least_;
};

}  // namespace admb
