#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "admb/device/array_program.hpp"
#include "admb/device/sweep_program.hpp"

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

/// What some work asked of a device.
struct Traffic {
  std::size_t bytes = 0;     ///< To it and from it.
  std::size_t launches = 0;  ///< A call of CLBlast counts as one.
  std::size_t library_products = 0;

  Traffic& operator+=(const Traffic& more) {
    return *this = {bytes + more.bytes, launches + more.launches, library_products + more.library_products};
  }
};

/// Data that a back end holds for as long as this object lives.
class ResidentRows {
 public:
  virtual ~ResidentRows() = default;
  /// False for a program whose kernel or buffers would be too large here.
  [[nodiscard]] virtual bool can_run(const RowProgram& /*program*/) { return true; }
  /// Fills the results of the program's outputs. The program must live as long as this object. Throws DeviceFault.
  virtual Traffic run(const RowProgram& program, const double* inputs, double* results) = 0;
};

/// The arrays of a program, which a device holds for as long as this object lives. Its functions throw DeviceFault.
class ResidentArrays {
 public:
  virtual ~ResidentArrays() = default;
  /// Whether the values were last computed from these inputs.
  [[nodiscard]] virtual bool holds(std::span<const double> inputs) const = 0;
  virtual Traffic compute(std::span<const double> inputs) = 0;
  virtual Traffic read(std::size_t first, std::span<double> values) = 0;
  /// Fills `slopes` with the derivatives, in the inputs, of the weighted sum of the values from `first`.
  virtual Traffic reverse(std::size_t first, std::span<const double> weights, std::span<double> slopes) = 0;
};

/// The values and adjoints of a SweepProgram, likewise. Each function takes the number of a segment.
class ResidentSweeps {
 public:
  virtual ~ResidentSweeps() = default;
  virtual Traffic forward(std::size_t segment, std::span<const double> inputs, std::span<double> outputs) = 0;
  /// Passes back the adjoints that later segments have left, plus `weights` on the outputs, and leaves zeros. Fills
  /// `slopes` with those of the inputs.
  virtual Traffic reverse(std::size_t segment, std::span<const double> weights, std::span<double> slopes) = 0;
};

enum class Precision { full, single };
/// Whether the host copies to a device's own buffers, or shares one address space with it.
enum class Memory { copied, unified };

/// Where batches run. Not thread-safe.
class Backend {
 public:
  virtual ~Backend() = default;

  /// What -device takes to choose it: "cpu", "opencl:0" or "opencl:0,1".
  [[nodiscard]] virtual std::string key() const = 0;
  /// What it is, in its maker's words.
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual Precision precision() const { return Precision::full; }

  // These throw DeviceFault.

  virtual Traffic evaluate(const Batch& batch) = 0;
  virtual Traffic multiply(const DenseProduct& product) = 0;
  /// `data` must outlive the result.
  [[nodiscard]] virtual std::unique_ptr<ResidentRows> load(const RowData& data, Traffic& traffic) = 0;
  /// Likewise. Null if they are best left where they are: on the CPU, or on a device whose buffers are too small.
  [[nodiscard]] virtual std::unique_ptr<ResidentArrays> hold(const ArrayProgram& /*program*/, Traffic& /*traffic*/) {
    return nullptr;
  }
  /// The same, but the program is no longer needed afterwards.
  [[nodiscard]] virtual std::unique_ptr<ResidentSweeps> hold_sweeps(const SweepProgram& /*program*/,
                                                                    Traffic& /*traffic*/) {
    return nullptr;
  }
};

/// SIMD and threads on the host.
[[nodiscard]] Backend& cpu_backend();

struct DeviceFacts {
  std::size_t number;
  std::string description;
  bool is_gpu, has_doubles, has_unified_memory;
};

/// None without a driver. The first call starts OpenCL.
[[nodiscard]] const std::vector<DeviceFacts>& opencl_devices();

struct OpenClSetup {
  std::vector<std::size_t> devices;  ///< Their numbers. They share the rows of all work equally.
  Precision precision = Precision::full;
  Memory memory = Memory::copied;

  // NOLINTNEXTLINE(modernize-use-nullptr): Clang 14 takes the 0 that this compares with for a pointer.
  auto operator<=>(const OpenClSetup&) const = default;
};

/// The devices must be able to do what is asked. The result lasts as long as the program.
[[nodiscard]] Backend& opencl_backend(const OpenClSetup& setup);

/// Each that has this precision: the CPU, which has only the full one, and then the OpenCL devices.
[[nodiscard]] std::vector<Backend*> available_backends(Precision precision = Precision::full);

}  // namespace admb
