#pragma once

#include <functional>

#include "admb/graph/graph.hpp"

namespace admb {

/// Finds the entries of a recording that belong in ArrayBlocks: each row operation on at least `least_rows` numbers,
/// and the work on long vectors that is joined to it. They are not taken apart.
class Blocks {
 public:
  /// Adds each block to the graph, as yet without its inputs, and puts the nodes of its outputs in `refs`, by slot.
  Blocks(Graph& graph, Cell output, std::size_t least_rows, std::span<Ref> refs);

  [[nodiscard]] bool is_empty() const { return is_held_.empty(); }
  [[nodiscard]] bool holds(const Entry& entry) const {
    return !is_held_.empty() && is_held_[&entry - graph_.tape.entries().data()];
  }

  /// Gives the blocks their inputs, once the other entries have their nodes. No block comes to depend on itself.
  void connect(const std::function<Ref(Index)>& node_of);

 private:
  Graph& graph_;
  std::vector<bool> is_held_;                               ///< By entry.
  std::vector<std::pair<Ref, std::vector<Index>>> inputs_;  ///< Each block's node, and the slots that it reads.
};

}  // namespace admb
