#include "admb/analysis/profile/profile.hpp"

#include <fmt/format.h>

#include "admb/analysis/profile/held_fits.hpp"

namespace admb {
namespace {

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
