#include "admb/device/opencl/opencl_queue.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>

#include "admb/device/cache.hpp"
#include "opencl_sources.hpp"

namespace admb {
namespace {

/// A density is long chains of dependent arithmetic, so a device with SIMD does better on two vectors at once.
std::size_t lanes_for(std::size_t preferred) { return preferred < 2 ? 1 : std::min<std::size_t>(2 * preferred, 8); }

/// A matrix that keeps its buffer alive.
struct LibraryMatrix {
  explicit LibraryMatrix(const DeviceMatrix& m)
      : buffer(m.array.buffer),
        first(m.first),
        stride(m.stride),
        mode(m.transposed ? CLBlastTransposeYes : CLBlastTransposeNo) {}

  cl::Buffer buffer;
  std::size_t first, stride;
  CLBlastTranspose mode;
};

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
      group_size(
          std::bit_floor(std::min<std::size_t>({is_gpu ? 128U : 16U, device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                                device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0)}))),
      device_(device),
      context_(context),
      queue_(context, device),
      memory_(memory) {}

cl::Program OpenClQueue::build(const std::string& text, Keep keep) {
  const char* options = is_single ? "-cl-std=CL1.2 -w -cl-single-precision-constant" : "-cl-std=CL1.2 -w";
  const std::string key = fmt::format(
      "{}\n{}\n{}\n{}\n{}", cl::Platform(device_.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_VERSION>(),
      device_.getInfo<CL_DEVICE_NAME>(), device_.getInfo<CL_DRIVER_VERSION>(), options, text);
  // Only the building thread holds the program until it is built, since releasing one can wait for its build.
  struct Outcome {
    cl::Program program;
    std::vector<unsigned char> binary;
  };
  const auto outcome = std::make_shared<Outcome>();
  const std::optional<std::string> cached = keep == Keep::on_disk ? cache::find(key) : std::nullopt;
  wait_for_compiler([=, context = context_, device = device_] {
    if (cached) {
      try {
        outcome->program = cl::Program(context, {device}, {{cached->begin(), cached->end()}});
        outcome->program.build(options);
        return;
      } catch (const cl::Error&) {  // NOLINT(bugprone-empty-catch)
        // A driver may refuse a sound binary of its own, as after an update that kept its version.
      }
    }
    outcome->program = cl::Program(context, text);
    outcome->program.build(options);
    if (keep == Keep::on_disk) outcome->binary = outcome->program.getInfo<CL_PROGRAM_BINARIES>().at(0);
  });
  const std::vector<unsigned char>& binary = outcome->binary;
  if (!binary.empty()) cache::store(key, {reinterpret_cast<const char*>(binary.data()), binary.size()});
  return outcome->program;
}

cl::Kernel OpenClQueue::kernel(const std::string& source, const char* name, std::size_t width, Keep keep) {
  // One self-contained text, since drivers' caches have missed changes to included files.
  const std::string text = fmt::format("#define LANES {}\n#define SINGLE {:d}\n#define GROUP {}\n{}{}", width,
                                       is_single, group_size, opencl_sources::real, source);
  auto known = programs_.find(text);
  if (known == programs_.end()) known = programs_.emplace(text, Built{build(text, keep)}).first;
  cl::Kernel& found = known->second.kernels[name];
  if (found() != nullptr) return found;
  const cl::Kernel made(known->second.program, name);
  // A kernel that needs many registers can have fewer work-items in a group than the device's limit.
  const std::size_t most = made.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_);
  uses_[made()] = {std::bit_floor(std::clamp<std::size_t>(most, 1, group_size))};
  return found = made;
}

void OpenClQueue::run_new_work(const std::function<void(cl::CommandQueue&)>& enqueue) {
  queue_.finish();  // Earlier work must not count as compiling.
  try {
    wait_for_compiler([enqueue, queue = queue_]() mutable {
      enqueue(queue);
      queue.finish();
    });
  } catch (const BuildAbandoned&) {
    *is_stalled_ = true;
    throw;
  }
}

void OpenClQueue::start(const cl::Kernel& kernel, std::size_t items) {
  if (items == 0) return;
  KernelUse& use = uses_.at(kernel());
  const auto enqueue = [kernel, items, size = use.group_size](cl::CommandQueue& queue) {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, round_up(items, size), size);
  };
  if (use.has_run) {
    enqueue(queue_);
  } else {
    run_new_work(enqueue);
  }
  use.has_run = true;
  ++traffic.launches;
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
    known = kernel(std::string(opencl_sources::sums) + opencl_sources::lstm + opencl_sources::row_operations +
                       opencl_sources::long_groups,
                   name, 1, Keep::in_memory);
  }
  return known;
}

