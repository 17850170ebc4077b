#include "admb/optimise/minimise.hpp"

#include "admb/base/interruption.hpp"
#include "admb/objective/directions.hpp"
#include "admb/optimise/descent.hpp"
#include "admb/optimise/fletcher.hpp"
#include "admb/optimise/optimality.hpp"

namespace admb {
namespace {

using Ending = Fit::Ending;

Fit result_of(const Descent& descent) { return {descent.best(), descent.ending(), 0, 0}; }

/// Makes a second run, and returns whether it got far enough for its end to take the place of `fit`. One that did not
/// converge must have gained much more than one that did, or every plateau would end in a warning.
bool follow(Descent& descent, Descent::Restart restart, double negligible, Fit& fit) {
  const bool starts_lower = restart.from.f < fit.point.f;  // It has left a saddle or a bound.
  descent.run(std::move(restart));
  double least_decrease = negligible_decreases_forgiven * negligible;
  if (descent.ending() == Ending::converged)
    least_decrease = starts_lower || fit.ending != Ending::converged ? -negligible : negligible;
  if (!(fit.point.f - descent.best().f > least_decrease)) return false;
  fit = result_of(descent);
  return true;
}

/// At a corner the gradient need not point down, and a Hessian shows nothing of it. Plain BFGS learns its way along
/// corners as long as it does not land on one (Lewis and Overton 2013), so it starts from close by.
bool step_off_corner(Descent& descent, double negligible, Fit& fit) {
  constexpr double distance = 1e-5;
  const Vector& x = fit.point.x;
  Point near = descent.probe(x + distance * natural_scales(x, {}).cwiseProduct(random_direction(x.size(), 1)));
  return near.is_finite() &&
         follow(descent, {.from = std::move(near), .units = Vector::Ones(x.size()), .avoids_hessians = true},
                negligible, fit);
}

/// Goes on from `fit` for as long as the test of a minimum shows a way down that leads anywhere.
void go_on_to_minimum(Descent& descent, const FitOptions& options, const Vector& start, Fit& fit) {
  constexpr int most_rounds = 20;
  bool has_met_corner = false;
  for (int round = 0; round < most_rounds; ++round) {
    if (fit.ending == Ending::out_of_evaluations || Interruption::has_come() || descent.was_misled()) return;
    MinimumTest test = test_minimum(descent, options, start);
    fit.hessian = std::move(test.hessian);
    if (!test.way_down) return;
    if (test.is_refinement) {
      descent.run(std::move(*test.way_down));
      fit = result_of(descent);
      continue;
    }
    const double negligible = negligible_decrease(options.gradient_limit, fit.point.f);
    if (follow(descent, std::move(*test.way_down), negligible, fit)) continue;

    if (test.expected_decrease <= negligible_decreases_forgiven * negligible || descent.was_misled()) return;
    if (!descent.has_evaluations_left()) {
      if (fit.ending == Ending::converged) fit.ending = Ending::out_of_evaluations;
      return;
    }
    if (fit.ending != Ending::stuck || std::exchange(has_met_corner, true) ||
        !step_off_corner(descent, negligible, fit))
      return;
  }
  fit.ending = Ending::stuck;
}

}  // namespace

Fit minimise(Replay& replay, const Vector& start, const FitOptions& options) {
  if (options.method == FitMethod::admb) {
    replay.start_phase();
    return minimise_as_admb(replay.objective(), start, options);
  }
  // A device that gives wrong results is given up, and the fit starts again from the last point that can be trusted.
  for (Vector from = start;;) {
    replay.start_phase();
    Descent descent(replay, options, from);
    descent.run();
    Fit fit = result_of(descent);
    if (options.is_last) go_on_to_minimum(descent, options, from, fit);
    if (!descent.was_misled()) descent.check_result(fit.point);
    if (!descent.was_misled()) {
      fit.iterations = descent.method().iterations();
      fit.evaluations = descent.evaluations();
      return fit;
    }
    from = descent.trusted();
  }
}

}  // namespace admb
