#pragma once

#include <functional>
#include <optional>

#include "admb/graph/loops/passes.hpp"

namespace admb {

/// The passes of a loop as the rows of one formula, in which each comparison selects between its two outcomes.
///
/// A pass shows only the outcome that it took. The other is predicted from the passes that took that one, where each of
/// its constants is one that the comparison has too, or is the same for long stretches of passes, and each variable is
/// one that the comparison has too, or is the same throughout. A pass for which this leaves doubt is left out.
struct MergedLoop {
  /// From the paths that are alike up to their first comparison, or from a single one that has none. Gives nothing if
  /// only one outcome was seen, or the other cannot be predicted.
  [[nodiscard]] static std::optional<MergedLoop> of(const Passes& passes, const std::vector<const Path*>& paths);

  /// Adds it to a graph as a fused sum, and returns that node. Only a loop that is_practical() can be added.
  Ref add_to(Graph& graph, const std::function<Ref(Index)>& node_of) const;
  [[nodiscard]] bool is_practical() const;

  std::vector<std::uint64_t> tokens;  ///< Those of a Row.
  std::vector<const Kernel*> kernels;
  std::vector<Column<double>> numbers;
  std::vector<Column<Index>> leaves;
  std::vector<Index> passes;      ///< By row.
  std::vector<bool> is_left_out;  ///< By row.
};

}  // namespace admb
