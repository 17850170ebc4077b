#pragma once

#include "admb/device/row_operation.hpp"
#include "admb/tape/tape.hpp"

namespace admb {

/// Computes an operation on the chosen back end, and records it as one entry unless its operands are constants. If they
/// depend on random effects, it records what apply_by_scalars() does.
void apply(const RowOperation& operation, const Operand& m, const Operand& w, Cell* result);

/// The same result from scalar operations and comparisons alone.
void apply_by_scalars(const RowOperation& operation, std::span<const Cell> m, std::span<const Cell> w,
                      std::span<Cell> result);

/// A row operation on a tape. At a tie, a minimum or maximum follows the first of the equal rows, and a median takes
/// equal values in the order of their rows.
class RecordedRows final : public LargeOperation {
 public:
  /// Appends it, not yet computed, with its own copy of the lists, and returns its first result.
  static Index append(Tape& tape, RowOperation operation, Range m, Range w);

  [[nodiscard]] const RowOperation& operation() const { return operation_; }

  void reverse(const Tape& tape, double* adjoints) const override;
  bool linearise(const Tape& tape, Linearisation& graph) const override;
  [[nodiscard]] Outline outline() const override;
  Index copy_to(Tape& other, std::span<const Range> operands) const override;
  void recompute(const Tape& tape) const override;

 private:
  RecordedRows(const RowOperation& operation, Range m, Range w, Index result)
      : operation_(operation), m_(m), w_(w), result_(result) {}

  void reverse_lstm(const Tape& tape, double* adjoints) const;
  void linearise_normalized(const Tape& tape, Linearisation& graph) const;
  void linearise_lstm(const Tape& tape, Linearisation& graph) const;

  RowOperation operation_;
  Range m_, w_;
  Index result_;
};

}  // namespace admb
