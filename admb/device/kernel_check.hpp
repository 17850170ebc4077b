#pragma once

#include <optional>
#include <string>

#include "admb/device/backend.hpp"

namespace admb {

/// What checks of kernels have found so far.
struct KernelTally {
  std::size_t rows = 0;
  std::size_t mismatches = 0;
  double largest_error = 0;  ///< Relative, among the rows that passed.
};

/// Compares a few rows of a batch, as `backend` computes them, with the host's reference and with central differences
/// of the reference's next lower order; and all rows of a device with the CPU's. Describes the first mismatch, with the
/// kernel and its arguments.
[[nodiscard]] std::optional<std::string> check_sample(const Batch& batch, Backend& backend, KernelTally& tally);

/// What is wrong with these arguments, as in "the mean is -2, and must be at least 0"; nothing if they are valid.
[[nodiscard]] std::optional<std::string> domain_violation(const Kernel& kernel, const double* arguments);

}  // namespace admb
