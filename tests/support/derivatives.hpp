#pragma once

#include <functional>

#include "admb/arrays/array.hpp"
#include "admb/objective/objective.hpp"

using Function = std::function<dvariable(const dvar_vector&)>;

/// The function of x(1..n) as an objective.
admb::Objective objective_from(const Function& function);

/// Checks the gradient and the exact Hessian at `x` against extrapolated differences of the function's values alone.
void check_derivatives(const Function& function, const admb::Vector& x, double tolerance = 1e-6);

/// The same at a few seeded points whose n elements lie between 0.2 and 0.9.
void check_derivatives(const char* name, int n, const Function& function, double tolerance = 1e-6);

/// A weighted sum that is not linear, so that every element and every pair of them matters.
dvariable digest(const admb::Value& result);
