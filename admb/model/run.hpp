#pragma once

#include <optional>

#include "admb/model/active_set.hpp"
#include "admb/model/flags.hpp"
#include "admb/model/function_minimizer.hpp"
#include "admb/model/integration.hpp"
#include "admb/objective/derivative_check.hpp"
#include "admb/optimise/minimise.hpp"

namespace admb {

/// Runs a model's PROCEDURE_SECTION at these internal values, and adds the penalties of its bounds.
[[nodiscard]] Cell run_procedure(function_minimizer& model, std::span<Cell> inputs);
/// That as an objective. `term`, if there is one, is called after that section, and is added too.
[[nodiscard]] Objective objective_of(function_minimizer& model, const std::function<dvariable()>& term = {});

/// One run of a model program: its phases, standard errors and reports, in ADMB's order.
class Run {
 public:
  explicit Run(function_minimizer& model)
      : model_(model), objective_(objective_of(model)), replay_(objective_, settings().replay) {}

  /// Returns the exit status.
  int execute();

 private:
  void fit_all_phases();
  void start_phase();
  /// Has the objective integrate out the current phase's random effects, if it has any.
  void integrate_effects();
  [[nodiscard]] Fit fit_phase();
  void find_standard_errors();
  /// These three are in after_fit.cpp.
  void prepare_for_after_fit();
  [[nodiscard]] Fit polish_phase();
  void follow_fit();
  [[nodiscard]] Namer namer() const {
    return [this](Eigen::Index i) { return active_->elements()[i].name; };
  }

  function_minimizer& model_;
  Objective objective_;
  Replay replay_;
  DerivativeCheck check_;
  std::optional<ActiveSet> active_;
  std::unique_ptr<Integration> integration_;
  Point estimate_;
};

}  // namespace admb
