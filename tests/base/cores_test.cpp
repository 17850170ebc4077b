#include "admb/base/platform/cores.hpp"

#include <doctest/doctest.h>

#include <fstream>
#include <map>
#include <random>
#include <string>

namespace {

namespace fs = std::filesystem;

/// The quota of a process with this list of groups, among groups that have these files; 0 for none.
int quota_with(const std::string& membership, const std::map<std::string, std::string>& files) {
  const fs::path root = fs::temp_directory_path() / ("admb-groups-" + std::to_string(std::random_device()()));
  fs::create_directories(root);
  std::ofstream(root / "membership") << membership;
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const int cores = admb::platform::cores_by_quota(root / "membership", root).value_or(0);
  fs::remove_all(root);
  return cores;
}

}  // namespace

TEST_CASE("the least quota of a control group and of those above it limits the cores") {
  CHECK(quota_with("0::/\n", {{"cpu.max", "max 100000\n"}}) == 0);
  CHECK(quota_with("0::/\n", {{"cpu.max", "150000 100000\n"}}) == 2);
  CHECK(quota_with("0::/a/b\n", {{"a/cpu.max", "300000 100000\n"}, {"a/b/cpu.max", "800000 100000\n"}}) == 3);
  CHECK(quota_with("", {}) == 0);

  const std::string first_version = "5:cpuset:/\n4:cpu,cpuacct:/docker/1f\n";
  const auto with_quota = [&](const char* quota) {
    return quota_with(first_version,
                      {{"cpu,cpuacct/cpu.cfs_quota_us", quota}, {"cpu,cpuacct/cpu.cfs_period_us", "100000"}});
  };
  CHECK(with_quota("-1\n") == 0);
  CHECK(with_quota("20000\n") == 1);
}
