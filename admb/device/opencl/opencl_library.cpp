#include "admb/device/opencl/opencl_library.hpp"

#include "admb/base/error.hpp"
#include "admb/base/platform.hpp"
#include "admb/device/backend.hpp"

namespace admb {
namespace {

/// From the first of these libraries that has it; null if none does.
void* sought_in(const std::vector<std::string>& libraries, const char* name) {
  for (const std::string& library : libraries) {
    try {
      return platform::library_function(library, name);
    } catch (const Error&) {
      continue;
    }
  }
  return nullptr;
}

void* required_of(const std::vector<std::string>& libraries, const char* name) {
  void* function = sought_in(libraries, name);
  if (function == nullptr) throw DeviceFault(libraries.front() + " has no function " + name);
  return function;
}

}  // namespace

bool has_opencl() {
  static const bool is_found = sought_in(platform::opencl_libraries(), "clGetPlatformIDs") != nullptr;
  return is_found;
}

bool has_clblast() {
  static const bool is_found = sought_in(platform::clblast_libraries(), "CLBlastDgemm") != nullptr;
  return is_found;
}

void* opencl_function(const char* name) { return required_of(platform::opencl_libraries(), name); }

void* clblast_function(const char* name) { return required_of(platform::clblast_libraries(), name); }

}  // namespace admb
