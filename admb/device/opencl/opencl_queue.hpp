#pragma once

#include <map>
#include <set>
#include <span>

#include "admb/device/opencl/opencl_faults.hpp"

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

/// One device, in one precision and with one kind of memory. Its functions throw what naming_faults() catches.
class OpenClQueue {
 public:
  OpenClQueue(const cl::Device& device, const cl::Context& context, Precision precision, Memory memory);

  const bool is_gpu, is_single;
  const std::size_t lanes, real_bytes, compute_units;
  /// The most reals that one array may hold.
  const std::size_t most_reals;
  /// One size for all launches, because PoCL compiles again for each; but less for a kernel that cannot have so many.
  /// Both are powers of two.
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

  /// Makes room for at least so many bytes, within the largest buffer; what it held may be lost.
  void reserve(DeviceArray& array, std::size_t bytes);
  void write_bytes(const DeviceArray& array, std::size_t offset, const void* from, std::size_t bytes);
  /// These count in reals, and convert to and from the device's precision. They wait until they are done.
  void write(const DeviceArray& array, std::size_t first, std::span<const double> values);
  void read(const DeviceArray& array, std::size_t first, std::span<double> values);
  /// Sets `count` reals to zero, and does not wait.
  void clear(const DeviceArray& array, std::size_t first, std::size_t count);

  /// A number as an argument of type `real`.
  struct Real {
    double value;
    bool is_single;
  };
  /// Starts at least `items` work-items, and does not wait unless the kernel is new.
  template <class... Arguments>
  void launch(cl::Kernel& kernel, std::size_t items, const Arguments&... arguments) {
    cl_uint position = 0;
    (set_argument(kernel, position++, arguments), ...);
    start(kernel, items);
  }
  [[nodiscard]] std::size_t group_size_of(const cl::Kernel& kernel) const { return uses_.at(kernel()).group_size; }
  void flush() { queue_.flush(); }
  void finish() { queue_.finish(); }

  /// c = a * b + keep * c, where c is rows x columns: by CLBlast, if this machine has it.
  void multiply(std::size_t rows, std::size_t inner, std::size_t columns, DeviceMatrix a, DeviceMatrix b, double keep,
                DeviceMatrix c);
  /// y = a * x, likewise, where a is rows x columns before it is transposed.
  void multiply_vector(std::size_t rows, std::size_t columns, DeviceMatrix a, DeviceMatrix x, DeviceMatrix y);

 private:
  struct Built {
    cl::Program program;
    std::map<std::string, cl::Kernel> kernels;
  };
  struct KernelUse {
    std::size_t group_size;
    bool has_run = false;
  };
  /// A call of CLBlast, which owns its arguments and returns a status.
  using LibraryCall = std::function<int(cl_command_queue*)>;
  /// What CLBlast chooses a kernel by: three sizes, of which GEMV lacks the last, and the transpositions.
  using ProductShape = std::tuple<std::size_t, std::size_t, std::size_t, bool, bool>;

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
  void start(const cl::Kernel& kernel, std::size_t items);
  /// Finishes work that runs for the first time, since some drivers compile only then.
  void run_new_work(const std::function<void(cl::CommandQueue&)>& enqueue);
  void call_library(const ProductShape& shape, const LibraryCall& call);
  void multiply_plainly(std::size_t rows, std::size_t inner, std::size_t columns, DeviceMatrix a, DeviceMatrix b,
                        double keep, DeviceMatrix c);

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  Memory memory_;
  /// The queue holds work that may never end, so nothing may wait for it.
  std::shared_ptr<bool> is_stalled_ = std::make_shared<bool>(false);
  std::map<std::string, Built> programs_;
  std::map<cl_kernel, KernelUse> uses_;
  std::set<ProductShape> known_products_;
  std::map<std::string, cl::Kernel> reductions_, row_operations_;
  std::vector<float> floats_;
};

}  // namespace admb
