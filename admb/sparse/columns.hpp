#pragma once

#include "admb/sparse/triangular_factor.hpp"

namespace admb {

/// The layout of the first columns of L, or of all, held one by one. Their entries below the diagonal come first, then
/// the whole diagonal, and last the other entries of the *rest*: the matrix that eliminating those columns leaves.
struct Columns {
  Columns(const Adjacency& graph, std::span<const Position> pattern, const Elimination& elimination, Index count);

  /// Where one of these columns has an entry; no_index if it has none there.
  [[nodiscard]] Index find(Position position) const;
  [[nodiscard]] Index diagonal_start() const { return starts.back(); }

  Index count;
  std::vector<Index> places;  ///< By row of the pattern, its row of L.
  std::vector<Index> starts{0}, rows, entry_places;
  /// For each column, each of its rows and each of its rows before that: where the entry of those two is held.
  std::vector<Index> pair_places;
  std::vector<Position> rest;  ///< Its pattern, numbered from 0, in the order in which it is held.
};

}  // namespace admb
