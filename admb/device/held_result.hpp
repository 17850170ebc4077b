#pragma once

#include "admb/device/dispatch.hpp"

namespace admb {

/// A row operation on data that stays, with its result, on the chosen back end. The operands and the operation's lists
/// must outlive it, since the CPU starts again from them if a device fails.
class HeldResult {
 public:
  /// Unless it `varies`, it is held in full precision.
  HeldResult(const RowOperation& operation, const double* m, const double* w, bool varies)
      : operation_(operation),
        m_(m),
        w_(w),
        varies_(varies),
        program_(ArrayProgram::of(operation, m, w)),
        arrays_(program_, operation.name, operation.rows) {}
  HeldResult(const HeldResult&) = delete;
  HeldResult& operator=(const HeldResult&) = delete;
  ~HeldResult() = default;

  /// Computes it anew, and waits until that is done.
  void compute();
  /// Copies out the elements from `first`.
  void read(std::size_t first, std::span<double> elements);

 private:
  void compute_here();

  RowOperation operation_;
  const double *m_, *w_;
  bool varies_;
  ArrayProgram program_;
  dispatch::Arrays arrays_;
  std::unique_ptr<double[]> on_cpu_;
};

}  // namespace admb
