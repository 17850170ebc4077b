#include "admb/cli/session/evaluator.hpp"

#include <fmt/format.h>

#include "admb/analysis/quantities.hpp"
#include "admb/hessian/covariance.hpp"
#include "admb/model/procedure.hpp"
#include "admb/objective/hessian.hpp"
#include "admb/review/tidy_table.hpp"

namespace admb {
namespace {

Objective& objective_of_last_phase(Problem& problem) {
  problem.rewind();
  problem.start_phase(1);
  while (function_minimizer::last_phase() == 0) {
    problem.objective().value(problem.active().start());  // Models set things up in their first run of a phase.
    problem.start_phase(initial_params::current_phase + 1);
  }
  problem.integrate_effects();
  return problem.objective();
}

double last_gradient_limit(const function_minimizer& model) {
  const dvector& limits = function_minimizer::convergence_criteria;
  return !limits ? model.crit : limits.begin()[std::min<int>(initial_params::current_phase, limits.size()) - 1];
}

}  // namespace

Evaluator::Evaluator(Problem& problem)
    : problem_(problem), replay_(objective_of_last_phase(problem), problem.options().replay, Replay::Cover::guarded) {}

double Evaluator::value(const Vector& x) {
  Point point = replay_.value(x);
  if (replay_.is_confirmation_due() && !replay_.confirm(point)) point = {x, problem_.objective().value(x)};
  note(point);
  return point.f;
}

Point Evaluator::gradient(const Vector& x) {
  constexpr int modes_between_confirmations = 32;
  Point point = replay_.evaluate(x);
  if (replay_.is_confirmation_due() && !replay_.confirm(point)) point = replay_.record(x);
  if (++gradients_ % modes_between_confirmations == 0) confirm_mode(point);
  note(point);
  return point;
}

void Evaluator::run_model_at(const Vector& x) {
  // This finds the mode and confirms it, or else says why there is none.
  if (problem_.integration() != nullptr) static_cast<void>(finite_point(x));
  const Problem::SdPhase in_phase;
  problem_.objective().value(x);
}

void Evaluator::confirm_mode(Point& point) {
  Integration* integration = problem_.integration();
  if (integration != nullptr && point.is_finite() && !integration->confirms(point))
    point = integration->evaluate(point.x);
}

void Evaluator::note(const Point& point) {
  if (std::exchange(explains_failure_, false) && !point.is_finite())
    warn(fmt::format("the first point that was tried is not finite\n{}", problem_.objective().explain(point).what()));
}

Point Evaluator::finite_point(const Vector& x) {
  Point point = problem_.objective().evaluate(x);
  confirm_mode(point);
  if (!point.is_finite()) throw problem_.objective().explain(point);
  return point;
}

Matrix Evaluator::hessian(const Vector& x) {
  if (x.size() == 0) return {};
  Matrix matrix = checked_hessian(replay_, finite_point(x)).matrix;
  symmetrise(matrix);
  return matrix;
}

Findings Evaluator::findings_at(const Vector& x) {
  const Point point = finite_point(x);
  problem_.objective().value(x);
  const double limit = last_gradient_limit(problem_.model());
  const Fit::Ending ending = point.steepest() <= limit ? Fit::Ending::converged : Fit::Ending::stuck;
  Findings found;
  found.estimate.phases.push_back({initial_params::current_phase, {point, ending, 0, 1}, declared_objective(), limit});
  found.estimate.parameters = parameter_quantities(problem_.active(), point.gradient);
  found.estimate.derived = reported_quantities();
  if (x.size() > 0) found.uncertainty = standard_errors(problem_, found.estimate);
  initial_params::sd_phase = 0;
  found.effects = effect_quantities(found);
  return found;
}

}  // namespace admb
