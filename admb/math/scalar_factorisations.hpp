#pragma once

#include "admb/math/matrices.hpp"

/// Factorisations of a square matrix that depends on random effects, recorded from single numbers; see effects.hpp.
/// The matrix's zeros cost nothing.
namespace admb {

/// Fills `result`, row after row, with a^-1 b, where b has so many columns.
void solve_singly(const Value& a, const Value& b, int columns, Cell* result);
[[nodiscard]] dvariable log_determinant_singly(const Value& a, int& sign);
[[nodiscard]] dvar_matrix cholesky_singly(const Value& a);

}  // namespace admb
