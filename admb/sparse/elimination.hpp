#pragma once

#include <optional>

#include "admb/sparse/pattern.hpp"

namespace admb {

/// An order of a pattern's rows, and the shape of the Cholesky factor L in that order.
struct Elimination {
  /// Nothing if L would hold more than `most_fill` numbers.
  [[nodiscard]] static std::optional<Elimination> in_order(const Adjacency& graph, std::vector<Index> order,
                                                           std::size_t most_fill);
  /// The rows keep their order unless that fills in, so blocks and bands cost what they must. Otherwise this takes the
  /// cheaper of a minimum-degree order and nested dissection. Throws std::length_error if both fill in too much.
  [[nodiscard]] static Elimination best(const Adjacency& graph, std::size_t most_fill);

  /// The same factor with some columns moved to the front, which must include each of their descendants.
  [[nodiscard]] Elimination starting_with(const std::vector<bool>& is_first) const;
  /// That of the matrix that is left from a column on, with its rows numbered from 0.
  [[nodiscard]] Elimination from(Index first) const;

  std::vector<Index> order;    ///< By column of L, its row of the pattern.
  std::vector<Index> parents;  ///< By column, its first row below the diagonal, or no_index: the elimination tree.
  std::vector<Index> heights;  ///< By column, its entries below the diagonal.
};

/// The multiplications that it takes to eliminate columns of these heights.
[[nodiscard]] double work_of(std::span<const Index> heights);

}  // namespace admb
