#include "admb/device/backend.hpp"

namespace admb {

const std::vector<DeviceFacts>& opencl_devices() {
  static const std::vector<DeviceFacts> none;
  return none;
}

Backend& opencl_backend(const OpenClSetup& /*setup*/) { throw DeviceFault("this build of admb-cl has no OpenCL"); }

}  // namespace admb
