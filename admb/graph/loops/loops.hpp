#pragma once

#include "admb/graph/loops/merged_loop.hpp"

namespace admb {

/// The loops of a recording that become fused sums straight from the tape: those whose branches are merged, and long
/// ones over plain data, for which this is several times as fast as making a graph of them. The output is the sum of
/// `merged`, `rest` and `offset`.
struct Loops {
  /// Merges the outcomes of comparisons on `branching_lines`. Other loops need at least `least_rows` passes.
  Loops(const Tape& tape, std::size_t inputs, Cell output, std::size_t least_rows,
        const std::set<std::uint32_t>& branching_lines);

  /// If so, a program made with these is right only if the model's branches are as regular as they seemed.
  [[nodiscard]] bool has_merged_branches() const { return merged_guards > 0; }

  std::vector<MergedLoop> merged;  ///< If there are none, the other members mean nothing.
  std::vector<Addend> rest;
  double offset = 0;
  std::vector<bool> is_guard_merged;  ///< In the tape's order.
  std::size_t merged_guards = 0;
};

}  // namespace admb
