#include "admb/model/likelihood_profiles.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "admb/base/files.hpp"
#include "admb/model/console.hpp"
#include "admb/model/findings.hpp"
#include "admb/model/run.hpp"

namespace admb {
namespace {

constexpr std::array levels{0.9, 0.95, 0.975};

/// Fits with a spring on one quantity.
class HeldFits {
 public:
  HeldFits(function_minimizer& model, const param_likeprof_number& quantity, const Vector& estimate)
      : quantity_(quantity),
        objective_(objective_of(model, spring())),
        integration_(Integration::of(model, spring())),
        replay_(objective_, settings().replay),
        options_{.gradient_limit = std::min(model.crit, 1e-4),
                 .most_evaluations = std::max(model.maxfn, 1000),
                 .memory = settings().memory} {
    objective_.delegate_to(integration_.get());
    const double objective = objective_.value(estimate);
    centre_ = {value(quantity), objective, 0};
    solutions_[centre_.value] = estimate;
  }

  [[nodiscard]] const ProfilePoint& centre() const { return centre_; }
  /// Whether the quantity is computed from random effects.
  [[nodiscard]] bool has_effects(const Vector& x) {
    if (!integration_) return false;
    ModeFinder& finder = integration_->finder();
    finder.record(x, finder.mode());
    return !finder.joint().gradient_of(quantity_.cell()).tail(finder.mode().size()).isZero(0);
  }
  /// Whether the fit that gave this point used up its evaluations.
  [[nodiscard]] bool is_unfinished(const ProfilePoint& point) const { return unfinished_.contains(point.value); }

  std::optional<std::array<double, 2>> operator()(const PenalisedFit& wanted) {
    held_ = wanted;
    const Vector start = start_for(wanted);
    if (!objective_.evaluate(start).is_finite()) return std::nullopt;
    Fit fit = minimise(replay_, start, options_);
    if (integration_ && !integration_->confirms(fit.point)) fit = minimise(replay_, fit.point.x, options_);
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
  Replay replay_;
  FitOptions options_;
  ProfilePoint centre_{};
  std::map<double, Vector> solutions_;
  std::set<double> unfinished_;
};

template <class Limits>
std::string table_of(const char* title, const Limits& limits) {
  std::string text = fmt::format("{} confidence limits:\n significance level  lower bound  upper bound\n", title);
  for (const double level : levels) {
    const auto [low, high] = limits(level);
    text += fmt::format("{:29g} {:20g} {:11g}\n", level, low, high);
  }
  return text;
}

/// One half of a .plt.
std::string block_of(const ProfileCurve& curve, const std::string& name, const char* title) {
  std::string text;
  for (const ProfileCurve::Sample& each : curve.samples())
    text += fmt::format(" {:g} {:g}\n", each.value, each.density);
  text += table_of("Minimum width", [&](double level) { return curve.minimum_width(level); });
  text += fmt::format("\nOne sided confidence limits for the {}:\n\n", title);
  for (const bool is_lower : {true, false}) {
    for (const double level : levels) {
      text += fmt::format("The probability is {:7g} that {} is {} than {:g}\n", level, name,
                          is_lower ? "greater" : "less", curve.quantile(is_lower ? 1 - level : level));
    }
    text += '\n';
  }
  return text;
}

/// Tools read ADMB's two blocks by position, so the likelihood-ratio limits come last.
std::string plt_text(const Findings::Profile& profile) {
  const auto& [name, estimate, error, curve] = profile;
  return fmt::format("{}:\nProfile likelihood\n{}Normal approximation\n{}{}", name,
                     block_of(curve, name, "profile likelihood"),
                     block_of(ProfileCurve::normal(estimate, error), name, "Normal approximation"),
                     table_of("Likelihood ratio", [&](double level) { return profile.curve.likelihood_ratio(level); }));
}

void warn_of_doubts(const std::string& name, const ProfileCurve& curve, const HeldFits& fits) {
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

std::optional<Findings::Profile> profile_of(function_minimizer& model, const param_likeprof_number& quantity,
                                            const Vector& estimate) {
  const std::string name = quantity.label();
  if (!(quantity.get_stepsize() > 0) || quantity.get_stepnumber() < 0 || quantity.get_stepnumber() > 10000)
    throw Error("", fmt::format("the profile of {} needs a positive step size, and from 0 to 10000 steps", name));
  console::say(fmt::format("\nProfiling {}\n", name));
  HeldFits fits(model, quantity, estimate);
  const ProfilePoint& centre = fits.centre();
  if (fits.has_effects(estimate)) {
    warn(
        fmt::format("{} is computed from random effects, and its profile follows only their mode, so its limits are "
                    "too narrow; its standard error and -mcmc2 allow for their spread",
                    name));
  }
  const bool has_error = findings().hessian == Findings::Hessian::positive;
  const double error = !std::isfinite(centre.objective) ? 0
                       : has_error                      ? quantity.sd
                                                        : ProfileCurve::deviation_at(std::ref(fits), centre.value);
  if (error > 0) {
    Findings::Profile profile{
        name, centre.value, error,
        ProfileCurve::trace(std::ref(fits), centre, quantity.get_stepsize() * error, quantity.get_stepnumber())};
    if (profile.curve.points().size() > 1) {
      warn_of_doubts(name, profile.curve, fits);
      return profile;
    }
  }
  warn(fmt::format("{} has no profile: it does not move with the parameters, or the objective not with it", name));
  return std::nullopt;
}

}  // namespace

void profile_likelihoods(function_minimizer& model, const Vector& estimate) {
  if (findings().hessian == Findings::Hessian::unusable) return warn("there are no profiles without a usable Hessian");
  initial_params::sd_phase = 1;
  std::set<std::string> stems;
  for (const Reported* each : Reported::all()) {
    const auto* quantity = dynamic_cast<const param_likeprof_number*>(each);
    if (quantity == nullptr) continue;
    // ADMB cuts the name, and lets one file overwrite another.
    std::string stem = std::string(quantity->label()).substr(0, 8);
    if (stems.contains(stem)) stem = quantity->label();
    while (!stems.insert(stem).second) stem += '_';
    const std::string file = ad_comm::working_directory_path.text() + stem + ".plt";
    std::filesystem::remove(file);
    std::optional<Findings::Profile> profile = profile_of(model, *quantity, estimate);
    if (!profile) continue;
    write_file(file, plt_text(*profile));
    const ProfileCurve::Interval shortest = profile->curve.minimum_width(0.95);
    const ProfileCurve::Interval ratio = profile->curve.likelihood_ratio(0.95);
    console::say(fmt::format("  95% limits: {:g} to {:g} by minimum width, {:g} to {:g} by likelihood ratio; see {}\n",
                             shortest.low, shortest.high, ratio.low, ratio.high, file));
    findings().profiles.push_back(std::move(*profile));
  }
  if (stems.empty()) warn("-lprof has nothing to do: the model declares no likeprof_number");
  initial_params::sd_phase = 0;
}

}  // namespace admb
