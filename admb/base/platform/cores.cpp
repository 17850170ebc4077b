#include "admb/base/platform/cores.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <fstream>
#include <string>

namespace admb::platform {
namespace {

/// Opening a missing file would start the search for its other spellings; see fopen.cpp.
std::ifstream opened_if_present(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::filesystem::exists(file, ignored) ? std::ifstream(file) : std::ifstream();
}

/// In cores; infinite where the quota is missing, "max" or -1.
double quota_of_group(const std::filesystem::path& folder) {
  double allowed = 0;
  double period = 0;
  if (!(opened_if_present(folder / "cpu.max") >> allowed >> period)) {
    opened_if_present(folder / "cpu.cfs_quota_us") >> allowed;
    opened_if_present(folder / "cpu.cfs_period_us") >> period;
  }
  return allowed > 0 && period > 0 ? allowed / period : HUGE_VAL;
}

}  // namespace

std::optional<int> cores_by_quota(const std::filesystem::path& membership, const std::filesystem::path& root) {
  double least = HUGE_VAL;
  std::ifstream lines = opened_if_present(membership);
  // A line is NUMBER:CONTROLLERS:GROUP, with no controllers in version 2.
  for (std::string number, controllers, group;
       std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    // A container has its own group at the root, whatever the list calls it.
    std::filesystem::path folder = root / controllers;
    least = std::min(least, quota_of_group(folder));
    for (const std::filesystem::path& part : std::filesystem::path(group).relative_path()) {
      folder /= part;
      least = std::min(least, quota_of_group(folder));
    }
  }
  return least < INT_MAX ? std::optional(static_cast<int>(std::ceil(least))) : std::nullopt;
}

}  // namespace admb::platform
