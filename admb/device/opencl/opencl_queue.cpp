#include "admb/device/opencl/opencl_queue.hpp"

#include <clblast_c.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "admb/device/cache.hpp"
#include "opencl_sources.hpp"

namespace admb {
namespace {

/// A density is long chains of dependent arithmetic, so a device with SIMD does better on two vectors at once.
std::size_t lanes_for(std::size_t preferred) { return preferred < 2 ? 1 : std::min<std::size_t>(2 * preferred, 8); }

CLBlastTranspose mode_of(const DeviceMatrix& m) { return m.transposed ? CLBlastTransposeYes : CLBlastTransposeNo; }

}  // namespace

OpenClQueue::OpenClQueue(const cl::Device& device, const cl::Context& context, Precision precision, Memory memory)
    : is_gpu((device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) == 0),
      is_single(precision == Precision::single),
      lanes(lanes_for(is_single ? device.getInfo<CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT>()
                                : device.getInfo<CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE>())),
      real_bytes(is_single ? sizeof(float) : sizeof(double)),
      compute_units(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
      // CLBlast counts in ints.
      most_reals(std::min<std::size_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() / real_bytes, INT_MAX)),
      group_size(std::min<std::size_t>(is_gpu ? 128 : 16, device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>())),
      device_(device),
      context_(context),
      queue_(context, device),
      memory_(memory) {}

cl::Program OpenClQueue::build(const std::string& text, Keep keep) {
  const char* options = is_single ? "-cl-std=CL1.2 -w -cl-single-precision-constant" : "-cl-std=CL1.2 -w";
  const std::string key = fmt::format(
      "{}\n{}\n{}\n{}\n{}", cl::Platform(device_.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_VERSION>(),
      device_.getInfo<CL_DEVICE_NAME>(), device_.getInfo<CL_DRIVER_VERSION>(), options, text);
  if (const std::optional<std::string> binary = keep == Keep::on_disk ? cache::find(key) : std::nullopt) {
    try {
      cl::Program program(context_, {device_}, {{binary->begin(), binary->end()}});
      program.build(options);
      return program;
    } catch (const cl::Error&) {  // NOLINT(bugprone-empty-catch)
      // A driver may refuse a sound binary of its own, as after an update that kept its version.
    }
  }
  cl::Program program(context_, text);
  program.build(options);
  if (keep == Keep::in_memory) return program;
  const std::vector<unsigned char> binary = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
  cache::store(key, {reinterpret_cast<const char*>(binary.data()), binary.size()});
  return program;
}

cl::Kernel OpenClQueue::kernel(const std::string& source, const char* name, std::size_t width, Keep keep) {
  // One self-contained text, since drivers' caches have missed changes to included files.
  const std::string text = fmt::format("#define LANES {}\n#define SINGLE {:d}\n#define GROUP {}\n{}{}", width,
                                       is_single, group_size, opencl_sources::real, source);
  auto known = programs_.find(text);
  if (known == programs_.end()) known = programs_.emplace(text, build(text, keep)).first;
  return {known->second, name};
}

cl::Kernel& OpenClQueue::reduction(const char* name) {
  cl::Kernel& known = reductions_[name];
  if (known() == nullptr)
    known = kernel(std::string(opencl_sources::sums) + opencl_sources::reductions, name, 1, Keep::on_disk);
  return known;
}

cl::Kernel& OpenClQueue::row_operation(const char* name) {
  cl::Kernel& known = row_operations_[name];
  if (known() == nullptr) {
    known = kernel(std::string(opencl_sources::sums) + opencl_sources::lstm + opencl_sources::row_operations, name, 1,
                   Keep::in_memory);
  }
  return known;
}

void OpenClQueue::reserve(DeviceArray& array, std::size_t bytes) {
  bytes = std::max(bytes, sizeof(double));
  if (array.bytes >= bytes) return;
  array.buffer = cl::Buffer();
  array = {};
  if (memory_ == Memory::unified) {
    void* address = clSVMAlloc(context_(), CL_MEM_READ_WRITE, bytes, 0);
    if (address == nullptr) throw cl::Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc");
    array.shared.reset(address, [context = context_, queue = queue_](void* block) {
      clFinish(queue());
      clSVMFree(context(), block);
    });
  }
  array.buffer =
      cl::Buffer(context_, CL_MEM_READ_WRITE | (array.shared ? CL_MEM_USE_HOST_PTR : 0), bytes, array.shared.get());
  array.bytes = bytes;
}

void OpenClQueue::write_bytes(const DeviceArray& array, std::size_t offset, const void* from, std::size_t bytes) {
  traffic.bytes += bytes;
  if (bytes == 0) return;
  if (!array.shared) {
    queue_.enqueueWriteBuffer(array.buffer, CL_TRUE, offset, bytes, from);
    return;
  }
  void* place = queue_.enqueueMapBuffer(array.buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, offset, bytes);
  queue_.enqueueUnmapMemObject(array.buffer, std::memcpy(place, from, bytes));
}

void OpenClQueue::read_bytes(const DeviceArray& array, std::size_t offset, void* to, std::size_t bytes) {
  traffic.bytes += bytes;
  if (bytes == 0) return;
  if (!array.shared) {
    queue_.enqueueReadBuffer(array.buffer, CL_TRUE, offset, bytes, to);
    return;
  }
  void* place = queue_.enqueueMapBuffer(array.buffer, CL_TRUE, CL_MAP_READ, offset, bytes);
  std::memcpy(to, place, bytes);
  queue_.enqueueUnmapMemObject(array.buffer, place);
}

void OpenClQueue::write(const DeviceArray& array, std::size_t first, std::span<const double> values) {
  if (!is_single) return write_bytes(array, first * real_bytes, values.data(), values.size_bytes());
  floats_.assign(values.begin(), values.end());
  write_bytes(array, first * real_bytes, floats_.data(), floats_.size() * real_bytes);
}

void OpenClQueue::read(const DeviceArray& array, std::size_t first, std::span<double> values) {
  if (!is_single) return read_bytes(array, first * real_bytes, values.data(), values.size_bytes());
  floats_.resize(values.size());
  read_bytes(array, first * real_bytes, floats_.data(), floats_.size() * real_bytes);
  std::ranges::copy(floats_, values.begin());
}

void OpenClQueue::finish_product(int status) {
  // CLBlast's static destructors can outlive the driver; this runs before them.
  [[maybe_unused]] static const int registered = std::atexit([] { CLBlastClearCache(); });
  if (status != CLBlastSuccess) throw cl::Error(status, "CLBlast");
  ++traffic.launches;
  ++traffic.library_products;
}

void OpenClQueue::multiply(std::size_t rows, std::size_t inner, std::size_t columns, DeviceMatrix a, DeviceMatrix b,
                           double keep, DeviceMatrix c) {
  const auto call = [&](auto gemm) {
    return gemm(CLBlastLayoutColMajor, mode_of(a), mode_of(b), rows, columns, inner, 1, a.array.buffer(), a.first,
                a.stride, b.array.buffer(), b.first, b.stride, keep, c.array.buffer(), c.first, c.stride, &queue_(),
                nullptr);
  };
  finish_product(is_single ? call(CLBlastSgemm) : call(CLBlastDgemm));
}

void OpenClQueue::multiply_vector(std::size_t rows, std::size_t columns, DeviceMatrix a, DeviceMatrix x,
                                  DeviceMatrix y) {
  const std::size_t count = a.transposed ? columns : rows;
  launch(reduction("clear"), count, y.array, static_cast<cl_long>(y.first), static_cast<int>(count));
  const auto call = [&](auto gemv) {
    return gemv(CLBlastLayoutColMajor, mode_of(a), rows, columns, 1, a.array.buffer(), a.first, a.stride,
                x.array.buffer(), x.first, 1, 0, y.array.buffer(), y.first, 1, &queue_(), nullptr);
  };
  finish_product(is_single ? call(CLBlastSgemv) : call(CLBlastDgemv));
}

}  // namespace admb
