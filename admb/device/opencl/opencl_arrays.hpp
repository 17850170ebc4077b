#pragma once

#include "admb/device/opencl/opencl_queue.hpp"

namespace admb {

/// Puts a program's arrays on one device; null if they exceed its largest buffer, or a row is too long for a
/// work-item. `key` names the device in faults.
[[nodiscard]] std::unique_ptr<ResidentArrays> hold_on_device(const ArrayProgram& program, OpenClQueue& queue,
                                                             const std::string& key);

}  // namespace admb
