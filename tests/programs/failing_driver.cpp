// Preloaded, this makes call number $FAIL_AT of the OpenCL function $FAIL fail, and every later one.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

namespace {

bool fails(const char* function) {
  static int calls = 0;
  return std::strcmp(std::getenv("FAIL"), function) == 0 && ++calls >= std::atoi(std::getenv("FAIL_AT"));
}

}  // namespace

#define REAL(function) reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function))

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  const cl_int status = REAL(clBuildProgram)(program, count, devices, options, notify, data);  // So that it has a log.
  return fails(__func__) ? CL_BUILD_PROGRAM_FAILURE : status;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  if (!fails(__func__)) return REAL(clCreateBuffer)(context, flags, size, host, status);
  *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint waits, const cl_event* events,
                              cl_event* done) {
  return fails(__func__) ? CL_OUT_OF_RESOURCES
                         : REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, items, group, waits, events, done);
}

/// Its failure is silent: the first number that comes back is wrong.
cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void* to,
                           cl_uint waits, const cl_event* events, cl_event* done) {
  const cl_int status = REAL(clEnqueueReadBuffer)(queue, buffer, blocks, offset, size, to, waits, events, done);
  if (fails(__func__)) *static_cast<double*>(to) -= 1;
  return status;
}

/// Its failure is to describe a lesser device: no doubles, no unified memory, or buffers of 1 MB at most.
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info fact, size_t size, void* to, size_t* size_found) {
  constexpr cl_device_info sharing = 0x1053;  // CL_DEVICE_SVM_CAPABILITIES, of OpenCL 2.0.
  const cl_int status = REAL(clGetDeviceInfo)(device, fact, size, to, size_found);
  const char* lack = fact == CL_DEVICE_DOUBLE_FP_CONFIG     ? "doubles"
                     : fact == sharing                      ? "sharing"
                     : fact == CL_DEVICE_MAX_MEM_ALLOC_SIZE ? "room"
                                                            : "";
  if (to != nullptr && fails(lack)) *static_cast<cl_ulong*>(to) = fact == CL_DEVICE_MAX_MEM_ALLOC_SIZE ? 1 << 20 : 0;
  return status;
}
