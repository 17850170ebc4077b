#include "admb/device/cache.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"

namespace admb::cache {
namespace {

namespace fs = std::filesystem;

std::string digest(std::string_view bytes) { return fmt::format("{:016x}", std::hash<std::string_view>()(bytes)); }

/// Empty if there is no folder to trust.
fs::path file_for(std::string_view key) {
  const fs::path folder = folder_for("kernels");
  return folder.empty() ? folder : folder / digest(key);
}

/// A file holds this, and then the bytes.
std::string heading(std::string_view key, std::string_view bytes) { return digest(bytes).append(key); }

}  // namespace

fs::path folder_for(const std::string& kind) {
  const char* given = std::getenv("ADMB_CACHE");
  const bool is_given = given != nullptr && *given != '\0';
  if (!is_given && platform::cache_folder().empty()) return {};
  fs::path folder = is_given ? given : platform::cache_folder() / "admb-cl" / kind;
  std::error_code problem;
  if (fs::create_directories(folder, problem)) fs::permissions(folder, fs::perms::owner_all, problem);
  if (problem) return {};
  if (platform::is_private(folder)) return folder;
  static bool has_warned = false;
  if (!std::exchange(has_warned, true))
    warn(fmt::format("another user can write to {}, so it is not used as a cache of {}", folder.string(), kind));
  return {};
}

std::optional<std::string> find(std::string_view key) {
  const fs::path file = file_for(key);
  std::error_code ignored;
  if (file.empty() || !fs::exists(file, ignored)) return std::nullopt;
  try {
    const std::string whole = read_file(file);
    std::string bytes = whole.substr(std::min(whole.size(), heading(key, "").size()));
    if (whole.starts_with(heading(key, bytes))) return bytes;
    warn(fmt::format("the cache file {} is corrupt, so what it held is made again", file.string()));
  } catch (const Error&) {
    warn(fmt::format("the cache file {} cannot be read, so what it held is made again", file.string()));
  }
  fs::remove(file, ignored);
  return std::nullopt;
}

void store(std::string_view key, std::string_view bytes) {
  try {
    if (const fs::path file = file_for(key); !file.empty()) write_file(file, heading(key, bytes).append(bytes));
  } catch (const Error&) {
    return;  // The next run does the work again.
  }
}

}  // namespace admb::cache
