#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <tuple>
#include <utility>

#include "admb/base/error.hpp"
#include "admb/device/opencl/opencl_arrays.hpp"
#include "admb/device/opencl/opencl_rows.hpp"
#include "admb/device/opencl/opencl_source.hpp"
#include "admb/device/opencl/opencl_sweeps.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

constexpr std::size_t rows_a_launch = 64 * tile_rows;  // Keeps the buffers to 40 MB at most.

struct Driver {
  std::vector<cl::Device> devices;
  std::vector<DeviceFacts> facts;
  std::map<std::size_t, cl::Context> contexts;  ///< One a device, since CLBlast builds its kernels for each.
};

void add_device(Driver& driver, const cl::Platform& platform, const cl::Device& device) {
  const bool is_gpu =
      (device.getInfo<CL_DEVICE_TYPE>() & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) == CL_DEVICE_TYPE_GPU;
  cl_device_svm_capabilities sharing = 0;  // Before OpenCL 2.0 the question is an error, and leaves this alone.
  clGetDeviceInfo(device(), CL_DEVICE_SVM_CAPABILITIES, sizeof sharing, &sharing, nullptr);
  driver.facts.push_back({driver.devices.size(),
                          fmt::format("{} ({}, {})", device.getInfo<CL_DEVICE_NAME>(), is_gpu ? "a GPU" : "not a GPU",
                                      platform.getInfo<CL_PLATFORM_NAME>()),
                          is_gpu, device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0, sharing != 0});
  driver.devices.push_back(device);
}

/// Runs `query`. A driver that fails in it is only left out, since the others, or the CPU, can do the work.
template <class Query>
void unless_broken(const char* subject, const Query& query) {
  try {
    query();
  } catch (const cl::Error& error) {
    if (error.err() == CL_PLATFORM_NOT_FOUND_KHR || error.err() == CL_DEVICE_NOT_FOUND) return;  // There is none.
    warn(fmt::format("{} cannot be used: {}", subject, explained(error)));
  }
}

Driver find_devices() {
  Driver driver;
  std::vector<cl::Platform> platforms;
  cl_uint count = 0;
  if (!has_opencl() || (clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS && count == 0)) return driver;
  unless_broken("OpenCL", [&] { cl::Platform::get(&platforms); });
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    unless_broken("an OpenCL driver", [&] { platform.getDevices(CL_DEVICE_TYPE_ALL, &devices); });
    for (const cl::Device& device : devices)
      unless_broken("an OpenCL device", [&] { add_device(driver, platform, device); });
  }
  return driver;
}

/// Never deleted, like the back ends: at exit a driver may be gone before our destructors run.
Driver& driver() {
  static Driver& only = *new Driver(find_devices());
  return only;
}

/// Sends some rows of a batch to one device, and takes their results back.
class BatchRunner {
 public:
  explicit BatchRunner(OpenClQueue& queue) : queue_(queue) {}

  void start(const Batch& batch, std::size_t first, std::size_t rows) {
    first_ = first;
    rows_ = rows;
    if (rows == 0) return;
    const std::size_t lanes = queue_.lanes;
    cl_int4 offset{};
    cl_int4 step{};
    staging_.clear();
    for (int i = 0; i < batch.kernel->arity; ++i) {
      const auto [values, shared] = batch.arguments.at(i);
      offset.s[i] = static_cast<int>(staging_.size() / lanes);
      step.s[i] = shared ? 0 : 1;
      staging_.insert(staging_.end(), shared ? values : values + first, shared ? values + 1 : values + first + rows);
      staging_.resize(round_up(staging_.size(), lanes), double{staging_.back()});
    }
    const std::size_t padded = round_up(rows, lanes);
    queue_.reserve(input_, staging_.size() * queue_.real_bytes);
    queue_.reserve(output_, padded * batch.layout().size() * queue_.real_bytes);
    queue_.write(input_, 0, staging_);
    cl::Kernel& entry = entry_points_[{batch.kernel, batch.order, batch.order == 0 ? 0 : batch.first_variable}];
    if (entry() == nullptr) entry = queue_.kernel(batch_source(batch), "batch", lanes, OpenClQueue::Keep::in_memory);
    queue_.launch(entry, padded / lanes, input_, offset, step, static_cast<int>(padded / lanes), output_);
    queue_.flush();
  }

