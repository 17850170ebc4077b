#pragma once

#include <filesystem>
#include <optional>

namespace admb::platform {

/// How many cores this program may use: those that it may run on, or fewer if its container has a quota of CPU time.
[[nodiscard]] int usable_cores();

/// The least quota of CPU time that Linux's control groups, of either version, set on a process or on any group above
/// it, in cores and rounded up. Nothing if they set none. `membership` is the process's list of its groups, and `root`
/// the folder where they are mounted.
[[nodiscard]] std::optional<int> cores_by_quota(const std::filesystem::path& membership,
                                                const std::filesystem::path& root);

}  // namespace admb::platform
