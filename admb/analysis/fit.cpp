#include "admb/analysis/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "admb/analysis/derivatives.hpp"
#include "admb/analysis/effects/penalised_start.hpp"
#include "admb/analysis/quantities.hpp"
#include "admb/base/interruption.hpp"
#include "admb/base/work_memory.hpp"
#include "admb/hessian/covariance.hpp"
#include "admb/model/procedure.hpp"
#include "admb/objective/hessian.hpp"
#include "admb/optimise/simplex.hpp"
#include "admb/sampling/random_stream.hpp"

namespace admb {
namespace {

/// The current phase's entry in the request's list, or else in the template's.
double for_this_phase(const std::vector<double>& requested, const dvector& from_template, double otherwise) {
  const std::span<const double> list =
      requested.empty() ? std::span<const double>(from_template.begin(), from_template.size()) : requested;
  return list.empty() ? otherwise : list[std::min<std::size_t>(initial_params::current_phase, list.size()) - 1];
}

void begin_phase(Problem& problem, const FitRequest& request, int phase) {
  problem.start_phase(phase);
  if (problem.active().size() == 0 && roles().are_the_templates()) {
    throw Error("", fmt::format("no parameter is estimated in phase {0}; give at least one init_ object a phase from 1 "
                                "to {0}",
                                phase));
  }
  function_minimizer& model = problem.model();
  const double most =
      for_this_phase(request.most_evaluations, function_minimizer::maximum_function_evaluations, model.maxfn);
  model.maxfn = static_cast<int>(std::min<double>(most, INT_MAX));
  model.crit = for_this_phase(request.gradient_limits, function_minimizer::convergence_criteria, model.crit);
}

/// Shows the model how a phase went, and evaluates it at the result.
void settle_at(Problem& problem, const Fit& fit) {
  function_minimizer& model = problem.model();
  model.ifn = fit.evaluations;
  model.ihang = fit.ending == Fit::Ending::stuck ? 1 : 0;
  model.iexit = fit.ending == Fit::Ending::converged ? 1 : 3 - model.ihang;
  objective_function_value::gmax = fit.point.steepest();
  if (problem.replay().is_of_vectors() && problem.objective().last_ran_at(fit.point.x))
    return Objective::forget_recording();
  if (!std::isfinite(problem.objective().value(fit.point.x))) throw problem.objective().explain(fit.point);
  roles().require_given_values();
}

void warn_of_no_convergence(const PhaseResult& phase, const ActiveSet& active) {
  const bool is_stuck = phase.fit.ending == Fit::Ending::stuck;
  const std::string evidence =
      phase.steepest() <= phase.gradient_limit
          ? "Its gradient is within the limit, but its curvature shows that the objective can still fall"
          : fmt::format("The largest gradient component is {:.3g}, for {}, and the limit is {:g}", phase.steepest(),
                        active.elements()[steepest_index(phase.fit.point)].name, phase.gradient_limit);
  const bool has_other_way = is_stuck && phase.method == FitMethod::standard;
  warn(fmt::format("the fit did not converge: {}. {}{}",
                   is_stuck ? "no lower point could be found" : "it used up its evaluations (see -maxfn)", evidence,
                   has_other_way ? "\nhint: -minimiser admb takes another path, and -best_of 8 tries several" : ""));
}

void warn_of_doubts(const PhaseResult& phase, const ActiveSet& active, const std::vector<Quantity>& parameters) {
  if (!phase.has_converged()) warn_of_no_convergence(phase, active);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Quantity& each = parameters[i];
    if (!each.is_near_bound()) continue;
    const bool is_low = each.value - each.low < each.high - each.value;
    warn(fmt::format("{} = {:g} is within {}% of its {} bound, {:g}", active.elements()[i].name, each.value,
                     each.share_from_bound() < 0.001 ? "0.1" : "1", is_low ? "lower" : "upper",
                     is_low ? each.low : each.high));
  }
}

using Path = std::vector<PhaseResult::Step>;
/// Finds the current phase's result, and notes the steps to it. Nothing if the phase is only to be passed through.
using PhaseSearch = std::function<std::optional<Fit>(Path& path)>;

Estimate run_phases(Problem& problem, const FitRequest& request, const PhaseSearch& search) {
  const Interruption interruption;
  problem.rewind();
  Estimate estimate;
  // A model may add phases as it goes, with set_phase_start().
  for (int phase = std::min(request.first_phase, Problem::last_phase());; phase = initial_params::current_phase + 1) {
    begin_phase(problem, request, phase);
    Path path;
    const bool is_emptied_by_roles = problem.active().size() == 0 && function_minimizer::last_phase() == 0;
    std::optional<Fit> found = is_emptied_by_roles ? std::nullopt : search(path);
    if (!found) {
      problem.objective().value(problem.active().start());
      continue;
    }
    settle_at(problem, *found);
    if (Interruption::has_come()) break;
    const PhaseResult& result =
        estimate.phases.emplace_back(PhaseResult{initial_params::current_phase, std::move(*found), declared_objective(),
                                                 problem.model().crit, std::move(path), request.method});
    if (function_minimizer::last_phase() != 0) {
      estimate.parameters =
          parameter_quantities(problem.active(), result.was_fitted() ? result.fit.point.gradient : Vector());
      estimate.derived = reported_quantities();
      if (result.was_fitted()) warn_of_doubts(result, problem.active(), estimate.parameters);
    }
    problem.observer().phase_ended(result);
    problem.write_report(result.fit.point.gradient);
    if (Interruption::has_come() || function_minimizer::last_phase() != 0) break;
  }
  estimate.was_interrupted = Interruption::has_come();
  return estimate;
}

Fit minimise_phase(Problem& problem, const FitRequest& request, DerivativeCheck& check, Path& path) {
  const function_minimizer& model = problem.model();
  const ActiveSet& active = problem.active();
  if (model.maxfn <= 0)
    return {{active.start(), NAN, Vector::Zero(active.size())}, Fit::Ending::out_of_evaluations, 0, 0};
  problem.integrate_effects();
  if (active.size() == 0) {
    Point only = problem.objective().evaluate(active.start());
    return {std::move(only), Fit::Ending::converged, 0, 1};
  }
  Observer& observer = problem.observer();
  observer.minimiser_started(active);

  FitOptions options;
  options.gradient_limit = model.crit;
  options.most_evaluations = request.uses_simplex ? 1 : model.maxfn;
  options.method = request.method;
  options.wants_hessian = request.wants_hessian && !roles().penalises_effects();
  options.memory = request.memory;
  options.name = problem.namer();
  // A penalised search only finds starting values, and may go where no derivative can be checked.
  options.check = request.check_interval && !roles().penalises_effects() ? &check : nullptr;
  options.check_interval = request.check_interval.value_or(0);
  options.is_last = function_minimizer::last_phase() != 0 && !roles().penalises_effects();
  bool owes_comparison = request.compare_after.has_value();
  const auto compare_derivatives = [&](const Point& at) {
    owes_comparison = false;
    observer.derivatives_compared(active, compare_each(problem.objective(), at));
    problem.objective().value(at.x);
  };
  options.watch = [&](const Point& at, int iterations, int evaluations) {
    observer.minimiser_stepped(at, iterations, evaluations);
    path.push_back({evaluations, at.f, at.steepest()});
    const bool compares =
        owes_comparison && evaluations >= *request.compare_after && request.method == FitMethod::standard;
    if (compares) compare_derivatives(at);
    return compares;
  };

  const Vector start =
      request.uses_simplex ? simplex_minimum(problem.objective(), active.start(), model.maxfn) : active.start();
  Fit found = minimise(problem.replay(), start, options);
  if (problem.integration() != nullptr && !problem.integration()->confirms(found.point))
    found = minimise(problem.replay(), found.point.x, options);
  if (owes_comparison) compare_derivatives(found.point);
  observer.minimiser_stopped(found);
  return found;
}

/// A phase of a PenalisedStart. The last one, and one that collapses, goes on with the effects integrated out.
Fit minimise_penalised_phase(Problem& problem, const FitRequest& request, DerivativeCheck& check, Path& path) {
  const Vector start = problem.active().start();
  Fit found = minimise_phase(problem, request, check, path);
  if (Interruption::has_come()) return found;
  const bool was_fitted = !std::isnan(found.point.f);
  const bool collapsed = was_fitted && has_collapsed(problem, start, found.point);
  if (!collapsed && function_minimizer::last_phase() == 0) return found;

  if (was_fitted) problem.objective().value(collapsed ? start : found.point.x);
  problem.stop_penalising();
  problem.observer().penalising_ended(collapsed);
  path.clear();
  return minimise_phase(problem, request, check, path);
}

/// The point along the Newton step, whole or shortened, at which the gradient is smaller; nothing if there is none.
std::optional<Point> newton_step(Replay& replay, const Point& at, int& evaluations) {
  CheckedHessian hessian = checked_hessian(replay, at);
  const Curvature curvature = invert_hessian(hessian.matrix, hessian.is_exact);
  if (!curvature.covariance || !curvature.flat.empty()) {
    warn("-hess_step stops, because the Hessian is not positive definite there");
    return std::nullopt;
  }
  const Vector step = *curvature.covariance * at.gradient;
  for (const double share : {1.0, 0.5, 0.25, 0.125}) {
    Point next = replay.objective().evaluate(at.x - share * step);
    ++evaluations;
    // Measured in standard errors, so that no parameter's units decide.
    const bool is_nearer = next.gradient.dot(*curvature.covariance * next.gradient) < at.gradient.dot(step);
    if (next.is_finite() && is_nearer && next.f <= at.f + 1e-9 * (1 + std::fabs(at.f))) return next;
  }
  return std::nullopt;
}

Fit polish_phase(Problem& problem, const PolishRequest& newton, Path& path) {
  const ActiveSet& active = problem.active();
  const std::optional<Vector> earlier =
      newton.earlier_estimates ? newton.earlier_estimates(active.size()) : std::nullopt;
  problem.integrate_effects();
  Objective& objective = problem.objective();
  Point at = objective.evaluate(active.start());
  // A model may overwrite the starting values that it was given, and the others may be stale, so the lower point
  // counts.
  if (earlier) {
    Point other = objective.evaluate(internal_values(*earlier));
    if (!at.is_finite() || other.f < at.f) at = std::move(other);
  }
  if (!at.is_finite()) throw objective.explain(at);

  int steps = 0;
  int evaluations = 1;
  for (;; ++steps) {
    problem.observer().newton_stepped(active, at, steps);
    path.push_back({evaluations, at.f, at.steepest()});
    if (steps == newton.most_steps || at.steepest() < newton.gradient_limit || Interruption::has_come()) break;
    std::optional<Point> next = newton_step(problem.replay(), at, evaluations);
    if (!next) break;
    at = std::move(*next);
  }
  return {at, at.steepest() <= problem.model().crit ? Fit::Ending::converged : Fit::Ending::stuck, steps, evaluations};
}

}  // namespace

