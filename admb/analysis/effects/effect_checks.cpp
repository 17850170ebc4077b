#include "admb/analysis/effects/effect_checks.hpp"

#include <fmt/format.h>

#include "admb/analysis/effects/normalisation.hpp"
#include "admb/analysis/quantities.hpp"

namespace admb {
namespace {

std::vector<EffectChecks::Variance> test_variances(Problem& problem, const Vector& x) {
  constexpr std::size_t most_work = 20'000'000;  // Beyond this only the freed parameters are tested.
  ModeFinder& finder = problem.integration()->finder();
  const Cell objective = finder.record(x, finder.mode());
  const std::vector<ActiveSet::Element>& elements = problem.active().elements();
  std::vector<Cell> natural(elements.size());
  std::ranges::transform(elements, natural.begin(), [](const ActiveSet::Element& each) { return *each.cell; });
  const NormalisationTest test(objective, natural, finder.mode().size());

  std::vector<EffectChecks::Variance> variances;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const bool is_freed = roles().assignment_of(elements[i].place()).is_freed;
    if (!is_freed && test.cost() * elements.size() > most_work) continue;
    if (const std::optional<NormalisationTest::Result> result = test.of(i)) {
      using enum NormalisationTest::Finding;
      variances.push_back({i, elements[i].name, result->needed, result->found,
                           result->finding == too_few || result->finding == too_many,
                           result->finding == shared_with_others});
    } else if (is_freed) {
      variances.push_back({i, elements[i].name});
    }
  }
  return variances;
}

void warn_of_constant(const EffectChecks::Variance& variance) {
  const std::string counts = fmt::format(
      "the squares of random effects that it scales need log(sd) {:.0f} times, and the objective has it {:.3g} times",
      variance.needed, variance.found + 0.0);
  if (variance.has_surplus) {
    return warn(
        fmt::format("{} may be estimated too low: {}\nhint: if the rest belong to deviations that are fixed, tied or "
                    "still penalised, make "
                    "those random too. If they belong to data, all is well",
                    variance.name, counts));
  }
  warn(
      fmt::format("the density is not normalised in {0}, so its estimate is wrong: {1}\nhint: each square needs one "
                  "log(sd), with no weight on "
                  "either; that does not matter while {0} is fixed",
                  variance.name, counts));
}

double sampled_less_laplace(const Problem& problem, const Point& estimate) {
  const QuadratureOptions& asked = problem.options().quadrature;
  if (asked.hermite_points > 0 || asked.importance_samples > 0) return NAN;
  const QuadratureOptions sampled{.importance_samples = EffectChecks::draws / 2, .balances_samples = true};
  try {
    return Integration(problem.model(), sampled, problem.options().replay).value(estimate.x) - estimate.f;
  } catch (const Error&) {
    return NAN;  // Importance sampling does not take every model, and the fit stands without it.
  }
}

}  // namespace

std::optional<EffectChecks> check_effects(Problem& problem, const Estimate& estimate) {
  const bool has_new_roles =
      roles().count_of(&Roles::Assignment::is_random) + roles().count_of(&Roles::Assignment::is_freed) > 0;
  if (!has_new_roles || problem.integration() == nullptr || !estimate.was_fitted()) return std::nullopt;
  problem.return_to(estimate);
  EffectChecks checks{.variances = test_variances(problem, estimate.point().x)};
  Objective::forget_recording();
  for (const EffectChecks::Variance& variance : checks.variances) {
    if (variance.lacks_constant || variance.has_surplus) warn_of_constant(variance);
  }

  // Every effect adds a little to the difference, and only what changes with the parameters matters.
  constexpr double harmless_difference = 1, harmless_for_each_effect = 0.02;
  const auto effects = static_cast<double>(problem.integration()->finder().mode().size());
  checks.sampled_less_laplace = sampled_less_laplace(problem, estimate.point());
  checks.approximation_is_poor =
      std::fabs(checks.sampled_less_laplace) > harmless_difference + harmless_for_each_effect * effects;
  if (checks.approximation_is_poor) {
    warn(fmt::format(
        "the objective by importance sampling differs from Laplace's by {:.3g}, so the random effects may be far from "
        "normal\nhint: compare the estimates with those of -isb 500, or of -mcmc2 -nuts",
        checks.sampled_less_laplace));
  }
  problem.return_to(estimate);
  return checks;
}

void check_variance_estimates(EffectChecks& checks, const std::vector<Quantity>& parameters) {
  constexpr double vague_logarithm = 5;  // A standard error that spans four orders of magnitude each way.
  for (EffectChecks::Variance& variance : checks.variances) {
    const Quantity& estimate = parameters[variance.parameter];
    const bool has_run_off = estimate.error > std::max(vague_logarithm, std::fabs(estimate.value));
    variance.is_degenerate = estimate.is_near_bound() || has_run_off;
    if (!variance.is_degenerate) continue;
    warn(fmt::format(
        "{} = {:g} {}. If it is a variance, the data do not determine it, and the standard errors are too small\n"
        "hint: fix it, or give it a prior; a variance of 0 means that the data need no such random effects",
        variance.name, estimate.value,
        estimate.is_near_bound() ? "has ended at a bound"
                                 : fmt::format("has run off, with a standard error of {:.3g}", estimate.error)));
  }
}

void warn_of_effects_on_bounds() {
  constexpr double share_on_bound = 1e-6;
  const auto is_bounded = [](const ParameterPart& part) { return part.parameter->is_bounded(); };
  if (std::ranges::none_of(parts_that_are(Roles::Use::integrated), is_bounded)) return;
  std::vector<std::string> names;
  for (const ActiveSet::Element& effect : ActiveSet::elements_that_are(Roles::Use::integrated)) {
    if (quantity_of(effect).share_from_bound() < share_on_bound) names.push_back(effect.name);
  }
  if (names.empty()) return;
  warn(fmt::format("a bound holds the mode of {}{}, so the standard errors are too small; widen the bounds",
                   names.front(), names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : ""));
}

void warn_of_freed_parameters(const Problem& problem, const Estimate& estimate,
                              const std::vector<Quantity>& parameters) {
  if (problem.integration() != nullptr || !estimate.was_fitted()) return;  // With effects, check_effects() has them.
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const ActiveSet::Element& element = problem.active().elements()[i];
    if (!roles().assignment_of(element.place()).is_freed) continue;
    if (parameters[i].error > parameters[i].high - parameters[i].low) {
      warn(
          fmt::format("the objective hardly depends on {}: its standard error is wider than its bounds", element.name));
    } else if (parameters[i].is_near_bound() || !estimate.phases.back().has_converged()) {
      warn(fmt::format("if {} is the variance of some deviations, it can be estimated only with -random for those",
                       element.name));
    }
  }
}

}  // namespace admb
