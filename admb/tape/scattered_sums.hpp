#pragma once

#include <span>

#include "admb/tape/tape.hpp"

namespace admb {

/// Sums of variables that lie anywhere on the tape, as those of a matrix do that was filled element by element. It
/// lists their slots, where vector operations would first copy them side by side and then keep every partial sum.
class ScatteredSums final : public LargeOperation {
 public:
  ScatteredSums(std::span<const Index> starts, std::span<const Index> slots, std::span<const double> offsets,
                Index result)
      : starts_(starts), slots_(slots), offsets_(offsets), result_(result) {}

  /// Result i is the sum of these slots and of its offset, which is that of the terms that are constants.
  [[nodiscard]] std::span<const Index> terms(Index i) const {
    return slots_.subspan(starts_[i], starts_[i + 1] - starts_[i]);
  }
  [[nodiscard]] double offset(Index i) const { return offsets_[i]; }
  [[nodiscard]] std::span<const Index> all_terms() const { return slots_; }

  void reverse(const Tape& tape, double* adjoints) const override;
  bool linearise(const Tape& tape, Linearisation& graph) const override;
  [[nodiscard]] Outline outline() const override { return {.kind = Outline::Kind::sums, .sums = this}; }

 private:
  std::span<const Index> starts_, slots_;
  std::span<const double> offsets_;
  Index result_;
};

/// Each adds its terms in order. The rows of a matrix are given by their first cells.
void sum_each_row(std::span<const Cell* const> rows, std::size_t columns, Cell* result);
void sum_each_column(std::span<const Cell* const> rows, std::size_t columns, Cell* result);

}  // namespace admb