Estimate fit(Problem& problem, const FitRequest& request) {
  const KeepingWorkMemory for_hessians;
  DerivativeCheck check([&](const Vector& x) { warn_of_drift(problem.objective(), x); });
  const PenalisedStart penalised_start;
  Estimate estimate = run_phases(problem, request, [&](Path& path) {
    return roles().penalises_effects() ? minimise_penalised_phase(problem, request, check, path)
                                       : minimise_phase(problem, request, check, path);
  });
  estimate.derivative_check = check.summary();
  estimate.derivative_mismatches = check.mismatches();
  estimate.is_unrepeatable = check.has_seen_drift();
  return estimate;
}

Estimate polish(Problem& problem, const FitRequest& request, const PolishRequest& newton) {
  return run_phases(problem, request, [&](Path& path) -> std::optional<Fit> {
    if (function_minimizer::last_phase() == 0) return std::nullopt;
    return polish_phase(problem, newton, path);
  });
}

Estimate retrace(Problem& problem, const FitRequest& request, const std::vector<PhaseResult>& phases) {
  const PenalisedStart penalised_start;
  return run_phases(problem, request, [&](Path& /*path*/) -> std::optional<Fit> {
    const auto phase = std::ranges::find(phases, initial_params::current_phase, &PhaseResult::number);
    if (phase == phases.end() && function_minimizer::last_phase() == 0) return std::nullopt;
    const bool was_penalised =
        function_minimizer::last_phase() == 0 && phase->fit.point.x.size() == problem.active().size();
    if (roles().penalises_effects() && !was_penalised) problem.stop_penalising();
    if (phase == phases.end() || phase->fit.point.x.size() != problem.active().size())
      throw Error("", "the fit that is to be retraced had other phases or parameters");
    if (phase->was_fitted()) problem.integrate_effects();
    return phase->fit;
  });
}

void jitter_starting_values(Problem& problem, double size, int seed) {
  constexpr double inside_bound = 0.001;  // Of the way across, for a value that starts on a bound.
  constexpr double most_logit_shift = 10;
  problem.rewind();
  RandomStream random(seed);
  for (const initial_params* parameter : initial_params::varsptr) {
    const double low = parameter->minb, high = parameter->maxb;
    const std::vector<Cell*> cells = parameter->cells();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const int phase = roles().phase_of({parameter, i});
      if (phase < 0 || phase > Problem::last_phase() || roles().follows_another({parameter, i})) continue;
      const double shift = size * random.normal();
      double& x = cells[i]->value;
      if (!parameter->is_bounded()) {
        x += shift * std::max(1.0, std::fabs(x));
      } else if (low < high) {
        const double share = x <= low ? inside_bound : x >= high ? 1 - inside_bound : (x - low) / (high - low);
        const double logit = std::log(share / (1 - share)) + std::clamp(2 * shift, -most_logit_shift, most_logit_shift);
        x = std::lerp(low, high, invlogit(logit));
      }
    }
  }
  problem.keep_as_start();
}

}  // namespace admb
