#include "admb/laplace/mode_finder.hpp"

#include <fmt/format.h>

#include <bit>

#include "admb/graph/fingerprint.hpp"
#include "admb/tape/effects.hpp"

namespace admb {
namespace {

using Ending = InnerFit::Ending;

constexpr int most_steps = 200, most_rounds = 100;

Vector joined(const Vector& x, const Vector& u) { return (Vector(x.size() + u.size()) << x, u).finished(); }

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
      last_{{}, model_.start} {}

double ModeFinder::value(const Vector& x, const Vector& u) { return joint_.value(joined(x, u)); }

Cell ModeFinder::record(const Vector& x, const Vector& u) {
  const EffectTracker tracker(x.size(), u.size());
  ++counts_.recordings;
  return joint_.record(joined(x, u));
}

bool ModeFinder::is_current(const Vector& x, const Vector& u) {
  const Fingerprint fingerprint(tape, x.size() + u.size(), record(x, u));
  if (fingerprint.has_adjoint_code) {
    throw Error("",
                "hand-written adjoint code gives only first derivatives, and random effects need three; write that "
                "function with dvariables");
  }
  recorded_ = fingerprint.hash;
  return problem_ && recorded_ == compiled_;
}

/// The last recording. Returns false if its objective is not finite.
bool ModeFinder::compile() {
  if (!std::isfinite(joint_.output().value)) return false;
  problem_.reset();
  try {
    problem_ = std::make_unique<InnerProblem>(model_.parameters, model_.start.size(), joint_.output(), call_ends_,
                                              takes_shortcuts_);
  } catch (const std::length_error&) {
    throw Error(
        "", fmt::format("the {} random effects are too densely linked: their Hessian has over 100,000,000 entries\n"
                        "hint: a mean, a norm or a running sum of many effects inside a nonlinear term links them all",
                        model_.start.size()));
  }
  compiled_ = recorded_;
  ++counts_.compilations;
  return true;
}

bool ModeFinder::compile_at(const Vector& x, const Vector& u) {
  failure_ = {Ending::not_finite, 0, 0};
  failed_at_ = u;
  return is_current(x, u) ? std::isfinite(joint_.output().value) : compile();
}

bool ModeFinder::find(const Vector& x) {
  const bool kept_is_nearer = kept_.x.size() > 0 && (kept_.x - x).norm() < (last_.x - x).norm();
  const Vector near = kept_is_nearer ? kept_.u : last_.u;
  ++counts_.modes;
  return search(x, near) || (near != model_.start && search(x, model_.start));
}

/// Halves a step that the recording misjudged. If nothing is lower, as when a value() hides a slope, the step stands.
Vector ModeFinder::lower_between(const Vector& x, const Vector& from, double value_there, const Vector& to) {
  for (double share = 0.5; share > 1e-9; share /= 2) {
    if (Vector u = from + share * (to - from); value(x, u) < value_there) return u;
  }
  return to;
}

bool ModeFinder::search(const Vector& x, Vector u) {
  bool is_own = !problem_;  // Whether the problem is known to be the model's at u.
  if (is_own && !compile_at(x, u)) return false;
  for (int round = 0, steps = most_steps; round < most_rounds; ++round) {
    const double value_at_start = joint_.output().value;
    Vector next = u;
    problem_->program->set_parameters(x);
    const InnerFit fit = find_mode(*problem_, model_.bounds, next, steps);
    counts_.steps += fit.steps;
    const Vector& whole = problem_->program->compute(InnerProblem::whole);
    const bool has_converged = fit.ending == Ending::converged;
    if (whole[InnerProblem::broken_shortcuts] != 0 && takes_shortcuts_) {
      takes_shortcuts_ = false;
      problem_.reset();
      return search(x, u);
    }

    const bool is_due = always_checks_ || whole[InnerProblem::guards] != 0 || std::has_single_bit(counts_.modes);
    if ((is_own && fit.steps == 0) || (has_converged && !is_due) || is_current(x, next)) {
      if (has_converged) return last_ = {x, std::move(next)}, true;
      failure_ = fit;
      failed_at_ = next;
      if (fit.ending != Ending::out_of_steps || steps == most_steps) return false;
      u = std::move(next);
    } else {
      always_checks_ = always_checks_ || (has_converged && whole[InnerProblem::guards] == 0);
      const double reached = joint_.output().value;
      if (is_own ? reached <= value_at_start + 1e-9 * (1 + std::fabs(reached))
                 : has_converged && std::isfinite(reached)) {
        u = std::move(next);
        if (!compile()) return false;
      } else {
        if (is_own) u = lower_between(x, u, value_at_start, next);
        if (is_own) steps = 1;
        if (!compile_at(x, u)) return false;
      }
      failure_ = {Ending::out_of_steps, 0, fit.culprit};
      failed_at_ = u;
    }
    is_own = true;
  }
  return false;
}

Error ModeFinder::explain(const Vector& x) {
  if (failure_.ending == Ending::not_finite) {
    if (const Point point = joint_.evaluate(joined(x, failed_at_)); !point.is_finite()) return joint_.explain(point);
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
