#pragma once

#include "admb/sparse/pattern.hpp"

namespace admb {

/// Where a cut puts a vertex. No edge joins the first side to the second.
enum Side : std::uint8_t { first_side, second_side, in_separator };

/// The vertices that can be reached from one, nearest first. Skips those whose distance is not no_index, and gives the
/// others theirs.
[[nodiscard]] std::vector<Index> breadth_first(const Adjacency& graph, Index start, std::vector<Index>& distances);

/// By vertex, its side of a cut of a connected graph, with a small separator between sides of like size. Empty if none
/// was found. `is_thorough` takes a few times as long, and does better on irregular graphs.
[[nodiscard]] std::vector<Side> find_separator(const Adjacency& graph, bool is_thorough);

}  // namespace admb
