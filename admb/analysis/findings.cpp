#include "admb/analysis/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace admb {
namespace {

using Level = Verdict::Level;

Verdict::Check check_gradient(const Estimate& estimate) {
  const PhaseResult& last = estimate.phases.back();
  if (estimate.parameters.empty()) return {"Gradient", Level::good, "No parameter is left to estimate"};
  const bool can_fall = !last.has_converged() && last.steepest() <= last.gradient_limit;
  return {"Gradient", last.has_converged() ? Level::good : Level::bad,
          fmt::format("The largest component is {:.2g}, for {}; the limit is {:g}{}", last.steepest(),
                      estimate.parameters[steepest_index(last.fit.point)].name, last.gradient_limit,
                      can_fall ? ". But the curvature shows that the objective can still fall" : "")};
}

Verdict::Check check_hessian(const std::optional<Uncertainty>& uncertainty) {
  if (!uncertainty) return {"Hessian", Level::doubtful, "It was not computed, so there are no standard errors"};
  if (uncertainty->verdict == Uncertainty::Verdict::positive)
    return {"Hessian", Level::good, "It is positive definite"};
  return {"Hessian", Level::bad, "It is not positive definite; the warnings name the parameters"};
}

Verdict::Check check_bounds(const std::vector<Quantity>& parameters) {
  const auto near = std::ranges::count_if(parameters, &Quantity::is_near_bound);
  if (near == 0) return {"Bounds", Level::good, "No estimate is within 1% of a bound"};
  return {"Bounds", Level::doubtful,
          fmt::format("{}{} within 1% of a bound", std::ranges::find_if(parameters, &Quantity::is_near_bound)->name,
                      near == 1 ? " is" : fmt::format(" and {} more are", near - 1))};
}

std::vector<Verdict::Check> check_fit(const Findings& found) {
  const Estimate& estimate = found.estimate;
  if (!estimate.was_fitted()) return {{"Gradient", Level::doubtful, "The minimiser did not run"}};
  std::vector checks{check_gradient(estimate), check_hessian(found.uncertainty), check_bounds(estimate.parameters)};
  if (estimate.derivative_mismatches > 0)
    checks.push_back({"Derivatives", Level::bad, "They disagree with finite differences"});
  if (estimate.is_unrepeatable)
    checks.push_back({"Derivatives", Level::bad, "The objective differs between two runs at one point"});
  const auto is_unknown = [](const Quantity& each) { return !std::isfinite(each.value + each.error); };
  if (const auto first = std::ranges::find_if(found.derived(), is_unknown);
      found.has_errors() && first != found.derived().end())
    checks.push_back({"Derived values", Level::doubtful, first->name + " or its standard error is not finite"});
  return checks;
}

void add_effect_checks(const EffectChecks& found, std::vector<Verdict::Check>& checks) {
  for (const EffectChecks::Variance& each : found.variances) {
    if (each.lacks_constant) {
      checks.push_back({"Variance", Level::bad, "The density is not normalised in " + each.name});
    } else if (each.has_surplus) {
      checks.push_back({"Variance", Level::doubtful, each.name + " has more log(sd) terms than random effects"});
    } else if (each.is_degenerate) {
      checks.push_back({"Variance", Level::doubtful, "The data do not determine " + each.name});
    } else if (!std::isnan(each.needed)) {
      checks.push_back({"Variance", Level::good, "The normal densities that " + each.name + " scales are normalised"});
    }
  }
  if (std::isnan(found.sampled_less_laplace)) return;
  checks.push_back({"Laplace", found.approximation_is_poor ? Level::doubtful : Level::good,
                    fmt::format("Importance sampling changes the objective by {:.2g}", found.sampled_less_laplace)});
}

const char* summary_of(const Estimate& estimate, Level level) {
  if (!estimate.was_fitted()) return "Nothing was fitted in this run";
  if (!estimate.phases.back().has_converged()) return "The fit did not converge";
  if (level == Level::bad) return "The fit converged, but its results are not to be trusted";
  return level == Level::good ? "The fit converged" : "The fit converged, with points to check";
}

}  // namespace

Verdict verdict_on(const Findings& findings) {
  std::vector<Verdict::Check> checks = check_fit(findings);
  if (findings.effect_checks) add_effect_checks(*findings.effect_checks, checks);
  if (const std::optional<SampleSummary>& sampling = findings.sampling) {
    if (sampling->complaints.empty())
      checks.push_back(
          {"Sampling", Level::good, "R-hat and the effective sample sizes are good, and nothing diverged"});
    for (const std::string& complaint : sampling->complaints)
      checks.push_back({"Sampling", Level::doubtful, complaint});
  }
  if (const std::optional<Replicates>& replicates = findings.replicates) {
    const Level otherwise = replicates->failures() > 0 ? Level::doubtful : Level::good;
    checks.push_back({"Replicates", replicates->has_better_optimum() ? Level::bad : otherwise, replicates->verdict});
  }
  checks.insert(checks.end(), findings.further_checks.begin(), findings.further_checks.end());
  const Level worst = std::ranges::max(checks, {}, &Verdict::Check::level).level;
  const Estimate& estimate = findings.estimate;
  return {estimate.was_fitted() && estimate.phases.back().has_converged(), worst, summary_of(estimate, worst),
          std::move(checks)};
}

}  // namespace admb
