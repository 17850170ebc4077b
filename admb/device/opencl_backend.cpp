#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <fmt/format.h>

#include <CL/opencl.hpp>
#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "admb/device/backend.hpp"
#include "admb/device/threads.hpp"
#include "opencl_sources.hpp"

namespace admb {
namespace {

constexpr std::size_t rows_a_launch = 64 * tile_rows;  // Keeps the buffers, 40 MB at most, within any device's limit.

std::size_t round_up(std::size_t n, std::size_t multiple) { return (n + multiple - 1) / multiple * multiple; }

/// One self-contained text, since drivers' caches have missed changes to included files.
std::string program_source(const Batch& batch, std::size_t lanes) {
  const Kernel& kernel = *batch.kernel;
  std::vector<std::string> arguments;
  arguments.reserve(kernel.arity);
  for (int i = 0; i < kernel.arity; ++i) {
    arguments.push_back(fmt::format(fmt::runtime(kernel.parameters.at(i).is_data ? "jet_value({})" : "{}"), "abc"[i]));
  }
  return fmt::format(
      "#define LANES {}\n#define JET_ORDER {}\n#define JET_VARIABLES {}\n#define FIRST_VARIABLE {}\n"
      "#define JET_UNROLL _Pragma(\"unroll\")\n#define CALL(a, b, c) {}({})\n{}\n{}\n#line 1\n{}\n{}",
      lanes, batch.order, batch.layout().variables, batch.first_variable, kernel.name, fmt::join(arguments, ", "),
      opencl_sources::real, opencl_sources::library, kernel.source, opencl_sources::batch);
}

class OpenClBackend final : public Backend {
 public:
  OpenClBackend(cl::Device device, std::size_t number)
      : device_(std::move(device)),
        number_(number),
        lanes_(std::clamp<std::size_t>(device_.getInfo<CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE>(), 1, 8)) {}

  [[nodiscard]] std::string key() const override { return fmt::format("opencl:{}", number_); }

  [[nodiscard]] std::string description() const override {
    const cl::Platform platform(device_.getInfo<CL_DEVICE_PLATFORM>());
    return fmt::format("{} ({}, {})", device_.getInfo<CL_DEVICE_NAME>(), is_gpu() ? "a GPU" : "not a GPU",
                       platform.getInfo<CL_PLATFORM_NAME>());
  }

  [[nodiscard]] bool is_gpu() const override {
    return (device_.getInfo<CL_DEVICE_TYPE>() & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) == CL_DEVICE_TYPE_GPU;
  }

  std::size_t evaluate(const Batch& batch) override {
    return on_device(batch.kernel->name, [&] {
      std::array<CompensatedSum, most_coefficients> totals;
      std::size_t bytes = 0;
      for (std::size_t first = 0; first < batch.rows; first += rows_a_launch) {
        bytes += launch(batch, first, std::min(rows_a_launch, batch.rows - first), totals);
      }
      for (int m = 0; m < batch.layout().size(); ++m) {
        if (batch.outputs[m].values != nullptr && batch.outputs[m].summed) *batch.outputs[m].values = totals[m].value();
      }
      return bytes;
    });
  }

  std::size_t multiply(const DenseProduct& product) override {
    return on_device("a matrix product", [&] {
      const auto [rows, inner, columns, left, right, result] = product;
      const auto upload = [&](const double* values, std::size_t count) {
        return cl::Buffer(context_, CL_MEM_COPY_HOST_PTR, count * sizeof(double), const_cast<double*>(values));
      };
      const auto mode = [](const DenseOperand& m) { return m.transposed ? CLBlastTransposeYes : CLBlastTransposeNo; };
      const cl::Buffer a = upload(left.values, rows * inner);
      const cl::Buffer b = upload(right.values, inner * columns);
      const cl::Buffer c = upload(result, rows * columns);
      const CLBlastStatusCode status =
          CLBlastDgemm(CLBlastLayoutRowMajor, mode(left), mode(right), rows, columns, inner, 1.0, a(), 0,
                       left.transposed ? rows : inner, b(), 0, right.transposed ? inner : columns, 1.0, c(), 0, columns,
                       &queue_(), nullptr);
      if (status != CLBlastSuccess) throw cl::Error(status, "CLBlastDgemm");
      // CLBlast's static destructors can outlive the driver; this runs before them.
      [[maybe_unused]] static const int registered = std::atexit([] { CLBlastClearCache(); });
      queue_.enqueueReadBuffer(c, CL_TRUE, 0, rows * columns * sizeof(double), result);
      return (rows * inner + inner * columns + 2 * rows * columns) * sizeof(double);
    });
  }