  void finish(const Batch& batch, std::array<CompensatedSum, most_coefficients>& totals) {
    const std::size_t padded = round_up(rows_, queue_.lanes);
    staging_.resize(padded * batch.layout().size());
    queue_.read(output_, 0, staging_);
    for (int m = 0; m < batch.layout().size(); ++m) {
      const auto [values, summed] = batch.outputs.at(m);
      const double* results = staging_.data() + m * padded;
      if (values != nullptr && !summed) std::copy_n(results, rows_, values + first_);
      for (std::size_t row = 0; values != nullptr && summed && row < rows_; ++row) totals.at(m).add(results[row]);
    }
  }

 private:
  OpenClQueue& queue_;
  std::map<std::tuple<const Kernel*, int, int>, cl::Kernel> entry_points_;
  DeviceArray input_, output_;
  std::vector<double> staging_;
  std::size_t first_ = 0, rows_ = 0;
};

struct Span {
  std::size_t first, count;
};

/// Sends a block of a matrix of `height` x `width`, and returns how its transpose lies on the device.
DeviceMatrix send_block(OpenClQueue& queue, DeviceArray& to, DenseOperand matrix, std::size_t height, std::size_t width,
                        Span rows, Span columns) {
  if (matrix.transposed) std::swap(rows, columns);
  std::vector<double> block;
  block.reserve(rows.count * columns.count);
  for (std::size_t i = rows.first; i < rows.first + rows.count; ++i) {
    const double* row = matrix.values + i * (matrix.transposed ? height : width) + columns.first;
    block.insert(block.end(), row, row + columns.count);
  }
  queue.reserve(to, block.size() * queue.real_bytes);
  queue.write(to, 0, block);
  return {to, 0, columns.count, matrix.transposed};
}

void multiply_block(OpenClQueue& queue, const DenseProduct& p, Span rows, Span inner, Span columns) {
  std::array<DeviceArray, 3> arrays;
  const DeviceMatrix left = send_block(queue, arrays[0], p.left, p.rows, p.inner, rows, inner);
  const DeviceMatrix right = send_block(queue, arrays[1], p.right, p.inner, p.columns, inner, columns);
  std::vector<double> block(rows.count * columns.count);
  queue.reserve(arrays[2], block.size() * queue.real_bytes);
  queue.multiply(columns.count, inner.count, rows.count, right, left, 0, {arrays[2], 0, columns.count});
  queue.read(arrays[2], 0, block);
  for (std::size_t i = 0; i < rows.count; ++i) {
    double* to = p.result + (rows.first + i) * p.columns + columns.first;
    std::transform(to, to + columns.count, &block[i * columns.count], to, std::plus());
  }
}

class OpenClBackend final : public Backend {
 public:
  explicit OpenClBackend(OpenClSetup setup)
      : setup_(std::move(setup)), key_(fmt::format("opencl:{}", fmt::join(setup_.devices, ","))) {}

  [[nodiscard]] std::string key() const override { return key_; }
  [[nodiscard]] Precision precision() const override { return setup_.precision; }

  [[nodiscard]] std::string description() const override {
    std::string text;
    for (const std::size_t number : setup_.devices)
      text += (text.empty() ? "" : " and ") + driver().facts[number].description;
    return text;
  }

