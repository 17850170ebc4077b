#pragma once

#include <fmt/format.h>

#include <functional>

#include "admb/device/backend.hpp"
#include "admb/device/opencl/opencl_library.hpp"

/// What keeps a driver's errors, and its slowness, from ending or holding up a run.
namespace admb {

/// As in "clCreateBuffer returned -4, CL_MEM_OBJECT_ALLOCATION_FAILURE: the device is out of memory".
[[nodiscard]] std::string explained(const cl::Error& error);

/// Nobody waits for a driver's compiler any longer. what() says why.
class BuildAbandoned : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs work in which a driver may compile, and passes on what it throws. OpenCL cannot cancel a build, so the work
/// has a thread of its own, and must own all that it uses. That thread is left behind, with a BuildAbandoned, after
/// $ADMB_BUILD_SECONDS or once the run is interrupted.
void wait_for_compiler(std::function<void()> work);

/// Runs `work`, and turns OpenCL's errors into a DeviceFault that names the device and the task.
template <class Work>
auto naming_faults(const std::string& device, const char* task, const Work& work) {
  try {
    return work();
  } catch (const cl::BuildError& error) {
    const cl::BuildLogType logs = error.getBuildLog();
    throw DeviceFault(
        fmt::format("{} cannot build {}: {}\n{}", device, task, explained(error), logs.empty() ? "" : logs[0].second));
  } catch (const cl::Error& error) {
    throw DeviceFault(fmt::format("{} failed in {}: {}", device, task, explained(error)));
  } catch (const BuildAbandoned& reason) {
    throw DeviceFault(fmt::format("{} was still building {} {}", device, task, reason.what()));
  }
}

}  // namespace admb
