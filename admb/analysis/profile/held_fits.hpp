#pragma once

#include <map>
#include <set>

#include "admb/analysis/problem.hpp"
#include "admb/analysis/profile/held_effects.hpp"
#include "admb/model/procedure.hpp"
#include "admb/optimise/profile_curve.hpp"

namespace admb {

/// The model's own limits may have been set for a rough fit, and a profile takes differences of objectives.
[[nodiscard]] inline FitOptions options_for_profile(const function_minimizer& model) {
  return {.gradient_limit = std::min(model.crit, 1e-4), .most_evaluations = std::max(model.maxfn, 1000)};
}

/// Fits with a spring on one quantity.
class HeldFits {
 public:
  HeldFits(const Problem& problem, const prevariable& quantity, const Vector& estimate, int memory)
      : quantity_(quantity),
        objective_(objective_of(problem.model(), spring())),
        integration_(
            Integration::of(problem.model(), problem.options().quadrature, problem.options().replay, spring())),
        replay_(objective_, problem.options().replay),
        options_(options_for_profile(problem.model())) {
    options_.memory = memory;
    objective_.delegate_to(integration_.get());
    const double objective = objective_.value(estimate);
    centre_ = {value(quantity), objective, 0};
    solutions_[centre_.value] = estimate;
    if (std::isfinite(objective) && has_effects(estimate)) {
      integration_ = Integration::of(problem.model(), problem.options().quadrature, problem.options().replay);
      objective_.delegate_to(&held_effects_.emplace(*integration_, quantity, held_));
    }
  }

  [[nodiscard]] const ProfilePoint& centre() const { return centre_; }
  /// Of the last call that gave a result. The model is left there.
  [[nodiscard]] const Fit& last_fit() const { return last_fit_; }
  /// Whether the fit that gave this point used up its evaluations.
  [[nodiscard]] bool is_unfinished(const ProfilePoint& point) const { return unfinished_.contains(point.value); }

  std::optional<std::array<double, 2>> operator()(const PenalisedFit& wanted) {
    held_ = wanted;
    const Vector start = start_for(wanted);
    if (!objective_.evaluate(start).is_finite()) return std::nullopt;
    Fit fit;
    try {
      fit = minimise(replay_, start, options_);
      if (!confirms(fit.point)) fit = minimise(replay_, fit.point.x, options_);
    } catch (const UnusableStart&) {
      return std::nullopt;  // A mode of the effects that was found once need not be found again.
    }
    const double total = objective_.value(fit.point.x);
    const double reached = value(quantity_);
    if (!std::isfinite(total)) return std::nullopt;
    solutions_.try_emplace(reached, fit.point.x);
    if (fit.ending == Fit::Ending::out_of_evaluations) unfinished_.insert(reached);
    last_fit_ = std::move(fit);
    return {{reached, total - held_.weight / 2 * square(reached - held_.target)}};
  }

 private:
  std::function<dvariable()> spring() const {
    return [this] { return held_.weight / 2 * square(quantity_ - held_.target); };
  }

  /// Whether the quantity is computed from random effects.
  [[nodiscard]] bool has_effects(const Vector& x) {
    if (!integration_) return false;
    ModeFinder& finder = integration_->finder();
    finder.record(x, finder.mode());
    return !finder.joint().gradient_of(quantity_.cell()).tail(finder.mode().size()).isZero(0);
  }

  [[nodiscard]] bool confirms(const Point& point) {
    return held_effects_ ? held_effects_->confirms(point) : !integration_ || integration_->confirms(point);
  }

  /// Further along the line through the two solutions before, if that is better than staying.
  Vector start_for(const PenalisedFit& wanted) {
    const auto near = solutions_.find(wanted.near);
    const bool rises = wanted.expected > wanted.near;
    if (rises ? near == solutions_.begin() : std::next(near) == solutions_.end()) return near->second;
    const auto& [value, x] = *std::next(near, rises ? -1 : 1);
    Vector ahead = near->second + (wanted.expected - wanted.near) / (wanted.near - value) * (near->second - x);
    const double staying = objective_.value(near->second);
    return objective_.value(ahead) < staying ? ahead : near->second;
  }

  const prevariable& quantity_;
  PenalisedFit held_{};
  Objective objective_;
  std::unique_ptr<Integration> integration_;
  std::optional<HeldEffects> held_effects_;
  Replay replay_;
  FitOptions options_;
  ProfilePoint centre_{};
  Fit last_fit_{};
  std::map<double, Vector> solutions_;
  std::set<double> unfinished_;
};

}  // namespace admb
