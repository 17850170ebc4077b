#pragma once

#include <iosfwd>
#include <string>

#include "admb/device/backend.hpp"

namespace admb {

/// One line for the CPU and each device, numbered from 1.
[[nodiscard]] std::string list_backends();

/// Where a run does its work.
struct DeviceChoice {
  Backend* full = &cpu_backend();
  Backend* single = nullptr;  ///< For the first steps of each phase; null unless that precision was asked for.
  /// Fused sums move to what this returns, unless it is null, once that is likely to pay.
  Backend* (*find_candidate)() = nullptr;
};

/// What `name` chooses: auto, cpu, gpu, opencl, opencl:N, opencl:N,M and so on, or ask, which prompts on `out` and
/// reads `in`. Throws if there is no such device, listing what there is, or if it cannot do what is asked. `auto` and
/// `cpu` do not start OpenCL.
[[nodiscard]] DeviceChoice choose_devices(std::string name, Precision precision, Memory memory, std::istream& in,
                                          std::ostream& out);

}  // namespace admb
