#pragma once

#include "admb/device/sweep_program.hpp"
#include "admb/tape/cell.hpp"

namespace admb {

/// What an element of an entry computes: an elementary operation, a kernel, or a kernel's jet of order 2.
struct ElementWork {
  Op op = Op::large;
  const Kernel* kernel = nullptr;
  bool is_jet = false;
  std::array<bool, most_kernel_arguments> varies{};  ///< By operand.

  bool operator==(const ElementWork&) const = default;

  /// The results that its formula has, by their positions in the entry. A jet has no partials in a constant.
  [[nodiscard]] std::vector<int> result_positions() const;
  [[nodiscard]] SweepProgram::Formula formula() const;
};

}  // namespace admb
