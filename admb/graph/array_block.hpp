#pragma once

#include <optional>

#include "admb/device/dispatch.hpp"
#include "admb/graph/resident_work.hpp"

namespace admb {

/// Row operations with the work on long vectors around them, as a function from some numbers to some others. A device
/// holds every array in between, and runs both sweeps. The CPU runs them on a tape of the block's own, from which a
/// Hessian is also taken.
class ArrayBlock final : public ResidentWork {
 public:
  /// The tape's first slots are then the inputs, and these values, which never change.
  ArrayBlock(std::size_t inputs, std::span<const double> fixed_values);

  /// Append to this only vector entries, gathers, products, kernels with a result a row, and row operations; and then
  /// call finish().
  [[nodiscard]] Tape& tape() { return tape_; }
  void finish(std::span<const Index> outputs);

  Index append_to(Tape& tape, Index first_input) override;
  [[nodiscard]] double gradient_time() const override;
  [[nodiscard]] double hessian_time() const override;

 private:
  struct Operation;

  void compute(const double* inputs, double* outputs);
  /// Adds the derivatives of the weighted sum of the outputs to `adjoints`.
  void reverse(const double* inputs, const double* weights, double* adjoints);
  /// On its own tape, the same two sweeps.
  void compute_here(const double* inputs);
  void reverse_here(const double* inputs, const double* weights);

  OwnTape tape_;
  std::size_t input_count_, fixed_count_, output_count_ = 0;
  Index first_output_ = 0, weighted_sum_ = 0;
  Range weights_;
  bool is_computed_ = false;
  std::vector<double> slopes_;
  ArrayProgram program_;
  std::optional<dispatch::Arrays> arrays_;
};

}  // namespace admb
