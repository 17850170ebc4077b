#pragma once

#include <doctest/doctest.h>

#include "admb/device/dispatch.hpp"

/// The CPU, and each device in both precisions and, where it has it, with unified memory.
inline std::vector<admb::DeviceChoice> every_choice() {
  using namespace admb;
  std::vector<DeviceChoice> choices{{}};
  for (const DeviceFacts& device : opencl_devices()) {
    if (!device.has_doubles) continue;
    Backend* full = &opencl_backend({{device.number}});
    choices.push_back({full});
    choices.push_back({full, &opencl_backend({{device.number}, Precision::single})});
    if (device.has_unified_memory)
      choices.push_back({&opencl_backend({{device.number}, Precision::full, Memory::unified})});
  }
  return choices;
}

/// Makes a choice while it exists. The device must not fail, since the CPU would then pass the test for it.
class Using {
 public:
  explicit Using(const admb::DeviceChoice& choice) : tolerance(choice.single != nullptr ? 2e-5 : 1e-11) {
    admb::dispatch::use(choice);
  }
  Using(const Using&) = delete;
  Using& operator=(const Using&) = delete;
  ~Using() {
    CHECK(admb::dispatch::faults() == faults_);
    admb::dispatch::use({});
  }

  /// Relative, for a sum of densities or of their derivatives: some hundreds of ulp in single precision.
  const double tolerance;

 private:
  int faults_ = admb::dispatch::faults();
  admb::dispatch::SinglePrecision if_chosen_;
};
