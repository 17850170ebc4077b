#include "admb/laplace/mode_finder.hpp"

#include <fmt/format.h>

#include <bit>

#include "admb/graph/fingerprint.hpp"
#include "admb/tape/effects.hpp"

namespace admb {
namespace {

using Ending = InnerFit::Ending;

constexpr int most_steps = 200;

Vector joined(const Vector& x, const Vector& u) { return (Vector(x.size() + u.size()) << x, u).finished(); }

/// Whether x is nearer to a than to b. Each parameter has an equal say, whatever its units.
bool is_nearer(const Vector& x, const Vector& a, const Vector& b) {
  const Eigen::ArrayXd to_a = (a - x).array().abs();
  const Eigen::ArrayXd to_b = (b - x).array().abs();
  return (to_a + to_b > 0).select((to_a - to_b) / (to_a + to_b), 0.0).sum() < 0;
}

}  // namespace

ModeFinder::ModeFinder(JointModel model, bool marks_calls, bool always_checks)
    : model_(std::move(model)),
      joint_([this, marks_calls = marks_calls || model_.call_weights.size() > 0](std::span<Cell> inputs) {
        call_ends_.clear();
        has_read_value = false;
        const Cell result = model_.record(inputs, marks_calls ? &call_ends_ : nullptr);
        always_checks_ = always_checks_ || (has_read_value && tape.is_recording());
        return result;
      }),
      always_checks_(always_checks),
      sets_sums_apart_(!marks_calls && model_.call_weights.size() == 0),
      last_{{}, model_.start} {}

double ModeFinder::value(const Vector& x, const Vector& u) { return joint_.value(joined(x, u)); }

Cell ModeFinder::record(const Vector& x, const Vector& u) {
  const EffectTracker tracker(x.size(), u.size());
  ++counts_.recordings;
  return joint_.record(joined(x, u));
}

Point ModeFinder::evaluate(const Vector& x, const Vector& u) {
  ++counts_.recordings;
  return joint_.evaluate(joined(x, u));
}

std::uint64_t ModeFinder::fingerprint() const {
  const LooseConstants::Marks marks(loose_);
  const Fingerprint fingerprint(tape, model_.parameters + model_.start.size(), joint_.output());
  if (fingerprint.has_adjoint_code) {
    throw Error("",
                "hand-written adjoint code gives only first derivatives, and random effects need three; write that "
                "function with dvariables");
  }
  return fingerprint.hash;
}

bool ModeFinder::is_current(const Vector& x, const Vector& u) {
  record(x, u);
  recorded_ = fingerprint();
  return problem_ && recorded_ == compiled_ && !loose_.have_changed();
}

RouteRequest ModeFinder::route_request() const {
  if (model_.call_weights.size() > 0) return {Route::derived_graph};
  RouteRequest request{.route = model_.route, .wants_blocks = !sets_sums_apart_};
  // Branches change most on the way to the first mode. A quadrature must keep to one route, or its result would jump.
  constexpr std::size_t usual_compilations = 8;
  if (counts_.compilations > usual_compilations && !request.wants_blocks)
    request.modes =
        std::min(request.modes, static_cast<double>(counts_.modes) / static_cast<double>(counts_.compilations));
  return request;
}

bool ModeFinder::compile() {
  if (!std::isfinite(joint_.output().value)) return false;
  if (problem_ && recorded_ == compiled_) {
    loose_.take_values();
    return true;
  }
  problem_.reset();
  if (always_checks_) {
    const Index loose_before = loose_.count();
    loose_.compare(model_.parameters + model_.start.size());
    loose_.take_values();
    if (loose_before + loose_.count() > 0) recorded_ = fingerprint();
  }
  try {
    const LooseConstants::Marks marks(loose_);
    problem_ = std::make_unique<InnerProblem>(
        model_.parameters, model_.start.size(), joint_.output(), call_ends_,
        InnerProblem::Options{takes_shortcuts_, sets_sums_apart_, route_request(), loose_.count()});
  } catch (const std::length_error&) {
    throw Error(
        "",
        fmt::format("the {} random effects are too densely linked: their Hessian would have over 100,000,000 "
                    "entries, or its factor over 1,000,000,000\n"
                    "hint: a running sum of many effects links them all inside a nonlinear term, as do many long sums",
                    model_.start.size()));
  }
  problem_->program = loose_.supplied_to(std::move(problem_->program));
  compiled_ = recorded_;
  ++counts_.compilations;
  return true;
}

void ModeFinder::note_failure(const InnerFit& fit, const Vector& u) {
  failure_ = fit;
  failed_at_ = u;
}

bool ModeFinder::record_and_compile(const Vector& x, Progress& progress) {
  const bool is_finite = is_current(x, progress.u) ? std::isfinite(joint_.output().value) : compile();
  if (!is_finite) note_failure({Ending::not_finite, 0, 0}, progress.u);
  progress.is_recorded_here = true;
  progress.value = joint_.output().value;
  return is_finite;
}

bool ModeFinder::gives_up_shortcuts() {
  if (!takes_shortcuts_ || problem_->program->outputs(InnerProblem::whole)[InnerProblem::broken_shortcuts] == 0)
    return false;
  takes_shortcuts_ = false;
  problem_.reset();
  return true;
}

bool ModeFinder::find(const Vector& x) {
  const InnerMode near = kept_.x.size() > 0 && is_nearer(x, kept_.x, last_.x) ? kept_ : last_;
  ++counts_.modes;
  if (near.corners.size() > 0 && search_on_corners(x, near)) return true;
  if (search(x, near.u)) return true;
  return failure_.ending != Ending::too_many_corners && near.u != model_.start && search(x, model_.start);
}

/// Each round runs Newton's method on the problem, which has the branches of one recording. If the model takes the
/// same ones where that ends, its verdict stands. If not, the next round has the model's new branches.
bool ModeFinder::search(const Vector& x, const Vector& start) {
  constexpr int most_rounds = 100;
  constexpr int rounds_before_corners = 6;  // Branches that are still changing then are likely to go to and fro.
  Progress progress{start, false, NAN, most_steps};
  if (!problem_ && !record_and_compile(x, progress)) return false;
  for (int round = 1; round <= most_rounds; ++round) {
    Vector end = progress.u;
    problem_->program->set_parameters(x);
    const std::size_t factorisations_before = problem_->factor->factorisations();
    const InnerFit fit = find_mode(*problem_, model_.bounds, end, progress.step_limit);
    counts_.factorisations += problem_->factor->factorisations() - factorisations_before;
    counts_.steps += fit.steps;
    problem_->program->compute(InnerProblem::whole);
    if (gives_up_shortcuts()) return search(x, progress.u);

    if (!holds_at(x, end, fit, progress.is_recorded_here && fit.steps == 0)) {
      if (!recompile(x, std::move(end), fit, progress)) return false;
      note_failure({Ending::out_of_steps, 0, fit.culprit}, progress.u);
    } else if (fit.ending == Ending::converged) {
      last_ = {x, std::move(end), {}};
      return true;
    } else {
      note_failure(fit, end);
      const bool was_cut_short = fit.ending == Ending::out_of_steps && progress.step_limit < most_steps;
      const bool is_stuck = fit.ending == Ending::out_of_steps || fit.ending == Ending::no_descent;
      if (!was_cut_short) return is_stuck && problem_->may_have_corners && search_on_corners(x, {x, end, {}});
      progress = {std::move(end), true, joint_.output().value, progress.step_limit};
    }

    if (round == rounds_before_corners) {
      if (search_on_corners(x, {x, progress.u, {}})) return true;
      if (failure_.ending == Ending::too_many_corners || !record_and_compile(x, progress)) return false;
    }
  }
  return false;
}

bool ModeFinder::holds_at(const Vector& x, const Vector& end, const InnerFit& fit, bool is_known) {
  if (is_known) return true;
  const bool guards_hold = problem_->program->outputs(InnerProblem::whole)[InnerProblem::guards] == 0;
  const bool seems_to_hold = fit.ending == Ending::converged && guards_hold;
  const bool check_is_due = always_checks_ || std::has_single_bit(counts_.modes);
  if ((seems_to_hold && !check_is_due) || is_current(x, end)) return true;
  if (seems_to_hold) always_checks_ = true;  // The model has a branch that no guard watches.
  return false;
}

bool ModeFinder::recompile(const Vector& x, Vector end, const InnerFit& fit, Progress& progress) {
  constexpr double relative_noise = 1e-9;
  const double reached = joint_.output().value;
  const bool has_gained = progress.is_recorded_here
                              ? reached <= progress.value + relative_noise * (1 + std::fabs(reached))
                              : fit.ending == Ending::converged;
  if (has_gained && std::isfinite(reached)) {
    progress = {std::move(end), true, reached, progress.step_limit};
    return compile();
  }
  if (progress.is_recorded_here) {
    // The model's own branches misjudged the way, so from now on the model is asked after every step.
    progress.u = lower_between(x, progress.u, progress.value, end);
    progress.step_limit = 1;
  }
  return record_and_compile(x, progress);
}

/// Halves a step that the recording misjudged. If nothing is lower, as when a value() hides a slope, the step stands.
Vector ModeFinder::lower_between(const Vector& x, const Vector& from, double value_there, const Vector& to) {
  constexpr double least_share = 1e-9;
  for (double share = 0.5; share > least_share; share /= 2) {
    if (Vector u = from + share * (to - from); value(x, u) < value_there) return u;
  }
  return to;
}

InnerProblem* ModeFinder::problem_at(const Vector& x, const Vector& u) {
  if (!is_current(x, u) && !compile()) return nullptr;
  problem_->program->set_parameters(x);
  problem_->program->set_effects(u);
  for (std::size_t stage = 0; stage <= InnerProblem::whole; ++stage) problem_->program->compute(stage);
  return gives_up_shortcuts() ? problem_at(x, u) : problem_.get();
}

bool ModeFinder::search_on_corners(const Vector& x, InnerMode start) {
  const auto with_gradient = [&](const Vector& u) { return evaluate(x, u); };
  const PiecewiseModel model{with_gradient, [&](const Vector& u) { return problem_at(x, u); }};
  const InnerFit fit = find_mode_on_corners(model, model_.bounds, x, start);
  counts_.steps += fit.steps;
  if (fit.ending == Ending::too_many_corners) note_failure(fit, start.u);
  if (fit.ending == Ending::converged) last_ = std::move(start);
  return fit.ending == Ending::converged;
}

Error ModeFinder::explain(const Vector& x) {
  if (failure_.ending == Ending::not_finite) {
    if (const Point point = joint_.evaluate(joined(x, failed_at_)); !point.is_finite()) return joint_.explain(point);
  }
  if (failure_.ending == Ending::too_many_corners) {
    return {"", fmt::format("the mode of the random effects lies on more than {} corners of the objective\n"
                            "hint: round off fabs, max, min or the branch that takes the effects, as sqrt(x*x + 1e-4) "
                            "rounds off fabs(x)",
                            most_corners)};
  }
  const std::string name = model_.name(failure_.culprit);
  const double at = failed_at_[failure_.culprit];
  const char* start = "the random effects have no mode at these parameters";
  if (failure_.ending == Ending::not_finite)
    return {"", fmt::format("{}: the objective's curvature in {} is not finite at {:g}", start, name, at)};
  if (failure_.ending == Ending::no_minimum) {
    return {"", fmt::format("{0}: the objective is flat, or curves down, in {1}\n"
                            "hint: is {1} used, and does it have a density of its own?",
                            start, name)};
  }
  return {"", fmt::format(
                  "{0}: {1} had reached {2:g} and was still moving\n"
                  "hint: does {1} have a density of its own, with the right sign, and is the objective smooth in it?",
                  start, name, at)};
}

}  // namespace admb
