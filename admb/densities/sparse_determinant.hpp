#pragma once

#include <span>

#include "admb/sparse/sparse_cholesky.hpp"
#include "admb/tape/cell.hpp"

namespace admb {

/// The log-determinant of a symmetric matrix; NaN unless it is positive definite. `pattern` is as for SparseCholesky.
///
/// It is one entry on the tape, whose gradient is the inverse on that pattern. It has no second derivatives, which
/// would be dense, so a Hessian through it is found by differences. The entries must not depend on random effects.
[[nodiscard]] Cell sparse_log_determinant(Index size, std::span<const Position> pattern, std::span<Cell> entries);

}  // namespace admb
