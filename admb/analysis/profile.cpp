#include "admb/analysis/profile.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "admb/analysis/held_effects.hpp"
#include "admb/model/procedure.hpp"

namespace admb {
namespace {

/// Fits with a spring on one quantity.
class HeldFits {
 public:
  HeldFits(const Problem& problem, const param_likeprof_number& quantity, const Vector& estimate, int memory)
      : quantity_(quantity),
        objective_(objective_of(problem.model(), spring())),
        integration_(
            Integration::of(problem.model(), problem.options().quadrature, problem.options().replay, spring())),
        replay_(objective_, problem.options().replay),
        options_{.gradient_limit = std::min(problem.model().crit, 1e-4),
                 .most_evaluations = std::max(problem.model().maxfn, 1000),
                 .memory = memory} {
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
  /// Whether the fit that gave this point used up its evaluations.
  [[nodiscard]] bool is_unfinished(const ProfilePoint& point) const { return unfinished_.contains(point.value); }

  std::optional<std::array<double, 2>> operator()(const PenalisedFit& wanted) {
    held_ = wanted;
    const Vector start = start_for(wanted);
    if (!objective_.evaluate(start).is_finite()) return std::nullopt;
    Fit fit = minimise(replay_, start, options_);
    if (!confirms(fit.point)) fit = minimise(replay_, fit.point.x, options_);
    const double total = objective_.value(fit.point.x);
    const double reached = value(quantity_);
    if (!std::isfinite(total)) return std::nullopt;
    solutions_.try_emplace(reached, fit.point.x);
    if (fit.ending == Fit::Ending::out_of_evaluations) unfinished_.insert(reached);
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

  const param_likeprof_number& quantity_;
  PenalisedFit held_{};
  Objective objective_;
  std::unique_ptr<Integration> integration_;
  std::optional<HeldEffects> held_effects_;
  Replay replay_;
  FitOptions options_;
  ProfilePoint centre_{};
  std::map<double, Vector> solutions_;
  std::set<double> unfinished_;
};

void warn_of_doubtful_limits(const std::string& name, const ProfileCurve& curve, const HeldFits& fits) {
  if (const double gain = fits.centre().objective - curve.least_objective(); gain > 0.01) {
    warn(fmt::format(
        "the profile of {} is lower by {:.3g} near {:g} than at the estimate, so the fit is not at the best "
        "optimum",
        name, gain, std::ranges::min(curve.points(), {}, &ProfilePoint::objective).value));
  }
  if (std::ranges::any_of(curve.points(), [&](const ProfilePoint& point) { return fits.is_unfinished(point); }))
    warn(fmt::format(
        "some fits for the profile of {} used up their evaluations, so its limits may be too narrow; see -maxfn",
        name));
  for (const int side : {0, 1}) {
    const ProfilePoint& last = side == 0 ? curve.points().front() : curve.points().back();
    if (curve.ends()[side] == ProfileCurve::End::open) {
      warn(
          fmt::format("the profile of {} has not fallen off at {:g}, so it cannot be normalised, and its minimum-width "
                      "and one-sided limits only reflect how far it was followed",
                      name, last.value));
    } else if (curve.ends()[side] == ProfileCurve::End::edge && last.objective - curve.least_objective() < 5) {
      warn(fmt::format("the profile of {} ends at {:g}, as at a bound, where it is still likely", name, last.value));
    }
  }
}

std::optional<Profile> profile_of(const Problem& problem, const param_likeprof_number& quantity, const Vector& estimate,
                                  const ProfileRequest& request) {
  const std::string name = quantity.label();
  if (!(quantity.get_stepsize() > 0) || quantity.get_stepnumber() < 0 || quantity.get_stepnumber() > 10000)
    throw Error("", fmt::format("the profile of {} needs a positive step size, and from 0 to 10000 steps", name));
  HeldFits fits(problem, quantity, estimate, request.memory);
  const ProfilePoint& centre = fits.centre();
  double error = 0;
  if (std::isfinite(centre.objective))
    error = request.error ? *request.error : ProfileCurve::deviation_at(std::ref(fits), centre.value);
  if (error > 0) {
    Profile profile{
        name, centre.value, error,
        ProfileCurve::trace(std::ref(fits), centre, quantity.get_stepsize() * error, quantity.get_stepnumber())};
    if (profile.curve.points().size() > 1) {
      warn_of_doubtful_limits(name, profile.curve, fits);
      return profile;
    }
  }
  warn(fmt::format("{} has no profile: it does not move with the parameters, or the objective not with it", name));
  return std::nullopt;
}

}  // namespace

std::vector<const param_likeprof_number*> profiled_quantities() {
  std::vector<const param_likeprof_number*> quantities;
  for (const Reported* each : Reported::all()) {
    if (const auto* quantity = dynamic_cast<const param_likeprof_number*>(each)) quantities.push_back(quantity);
  }
  return quantities;
}

std::optional<Profile> profile_likelihood(Problem& problem, const Estimate& estimate,
                                          const param_likeprof_number& quantity, const ProfileRequest& request) {
  initial_params::sd_phase = 1;  // A model may compute the quantity only then.
  std::optional<Profile> profile = profile_of(problem, quantity, estimate.point().x, request);
  initial_params::sd_phase = 0;
  problem.return_to(estimate);
  return profile;
}

}  // namespace admb
