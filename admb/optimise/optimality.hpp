#pragma once

#include "admb/optimise/descent.hpp"

/// A small gradient does not show a minimum. It is as small at a saddle or a maximum, on a bound, where the map to
/// internal values has no slope, and all along a parameter whose units are large. So a fit is also tested by its
/// curvature. The measure is the decrease that a Newton step promises, g' H^-1 g / 2, which does not depend on units:
/// it is half the square of the distance to the minimum in standard errors.
namespace admb {

/// The decrease that is not worth going on for: 1e-6 at the usual limit on the gradient, and more at a looser one.
[[nodiscard]] double negligible_decrease(double gradient_limit, double objective);

/// A fit that cannot go on still counts as converged if it forgoes no more than this many negligible decreases, which
/// is 2% of a standard error.
constexpr double negligible_decreases_forgiven = 200;

struct MinimumTest {
  /// Nothing if the point passed.
  std::optional<Descent::Restart> way_down;
  /// By a Newton step; infinite if the objective curves down, and 0 if nothing is known.
  double expected_decrease = 0;
  /// Whether way_down only goes closer to the same minimum, so that the Hessian there can be judged.
  bool is_refinement = false;
  /// At the point that was tested, if the test used it.
  std::optional<CheckedHessian> hessian;
};

/// Tests descent.best(). It uses the Hessian if that is wanted anyway or is cheap. Otherwise the latest steps clear
/// most fits at no cost, and a few evaluations measure the curvature in each parameter for the rest; those miss a
/// saddle at which parameters have moved alike.
[[nodiscard]] MinimumTest test_minimum(Descent& descent, const FitOptions& options, const Vector& start);

}  // namespace admb
