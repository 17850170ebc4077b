#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "admb/device/kernel.hpp"

namespace admb {

/// A device failed: it could not build, allocate or launch, or it returned a wrong result.
class DeviceFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A dense matrix that lies row after row in memory, perhaps to be used transposed.
struct DenseOperand {
  const double* values;
  bool transposed = false;
};

/// result (rows x columns) += left (rows x inner) * right (inner x columns)
struct DenseProduct {
  std::size_t rows, inner, columns;
  DenseOperand left, right;
  double* result;
};

/// Where batches run. Not thread-safe.
class Backend {
 public:
  virtual ~Backend() = default;

  /// What -device takes to choose it: "cpu" or "opencl:0".
  [[nodiscard]] virtual std::string key() const = 0;
  /// What it is, in its maker's words.
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual bool is_gpu() const { return false; }

  /// Fills the batch's outputs, and returns the bytes that crossed to or from a device. Throws DeviceFault.
  virtual std::size_t evaluate(const Batch& batch) = 0;
  virtual std::size_t multiply(const DenseProduct& product) = 0;
};

/// SIMD and threads on the host.
[[nodiscard]] Backend& cpu_backend();

/// Every OpenCL device that computes in double precision; none without a driver. The first call starts OpenCL.
[[nodiscard]] const std::vector<Backend*>& opencl_backends();

/// The CPU, then the OpenCL devices.
[[nodiscard]] std::vector<Backend*> available_backends();

}  // namespace admb
