#pragma once

#include "admb/review/tracking.hpp"

/// Likelihood profiles on a grid, with the parts of the objective at each point.
namespace admb {

/// One element to profile, as it is asked for before the fit.
struct GridRequest {
  static constexpr std::size_t most_points = 10000;  ///< In all the profiles of a run.

  std::string name;            ///< As R writes it.
  std::vector<double> values;  ///< In rising order. If empty, they go three standard errors each way.
};

/// One for each element of selectors whose settings are FROM:TO:STEP. Throws if one cannot be profiled on its grid.
[[nodiscard]] std::vector<GridRequest> grid_requests(const std::vector<Selector>& selectors);

/// A few neighbouring points on one side of the estimate, each of which is fitted from the one before.
struct ProfileSegment {
  std::string name;
  std::vector<double> values;  ///< Going away from the estimate.
  double scale = 1;            ///< A change in the quantity that matters.
  // These two speed up the profile of a parameter, and may be empty.
  Matrix hessian;    ///< At the estimate.
  Vector direction;  ///< How the other internal values move with its own there.

  template <class Archive>
  void store(Archive& archive) {
    archive(name, values, scale, hessian, direction);
  }
};

struct GridPoint {
  double value = NAN;
  double objective = NAN;  ///< NaN if no fit reached the value.
  double steepest = NAN;
  bool has_converged = false;
  /// The tracked values; or else the terms of the objective, as line_12 and so on, and as laplace what integrating the
  /// random effects out adds to those.
  std::vector<Quantity> parts;

  template <class Archive>
  void store(Archive& archive) {
    archive(value, objective, steepest, has_converged, parts);
  }
};

struct GridProfile {
  std::string name;
  double estimate = NAN;
  std::vector<ProfileSegment> segments;
  std::vector<GridPoint> points;  ///< In rising order, once the segments have been followed.
};

/// Lays out the segments, which depend on nothing but the grid and the estimate. The model must
/// be as track_estimate() needs it. Nothing, with a warning, if a grid is to come from a standard error that is
/// unknown.
[[nodiscard]] std::optional<GridProfile> plan_profile(Problem& problem, const Findings& found,
                                                      const GridRequest& request);

/// Calls keep(point) for each of its values in turn. With no tracker, the parts are the terms of the objective.
void follow_segment(Problem& problem, const Estimate& estimate, const ProfileSegment& segment, const Tracker* tracker,
                    const std::function<void(GridPoint)>& keep);

}  // namespace admb
