#pragma once

// OpenCL and CLBlast are sought when first needed, and not linked, so that a program starts where they are missing.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_TARGET_OPENCL_VERSION 200  // For clSVMAlloc, which is called only where a device says that it has it.
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/opencl.h>
#include <clblast_c.h>

#include <algorithm>
#include <cstddef>

namespace admb {

/// Whether this machine has the library. The first call loads it.
[[nodiscard]] bool has_opencl();
[[nodiscard]] bool has_clblast();

/// The address of a function of one of the two. Throws a DeviceFault if it is missing.
[[nodiscard]] void* opencl_function(const char* name);
[[nodiscard]] void* clblast_function(const char* name);

/// A function's name, as a template's argument.
template <std::size_t size>
struct FunctionName {
  constexpr FunctionName(const char (&given)[size]) { std::copy_n(given, size, letters); }
  char letters[size]{};
};

/// call() stands for a library's function, which it finds when it is first called.
template <void* (*find)(const char*), FunctionName name, class Function>
struct Unlinked;
template <void* (*find)(const char*), FunctionName name, class Result, class... Arguments>
struct Unlinked<find, name, Result(Arguments...)> {
  static Result call(Arguments... arguments) {
    static const auto function = reinterpret_cast<Result (*)(Arguments...)>(find(name.letters));
    return function(arguments...);
  }
};

}  // namespace admb

#define ADMB_OF_CLBLAST(name) admb::Unlinked<admb::clblast_function, #name, decltype(name)>::call
#define ADMB_OF_OPENCL(name) admb::Unlinked<admb::opencl_function, #name, decltype(name)>::call

// Those that we call, directly or through opencl.hpp. The linker reports any that is missing from this list.
#define clBuildProgram ADMB_OF_OPENCL(clBuildProgram)
#define clCreateBuffer ADMB_OF_OPENCL(clCreateBuffer)
#define clCreateCommandQueue ADMB_OF_OPENCL(clCreateCommandQueue)
#define clCreateContext ADMB_OF_OPENCL(clCreateContext)
#define clCreateKernel ADMB_OF_OPENCL(clCreateKernel)
#define clCreateProgramWithBinary ADMB_OF_OPENCL(clCreateProgramWithBinary)
#define clCreateProgramWithSource ADMB_OF_OPENCL(clCreateProgramWithSource)
#define clEnqueueFillBuffer ADMB_OF_OPENCL(clEnqueueFillBuffer)
#define clEnqueueMapBuffer ADMB_OF_OPENCL(clEnqueueMapBuffer)
#define clEnqueueNDRangeKernel ADMB_OF_OPENCL(clEnqueueNDRangeKernel)
#define clEnqueueReadBuffer ADMB_OF_OPENCL(clEnqueueReadBuffer)
#define clEnqueueUnmapMemObject ADMB_OF_OPENCL(clEnqueueUnmapMemObject)
#define clEnqueueWriteBuffer ADMB_OF_OPENCL(clEnqueueWriteBuffer)
#define clFinish ADMB_OF_OPENCL(clFinish)
#define clFlush ADMB_OF_OPENCL(clFlush)
#define clGetDeviceIDs ADMB_OF_OPENCL(clGetDeviceIDs)
#define clGetDeviceInfo ADMB_OF_OPENCL(clGetDeviceInfo)
#define clGetKernelWorkGroupInfo ADMB_OF_OPENCL(clGetKernelWorkGroupInfo)
#define clGetPlatformIDs ADMB_OF_OPENCL(clGetPlatformIDs)
#define clGetPlatformInfo ADMB_OF_OPENCL(clGetPlatformInfo)
#define clGetProgramBuildInfo ADMB_OF_OPENCL(clGetProgramBuildInfo)
#define clGetProgramInfo ADMB_OF_OPENCL(clGetProgramInfo)
#define clReleaseCommandQueue ADMB_OF_OPENCL(clReleaseCommandQueue)
#define clReleaseContext ADMB_OF_OPENCL(clReleaseContext)
#define clReleaseDevice ADMB_OF_OPENCL(clReleaseDevice)
#define clReleaseEvent ADMB_OF_OPENCL(clReleaseEvent)
#define clReleaseKernel ADMB_OF_OPENCL(clReleaseKernel)
#define clReleaseMemObject ADMB_OF_OPENCL(clReleaseMemObject)
#define clReleaseProgram ADMB_OF_OPENCL(clReleaseProgram)
#define clRetainCommandQueue ADMB_OF_OPENCL(clRetainCommandQueue)
#define clRetainContext ADMB_OF_OPENCL(clRetainContext)
#define clRetainDevice ADMB_OF_OPENCL(clRetainDevice)
#define clRetainEvent ADMB_OF_OPENCL(clRetainEvent)
#define clRetainKernel ADMB_OF_OPENCL(clRetainKernel)
#define clRetainMemObject ADMB_OF_OPENCL(clRetainMemObject)
#define clRetainProgram ADMB_OF_OPENCL(clRetainProgram)
#define clSVMAlloc ADMB_OF_OPENCL(clSVMAlloc)
#define clSVMFree ADMB_OF_OPENCL(clSVMFree)
#define clSetKernelArg ADMB_OF_OPENCL(clSetKernelArg)

#include <CL/opencl.hpp>
