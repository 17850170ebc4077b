#pragma once

#include "admb/model/function_minimizer.hpp"
#include "admb/objective/objective.hpp"

namespace admb {

/// Runs a model's PROCEDURE_SECTION at these internal values, and adds the penalties of its bounds.
[[nodiscard]] Cell run_procedure(function_minimizer& model, std::span<Cell> inputs);
/// That as an objective. `term`, if there is one, is called after that section, and is added too.
[[nodiscard]] Objective objective_of(function_minimizer& model, const std::function<dvariable()>& term = {});

/// What the model's objective_function_value holds, as .par gives it.
[[nodiscard]] inline double declared_objective() { return objective_function_value::pobjfun->cell().value; }

}  // namespace admb
