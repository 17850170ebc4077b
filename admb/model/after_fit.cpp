// The steps of a run that flags add to a plain fit, in their order.
#include <fmt/format.h>

#include "admb/base/interruption.hpp"
#include "admb/model/console.hpp"
#include "admb/model/fit_notes.hpp"
#include "admb/model/likelihood_profiles.hpp"
#include "admb/model/replicates.hpp"
#include "admb/model/report.hpp"
#include "admb/model/run.hpp"
#include "admb/model/sampling.hpp"
#include "admb/objective/hessian.hpp"

namespace admb {
namespace {

/// The point along the Newton step, whole or shortened, at which the gradient is smaller; nothing if there is none.
std::optional<Point> newton_step(Replay& replay, const Point& at, int& evaluations) {
  const Matrix hessian = checked_hessian(replay, at).matrix;
  const Curvature curvature = invert_hessian((hessian + hessian.transpose()) / 2);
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

}  // namespace

void Run::prepare_for_after_fit() {
  const AfterFit& asked = settings().after_fit;
  if (asked.jitter > 0 && asked.replicates == 0) jitter_starting_values(asked.jitter);
  // If this run fails, an older report must not pass for its own.
  if (asked.writes_html) std::filesystem::remove(model_file(".html"));
  if (asked.writes_json) std::filesystem::remove(model_file(".json"));
  notes::take_time("Reading the data");
}

Fit Run::polish_phase() {
  const AfterFit& asked = settings().after_fit;
  const std::optional<Vector> stored = read_estimates(active_->size());
  if (!stored && ad_comm::global_bparfile == nullptr && ad_comm::global_parfile == nullptr)
    throw Error("", "-hess_step starts from an earlier fit: make one first, or give -binp with its .bar file");
  integrate_effects();
  Point at = objective_.evaluate(active_->start());
  // A model may overwrite what -binp gave it, and admodel.hes may be older than that, so the lower of the two counts.
  if (stored) {
    Point other = objective_.evaluate(internal_values(*stored));
    if (!at.is_finite() || other.f < at.f) at = std::move(other);
  }
  if (!at.is_finite()) throw objective_.explain(at);

  int steps = 0, evaluations = 1;
  for (;; ++steps) {
    Eigen::Index steepest = 0;
    at.gradient.cwiseAbs().maxCoeff(&steepest);
    console::say(fmt::format("Hess step {}: Max gradient={:g} ({})\n", steps, at.steepest(), namer()(steepest)));
    notes::take_step(at, evaluations);
    if (steps == asked.newton_steps || at.steepest() < asked.newton_limit || Interruption::has_come()) break;
    std::optional<Point> next = newton_step(replay_, at, evaluations);
    if (!next) break;
    at = std::move(*next);
  }
  return {at, at.steepest() <= model_.crit ? Fit::Ending::converged : Fit::Ending::stuck, steps, evaluations};
}

void Run::follow_fit() {
  const AfterFit& asked = settings().after_fit;
  Findings& found = findings();
  if (found.hessian != Findings::Hessian::not_computed) notes::take_time("Hessian and standard errors");
  found.derivative_check = check_.summary();
  found.derivative_mismatches = check_.mismatches();
  // Each step starts from the estimate, and leaves the model there for the next and for FINAL_SECTION.
  const auto finish = [&](const char* stage) {
    if (estimate_.x.size() > 0) objective_.value(estimate_.x);
    notes::take_time(stage);
  };
  if (asked.profiles) {
    profile_likelihoods(model_, estimate_.x);
    finish("Profiles");
  }
  if (asked.sampling) {
    sample(model_, replay_, *asked.sampling);
    objective_.delegate_to(integration_.get());
    finish("Sampling");
  }
  if (asked.replicates > 0) {
    run_replicates(objective_, asked.replicates);
    finish("Replicates");
  }
  leave_replicate_result();
  found.replay = integration_ ? integration_->summary() : replay_.summary();
  if (asked.writes_json) write_json_report(model_file(".json"));
  if (asked.writes_html) write_html_report(model_file(".html"));
}

}  // namespace admb
