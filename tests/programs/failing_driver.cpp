// Preloaded, this makes call number $FAIL_AT of the OpenCL function $FAIL fail, and every later one. $FAIL may also
// name one of the faults below.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr size_t small_buffer = 1 << 20;
constexpr size_t small_group = 3;

bool is_chosen(const char* fault) { return std::strcmp(std::getenv("FAIL"), fault) == 0; }

bool fails(const char* function) {
  static int calls = 0;
  return is_chosen(function) && ++calls >= std::atoi(std::getenv("FAIL_AT"));
}

void stall_if(const char* fault) {
  if (!fails(fault)) return;
  std::fputs("The stand-in stalls.\n", stderr);
  while (true) pause();
}

}  // namespace

#define REAL(function) reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function))

/// As on a machine that lacks a library.
void* dlopen(const char* file, int mode) {
  const char* name = file != nullptr ? file : "";
  const bool is_hidden = (is_chosen("no CLBlast") && std::strstr(name, "libclblast") != nullptr) ||
                         (is_chosen("no OpenCL") && std::strstr(name, "libOpenCL") != nullptr);
  return REAL(dlopen)(is_hidden ? "a library that does not exist" : file, mode);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  stall_if("endless build");
  const cl_int status = REAL(clBuildProgram)(program, count, devices, options, notify, data);  // So that it has a log.
  return fails(__func__) ? CL_BUILD_PROGRAM_FAILURE : status;
}

/// As a driver that compiles a kernel only when it first runs.
cl_int clFinish(cl_command_queue queue) {
  if (gettid() != getpid()) stall_if("endless first launch");
  return REAL(clFinish)(queue);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info fact, size_t size, void* to, size_t* size_found) {
  return fails(__func__) ? CL_OUT_OF_HOST_MEMORY : REAL(clGetPlatformInfo)(platform, fact, size, to, size_found);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint most, cl_device_id* devices,
                      cl_uint* count) {
  return fails(__func__) ? CL_OUT_OF_RESOURCES : REAL(clGetDeviceIDs)(platform, type, most, devices, count);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info fact, size_t size,
                                void* to, size_t* size_found) {
  const cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, fact, size, to, size_found);
  if (to != nullptr && fact == CL_KERNEL_WORK_GROUP_SIZE && is_chosen("small groups"))
    *static_cast<size_t*>(to) = small_group;
  return status;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  if (is_chosen("room") && size > small_buffer) std::abort();
  if (!fails(__func__)) return REAL(clCreateBuffer)(context, flags, size, host, status);
  *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint waits, const cl_event* events,
                              cl_event* done) {
  if (is_chosen("small groups") && *group > small_group) return CL_INVALID_WORK_GROUP_SIZE;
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
  if (to != nullptr && fails(lack))
    *static_cast<cl_ulong*>(to) = fact == CL_DEVICE_MAX_MEM_ALLOC_SIZE ? small_buffer : 0;
  return status;
}