 private:
  template <class Work>
  std::size_t on_device(const char* task, const Work& work) {
    try {
      if (context_() == nullptr) {
        context_ = cl::Context(device_);
        queue_ = cl::CommandQueue(context_, device_);
      }
      return work();
    } catch (const cl::BuildError& error) {
      const cl::BuildLogType logs = error.getBuildLog();
      throw DeviceFault(fmt::format("{} cannot build {}:\n{}", key(), task, logs.empty() ? "" : logs[0].second));
    } catch (const cl::Error& error) {
      throw DeviceFault(fmt::format("{} failed in {}: {} returned {}", key(), task, error.what(), error.err()));
    }
  }

  cl::Kernel& entry_point(const Batch& batch) {
    cl::Kernel& entry = entry_points_[{batch.kernel, batch.order, batch.order == 0 ? 0 : batch.first_variable}];
    if (entry() == nullptr) {
      const cl::Program program(context_, program_source(batch, lanes_));
      program.build("-cl-std=CL1.2 -w");
      entry = cl::Kernel(program, "batch");
    }
    return entry;
  }

  void reserve(cl::Buffer& buffer, cl_mem_flags use, std::size_t bytes) const {
    if (buffer() == nullptr || buffer.getInfo<CL_MEM_SIZE>() < bytes) buffer = cl::Buffer(context_, use, bytes);
  }

  std::size_t launch(const Batch& batch, std::size_t first, std::size_t rows,
                     std::array<CompensatedSum, most_coefficients>& totals) {
    const std::size_t padded = round_up(rows, lanes_);
    cl_int4 offset{};
    cl_int4 step{};
    staging_.clear();
    for (int i = 0; i < batch.kernel->arity; ++i) {
      const auto [values, shared] = batch.arguments.at(i);
      offset.s[i] = static_cast<int>(staging_.size() / lanes_);
      step.s[i] = shared ? 0 : 1;
      staging_.insert(staging_.end(), shared ? values : values + first, shared ? values + 1 : values + first + rows);
      staging_.resize(round_up(staging_.size(), lanes_), double{staging_.back()});
    }
    const std::size_t sent = staging_.size() * sizeof(double);
    const std::size_t received = padded * batch.layout().size() * sizeof(double);
    reserve(input_, CL_MEM_READ_ONLY, sent);
    reserve(output_, CL_MEM_WRITE_ONLY, received);
    queue_.enqueueWriteBuffer(input_, CL_TRUE, 0, sent, staging_.data());

    cl::Kernel& entry = entry_point(batch);
    entry.setArg(0, input_);
    entry.setArg(1, offset);
    entry.setArg(2, step);
    entry.setArg(3, static_cast<int>(padded / lanes_));
    entry.setArg(4, output_);
    // One group size for all batches, because PoCL compiles again for each.
    const std::size_t group = std::min<std::size_t>(64, entry.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_));
    queue_.enqueueNDRangeKernel(entry, cl::NullRange, round_up(padded / lanes_, group), group);
    staging_.resize(received / sizeof(double));
    queue_.enqueueReadBuffer(output_, CL_TRUE, 0, received, staging_.data());

    for (int m = 0; m < batch.layout().size(); ++m) {
      const auto [values, summed] = batch.outputs.at(m);
      const double* results = staging_.data() + m * padded;
      if (values != nullptr && !summed) std::copy_n(results, rows, values + first);
      for (std::size_t row = 0; values != nullptr && summed && row < rows; ++row) totals.at(m).add(results[row]);
    }
    return sent + received;
  }

  cl::Device device_;
  std::size_t number_;
  std::size_t lanes_;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::map<std::tuple<const Kernel*, int, int>, cl::Kernel> entry_points_;
  cl::Buffer input_, output_;
  std::vector<double> staging_;
};

std::vector<Backend*> find_devices() {
  std::vector<Backend*> backends;
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return backends;  // No driver.
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const cl::Device& device : devices) {
      // Never deleted: at exit a driver may be gone before our destructors run.
      if (device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0)
        backends.push_back(new OpenClBackend(device, backends.size()));
    }
  }
  return backends;
}

}  // namespace

const std::vector<Backend*>& opencl_backends() {
  static const auto* const backends = new std::vector<Backend*>(find_devices());
  return *backends;
}

}  // namespace admb
