#pragma once

#include <functional>
#include <optional>

#include "admb/graph/fuser.hpp"

namespace admb {

/// Entries on long vectors, put aside in the hope that only a sum uses them. They then become a FusedSum as they are,
/// which costs far less than taking them apart and finding their rows again.
class LongVectors {
 public:
  explicit LongVectors(const Tape& tape) : tape_(tape) {}

  /// Returns false if the entry is not of a kind that can wait.
  bool put_aside(const Entry& entry);
  /// The one that was put aside, and has this slot among its results; null if there is none.
  [[nodiscard]] const Entry* maker_of(Index slot) const;

 private:
  const Tape& tape_;
  std::vector<const Entry*> entries_;
  std::vector<int> depths_;  ///< How many wait behind each, since they are taken apart by recursion.
};

/// Describes one row of a sum over such vectors, operands first.
class VectorRow {
 public:
  /// `node_of` gives the node in a slot.
  VectorRow(Graph& graph, const LongVectors& vectors, std::function<Ref(Index)> node_of, Index rows)
      : graph_(graph), vectors_(vectors), node_of_(std::move(node_of)), rows_(rows) {}

  /// Returns false unless the operand comes, through entries that were put aside, from data and single variables.
  [[nodiscard]] bool add(Range operand);
  void add(Op op) { row_.add(Row::Token::elementary, static_cast<Index>(op)); }
  void add(const Kernel& kernel) { row_.add(Row::Token::kernel, graph_.number_of(kernel)); }

  /// The node of the sum over the rows; nothing if that is not practical.
  [[nodiscard]] std::optional<Ref> fuse();

 private:
  void add_number(const double* first, std::size_t step);
  void add_single(Index slot);
  [[nodiscard]] bool add_results(const Entry& entry);

  Graph& graph_;
  const LongVectors& vectors_;
  std::function<Ref(Index)> node_of_;
  Index rows_;
  Row row_;
  std::vector<FusedSum::Source> sources_;           ///< By number.
  std::map<std::pair<bool, Index>, Index> tokens_;  ///< Of the vectors so far, by where they lie.
};

}  // namespace admb
