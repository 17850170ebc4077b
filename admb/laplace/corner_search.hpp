#pragma once

#include <functional>

#include "admb/laplace/corners.hpp"
#include "admb/laplace/inner_newton.hpp"

namespace admb {

/// A point of the search for the effects u at the parameters x, with the corners that it lies on.
struct InnerMode {
  Vector x, u;
  Corners corners;
};

/// What the search asks of a model at given effects. Both run the model's own code.
struct PiecewiseModel {
  /// The joint objective, with its gradient in the parameters and then the effects.
  std::function<Point(const Vector& u)> evaluate;
  /// The model's problem on that side of every corner, computed in all its stages; null if it is not finite.
  std::function<InnerProblem*(const Vector& u)> problem_at;
};

/// Each corner costs several runs of the model in each step, and a step finds at most one.
constexpr Eigen::Index most_corners = 300;

/// Finds a mode that may lie on corners of the objective, where Newton's method would step to and fro for ever.
///
/// It is an active-set method. Where the slope along a Newton step jumps from falling to rising, bisection finds the
/// corner, and later steps keep to it. The mode lies on the corner if some blend of the gradients on its two sides is
/// zero; otherwise the corner is let go. Only gradients are asked for, so any branch may make a corner, even one on a
/// value() that no recording shows.
///
/// It starts from `mode`, which may be that of other parameters, and moves it. After convergence the problem and its
/// factor are those of the mode. That stands a rounding error away from each corner, on the side where the first effect
/// in the corner is lower, so that the Hessian does not depend on how the search came there.
[[nodiscard]] InnerFit find_mode_on_corners(const PiecewiseModel& model, const Bounds& bounds, const Vector& x,
                                            InnerMode& mode);

}  // namespace admb