void OpenClQueue::reserve(DeviceArray& array, std::size_t bytes) {
  bytes = std::max(bytes, sizeof(double));
  if (array.bytes >= bytes) return;
  // Some drivers accept a larger buffer, and fail only later.
  if (bytes > device_.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>())
    throw cl::Error(CL_INVALID_BUFFER_SIZE, "the check of a size");
  array.buffer = cl::Buffer();
  array = {};
  if (memory_ == Memory::unified) {
    void* address = clSVMAlloc(context_(), CL_MEM_READ_WRITE, bytes, 0);
    if (address == nullptr) throw cl::Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc");
    array.shared.reset(address, [context = context_, queue = queue_, is_stalled = is_stalled_](void* block) {
      if (*is_stalled) return;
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

void OpenClQueue::clear(const DeviceArray& array, std::size_t first, std::size_t count) {
  if (count > 0) queue_.enqueueFillBuffer(array.buffer, cl_uchar{0}, first * real_bytes, count * real_bytes);
}

void OpenClQueue::call_library(const ProductShape& shape, const LibraryCall& call) {
  const auto enqueue = [call](cl::CommandQueue& queue) {
    const int status = call(&queue());
    // CLBlast's static destructors can outlive the driver; this runs before them.
    [[maybe_unused]] static const int registered = std::atexit([] { ADMB_OF_CLBLAST(CLBlastClearCache)(); });
    if (status != CLBlastSuccess) throw cl::Error(status, "CLBlast");
  };
  if (known_products_.insert(shape).second) {
    run_new_work(enqueue);
  } else {
    enqueue(queue_);
  }
  ++traffic.launches;
  ++traffic.library_products;
}

void OpenClQueue::multiply_plainly(std::size_t rows, std::size_t inner, std::size_t columns, DeviceMatrix a,
                                   DeviceMatrix b, double keep, DeviceMatrix c) {
  const auto layout_of = [](const DeviceMatrix& m) {
    const auto stride = static_cast<cl_long>(m.stride);
    return cl_long4{{static_cast<cl_long>(m.first), m.transposed ? stride : 1, m.transposed ? 1 : stride, 0}};
  };
  launch(reduction("plain_product"), rows * columns, static_cast<int>(rows), static_cast<int>(inner),
         static_cast<int>(columns), a.array, layout_of(a), b.array, layout_of(b), Real{keep, is_single}, c.array,
         layout_of(c));
}

void OpenClQueue::multiply(std::size_t rows, std::size_t inner, std::size_t columns, DeviceMatrix a, DeviceMatrix b,
                           double keep, DeviceMatrix c) {
  if (!has_clblast()) return multiply_plainly(rows, inner, columns, a, b, keep, c);
  const auto call_of = [&](auto gemm) -> LibraryCall {
    return [=, a = LibraryMatrix(a), b = LibraryMatrix(b), c = LibraryMatrix(c)](cl_command_queue* queue) {
      return gemm(CLBlastLayoutColMajor, a.mode, b.mode, rows, columns, inner, 1, a.buffer(), a.first, a.stride,
                  b.buffer(), b.first, b.stride, keep, c.buffer(), c.first, c.stride, queue, nullptr);
    };
  };
  call_library({rows, columns, inner, a.transposed, b.transposed},
               is_single ? call_of(ADMB_OF_CLBLAST(CLBlastSgemm)) : call_of(ADMB_OF_CLBLAST(CLBlastDgemm)));
}

void OpenClQueue::multiply_vector(std::size_t rows, std::size_t columns, DeviceMatrix a, DeviceMatrix x,
                                  DeviceMatrix y) {
  if (!has_clblast())
    return multiply_plainly(a.transposed ? columns : rows, a.transposed ? rows : columns, 1, a, x, 0, y);
  clear(y.array, y.first, a.transposed ? columns : rows);  // GEMV reads its result even when told to overwrite it.
  const auto call_of = [&](auto gemv) -> LibraryCall {
    return [=, a = LibraryMatrix(a), x = LibraryMatrix(x), y = LibraryMatrix(y)](cl_command_queue* queue) {
      return gemv(CLBlastLayoutColMajor, a.mode, rows, columns, 1, a.buffer(), a.first, a.stride, x.buffer(), x.first,
                  1, 0, y.buffer(), y.first, 1, queue, nullptr);
    };
  };
  call_library({rows, columns, 0, a.transposed, false},
               is_single ? call_of(ADMB_OF_CLBLAST(CLBlastSgemv)) : call_of(ADMB_OF_CLBLAST(CLBlastDgemv)));
}

}  // namespace admb
