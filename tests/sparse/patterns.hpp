#pragma once

#include <functional>
#include <random>

#include "admb/sparse/sparse_cholesky.hpp"

namespace admb {

using Linked = std::function<bool(Index row, Index column)>;

/// Diagonally dominant, so that rounding stays near 1e-14.
struct SparseProblem {
  SparseProblem(Index size, const Linked& is_linked) : dense(Matrix::Zero(size, size)) {
    std::mt19937 random(size);
    for (Index i = 0; i < size; ++i) pattern.push_back({i, i});
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j < i; ++j) {
        if (!is_linked(i, j)) continue;
        pattern.push_back({i, j});
        dense(i, j) = dense(j, i) = std::uniform_real_distribution(-1.0, 1.0)(random);
      }
    }
    dense.diagonal() = dense.cwiseAbs().rowwise().sum().array() + 0.5;
  }

  /// Those of a matrix, at the pattern's places.
  [[nodiscard]] Vector entries_of(const Matrix& matrix) const {
    Vector entries(pattern.size());
    for (double* entry = entries.data(); const auto [row, column] : pattern) *entry++ = matrix(row, column);
    return entries;
  }
  [[nodiscard]] Vector entries() const { return entries_of(dense); }

  std::vector<Position> pattern;
  Matrix dense;
};

/// The cells of a square that are at most two steps apart, as in a Matérn field.
inline std::vector<Position> lattice_pattern(Index side) {
  std::vector<Position> pattern;
  for (Index cell = 0; cell < side * side; ++cell) {
    for (Index other = cell - std::min(cell, 2 * side); other <= cell; ++other) {
      const auto across = static_cast<int>(cell % side) - static_cast<int>(other % side);
      if (std::abs(across) + cell / side - other / side <= 2) pattern.push_back({cell, other});
    }
  }
  return pattern;
}

}  // namespace admb
