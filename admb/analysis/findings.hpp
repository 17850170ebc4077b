#pragma once

#include "admb/analysis/effects/bias_correction.hpp"
#include "admb/analysis/effects/effect_checks.hpp"
#include "admb/analysis/profile/profile.hpp"
#include "admb/analysis/replicates.hpp"
#include "admb/analysis/sample_summary.hpp"

namespace admb {

/// Whether a run's results can be trusted.
struct Verdict {
  enum class Level { good, doubtful, bad };
  struct Check {
    const char* subject;
    Level level;
    std::string text;
  };

  bool has_converged = false;
  Level level = Level::good;  ///< The worst of the checks.
  std::string summary;
  std::vector<Check> checks;
};

/// The results of all the analyses of one run.
struct Findings {
  std::vector<StartOutcome> starts;
  Estimate estimate;
  std::optional<Uncertainty> uncertainty;
  std::vector<Quantity> effects;  ///< Empty unless a table or a report needs them.
  std::optional<EffectChecks> effect_checks;
  std::vector<CorrectedValue> corrected;
  std::vector<Profile> profiles;
  std::optional<SampleSummary> sampling;
  std::optional<Replicates> replicates;
  std::vector<Verdict::Check> further_checks;  ///< For the verdict, from analyses that are not listed here.

  [[nodiscard]] bool has_errors() const {
    return uncertainty && uncertainty->verdict != Uncertainty::Verdict::unusable;
  }
  /// With their standard errors, if there are any.
  [[nodiscard]] const std::vector<Quantity>& parameters() const {
    return has_errors() ? uncertainty->parameters : estimate.parameters;
  }
  [[nodiscard]] const std::vector<Quantity>& derived() const {
    return has_errors() ? uncertainty->derived : estimate.derived;
  }
  /// The estimate must not be empty.
  [[nodiscard]] FitOutcome outcome() const {
    const PhaseResult& last = estimate.phases.back();
    return {last.objective, last.steepest(), last.has_converged(), parameters(), derived()};
  }
};

[[nodiscard]] Verdict verdict_on(const Findings& findings);

}  // namespace admb
