#pragma once

#include "admb/device/opencl/opencl_queue.hpp"

namespace admb {

/// Puts a program on one device; null if it exceeds the largest buffer. `key` names the device in faults.
[[nodiscard]] std::unique_ptr<ResidentSweeps> sweeps_on_device(const SweepProgram& program, OpenClQueue& queue,
                                                               const std::string& key);

}  // namespace admb
