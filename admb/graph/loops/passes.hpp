#pragma once

#include <set>
#include <vector>

#include "admb/graph/fuser.hpp"
#include "admb/graph/loops/addends.hpp"

namespace admb {

/// One item for each of some rows. While they are all the same, it holds just one.
template <class T>
class Column {
 public:
  Column() = default;
  Column(T each, std::size_t rows) : first_(each), rows_(rows) {}

  void add(T item) {
    if (rows_++ == 0) first_ = item;
    if (items_.empty() && item == first_) return;
    if (items_.empty()) items_.resize(rows_ - 1, first_);
    items_.push_back(item);
  }
  [[nodiscard]] bool varies() const { return !items_.empty(); }
  [[nodiscard]] T operator[](std::size_t row) const { return items_.empty() ? first_ : items_[row]; }

 private:
  T first_{};
  std::size_t rows_ = 0;
  std::vector<T> items_;
};

/// The passes that ran the same operations, and took the same way at each branch.
struct Path {
  /// Those of a Row, whose leaves are slots. Each term ends in Token::term, and each comparison's two sides are
  /// followed by Token::branch and Token::outcome.
  std::vector<std::uint64_t> tokens;
  std::vector<Column<double>> numbers;
  std::vector<Column<Index>> leaves;
  std::size_t rows = 0;
  std::size_t entries_a_row = 0;
  bool branches = false;
  /// Whether it has a density that the graph would split, to compute a part once for each distinct count.
  bool has_whole_density = false;
};

/// A recording cut into the passes of its loops, without taking it apart. A pass is one term of the output, or a
/// comparison with the terms and comparisons that follow from it, together with the work since the pass before.
struct Passes {
  static constexpr Index none = UINT32_MAX;

  /// Only comparisons on `branching_lines` start passes, and single terms only if `takes_single_terms`.
  Passes(const Tape& tape, std::size_t inputs, const Addends& addends, const std::set<std::uint32_t>& branching_lines,
         bool takes_single_terms);

  std::vector<Path> paths;
  std::vector<const Kernel*> kernels;  ///< By the detail of their tokens.
  std::vector<std::uint8_t> path_of;   ///< By pass, in the tape's order.
  /// By pass, what a single term adds besides its path's formula.
  std::vector<double> offset_of;
  std::vector<Index> pass_of_term, pass_of_guard;  ///< Or none.
};

}  // namespace admb