  Traffic evaluate(const Batch& batch) override {
    return naming_faults(key_, batch.kernel->name, [&] {
      open();
      std::array<CompensatedSum, most_coefficients> totals;
      std::size_t share = std::min(rows_a_launch, (batch.rows + runners_.size() - 1) / runners_.size());
      for (const OpenClQueue& queue : queues_)
        share = std::min(share, queue.most_reals / most_coefficients / queue.lanes * queue.lanes);
      for (std::size_t first = 0; first < batch.rows;) {
        for (BatchRunner& runner : runners_) {
          const std::size_t rows = std::min(share, batch.rows - first);
          runner.start(batch, std::exchange(first, first + rows), rows);
        }
        for (BatchRunner& runner : runners_) runner.finish(batch, totals);
      }
      for (int m = 0; m < batch.layout().size(); ++m) {
        if (batch.outputs[m].values != nullptr && batch.outputs[m].summed) *batch.outputs[m].values = totals[m].value();
      }
      return take_traffic(queues_);
    });
  }

  /// On the first device, in blocks that fit. The result is untouched if that fails, so that the CPU can start afresh.
  Traffic multiply(const DenseProduct& product) override {
    return naming_faults(key_, "a matrix product", [&] {
      open();
      std::vector<double> total(product.result, product.result + product.rows * product.columns);
      DenseProduct p = product;
      p.result = total.data();
      const auto side = static_cast<std::size_t>(std::sqrt(static_cast<double>(queues_[0].most_reals) / 4));
      const auto span = [&](std::size_t first, std::size_t size) { return Span{first, std::min(side, size - first)}; };
      for (std::size_t i = 0; i < p.rows; i += side) {
        for (std::size_t j = 0; j < p.columns; j += side) {
          for (std::size_t k = 0; k < p.inner; k += side)
            multiply_block(queues_[0], p, span(i, p.rows), span(k, p.inner), span(j, p.columns));
        }
      }
      std::ranges::copy(total, product.result);
      return take_traffic(queues_);
    });
  }

  std::unique_ptr<ResidentRows> load(const RowData& data, Traffic& traffic) override {
    return naming_faults(key_, "taking the data of a fused sum", [&] {
      open();
      std::unique_ptr<ResidentRows> rows = load_on_devices(data, queues_, key_);
      traffic = take_traffic(queues_);
      return rows;
    });
  }

  /// On the first device, since a step may read any row.
  std::unique_ptr<ResidentArrays> hold(const ArrayProgram& program, Traffic& traffic) override {
    return naming_faults(key_, "taking the data of row operations", [&] {
      open();
      std::unique_ptr<ResidentArrays> arrays = hold_on_device(program, queues_[0], key_);
      traffic = take_traffic(queues_);
      return arrays;
    });
  }

  /// Likewise.
  std::unique_ptr<ResidentSweeps> hold_sweeps(const SweepProgram& program, Traffic& traffic) override {
    return naming_faults(key_, "taking the data of the random effects", [&] {
      open();
      std::unique_ptr<ResidentSweeps> sweeps = sweeps_on_device(program, queues_[0], key_);
      traffic = take_traffic(queues_);
      return sweeps;
    });
  }

 private:
  void open() {
    queues_.reserve(setup_.devices.size());
    while (queues_.size() < setup_.devices.size()) {
      const std::size_t number = setup_.devices[queues_.size()];
      const cl::Device& device = driver().devices[number];
      const cl::Context& context = driver().contexts.try_emplace(number, device).first->second;
      runners_.emplace_back(queues_.emplace_back(device, context, setup_.precision, setup_.memory));
    }
  }

  OpenClSetup setup_;
  std::string key_;
  std::vector<OpenClQueue> queues_;
  std::deque<BatchRunner> runners_;
};

}  // namespace

const std::vector<DeviceFacts>& opencl_devices() { return driver().facts; }

Backend& opencl_backend(const OpenClSetup& setup) {
  static auto& backends = *new std::map<OpenClSetup, OpenClBackend>;
  return backends.try_emplace(setup, setup).first->second;
}

}  // namespace admb
