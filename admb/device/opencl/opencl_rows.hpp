#pragma once

#include "admb/device/opencl/opencl_queue.hpp"

namespace admb {

/// Shares the rows out among the devices, in pieces that fit their largest buffer. `key` names them in messages.
[[nodiscard]] std::unique_ptr<ResidentRows> load_on_devices(const RowData& data, std::span<OpenClQueue> queues,
                                                            const std::string& key);

/// What the queues have counted since the last call.
[[nodiscard]] Traffic take_traffic(std::span<OpenClQueue> queues);

}  // namespace admb
