#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_TARGET_OPENCL_VERSION 200  // For clSVMAlloc.
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <fmt/format.h>

#include <CL/opencl.hpp>
#include <map>
#include <span>

#include "admb/device/backend.hpp"

namespace admb {

[[nodiscard]] constexpr std::size_t round_up(std::size_t n, std::size_t multiple) {
  return (n + multiple - 1) / multiple * multiple;
}

/// Memory on a device. With unified memory, the buffer lies at an address that the host shares.
struct DeviceArray {
  std::shared_ptr<void> shared;
  cl::Buffer buffer;
  std::size_t bytes = 0;
};

/// A matrix of reals in a DeviceArray, column after column.
struct DeviceMatrix {
  const DeviceArray& array;
  std::size_t first, stride;
  bool transposed = false;
};

/// One device, in one precision and with one kind of memory. Its functions throw cl::Error.
class OpenClQueue {
 public:
  OpenClQueue(const cl::Device& device, const cl::Context& context, Precision precision, Memory memory);

  const bool is_gpu, is_single;
  const std::size_t lanes, real_bytes, compute_units;
  /// The most reals that one array may hold.
  const std::size_t most_reals;
  /// One size for all launches, because PoCL compiles again for each.
  const std::size_t group_size;
  Traffic traffic;

  /// Asking for a built program's binary makes PoCL compile it twice, so fixed sources are left to drivers' caches.
  enum class Keep { in_memory, on_disk };
  /// A kernel of a source, which gets the definitions of real.cl before it.
  [[nodiscard]] cl::Kernel kernel(const std::string& source, const char* name, std::size_t width, Keep keep);
  /// One of reductions.cl.
  [[nodiscard]] cl::Kernel& reduction(const char* name);
  /// One of row_operations.cl.
  [[nodiscard]] cl::Kernel& row_operation(const char* name);

  /// Makes room for at least so many bytes; what it held may be lost.
  void reserve(DeviceArray& array, std::size_t bytes);
  void write_bytes(const DeviceArray& array, std::size_t offset, const void* from, std::size_t bytes);
  /// These count in reals, and convert to and from the device's precision. They wait until they are done.
  void write(const DeviceArray& array, std::size_t first, std::span<const double> values);
  void read(const DeviceArray& array, std::size_t first, std::span<double> values);

  /// A number as an argument of type `real`.
  struct Real {
    double value;
    bool is_single;
  };
  /// Starts at least `items` work-items, and does not wait.
  template <class... Arguments>
  void launch(cl::Kernel& kernel, std::size_t items, const Arguments&... arguments) {
    cl_uint position = 0;
    (set_argument(kernel, position++, arguments), ...);
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, round_up(items, group_size), group_size);
    ++traffic.launches;
  }
  void flush() { queue_.flush(); }
  void finish() { queue_.finish(); }

  /// c = a * b + keep * c, by CLBlast, where c is rows x columns.
  void multiply(std::size_t rows, std::size_t inner, std::size_t columns, DeviceMatrix a, DeviceMatrix b, double keep,
                DeviceMatrix c);
  /// y = a * x, likewise, where a is rows x columns before it is transposed.
  void multiply_vector(std::size_t rows, std::size_t columns, DeviceMatrix a, DeviceMatrix x, DeviceMatrix y);

 private:
  static void set_argument(cl::Kernel& kernel, cl_uint position, const DeviceArray& array) {
    kernel.setArg(position, array.buffer);
  }
  static void set_argument(cl::Kernel& kernel, cl_uint position, Real number) {
    if (number.is_single) kernel.setArg(position, static_cast<float>(number.value));
    if (!number.is_single) kernel.setArg(position, number.value);
  }
  template <class Number>
  static void set_argument(cl::Kernel& kernel, cl_uint position, const Number& number) {
    kernel.setArg(position, number);
  }
  [[nodiscard]] cl::Program build(const std::string& text, Keep keep);
  void read_bytes(const DeviceArray& array, std::size_t offset, void* to, std::size_t bytes);
  void finish_product(int status);

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  Memory memory_;
  std::map<std::string, cl::Program> programs_;
  std::map<std::string, cl::Kernel> reductions_, row_operations_;
  std::vector<float> floats_;
};

/// Runs `work`, and turns OpenCL's errors into a DeviceFault that names the device and the task.
template <class Work>
auto naming_faults(const std::string& device, const char* task, const Work& work) {
  try {
    return work();
  } catch (const cl::BuildError& error) {
    const cl::BuildLogType logs = error.getBuildLog();
    throw DeviceFault(fmt::format("{} cannot build {}:\n{}", device, task, logs.empty() ? "" : logs[0].second));
  } catch (const cl::Error& error) {
    throw DeviceFault(fmt::format("{} failed in {}: {} returned {}", device, task, error.what(), error.err()));
  }
}

}  // namespace admb
