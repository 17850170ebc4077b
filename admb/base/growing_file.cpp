#include "admb/base/growing_file.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <iterator>

#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"

namespace admb {

void GrowingFile::check(const std::filesystem::path& folder) const {
  if (name.empty() || (written == 0 && !std::filesystem::exists(folder / name))) return;
  std::error_code problem;
  const std::uintmax_t size = std::filesystem::file_size(folder / name, problem);
  if (!problem && size >= written && size <= written + pending.size()) {
    std::ifstream file(folder / name, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(written));
    if (pending.starts_with(std::string(std::istreambuf_iterator<char>(file), {}))) return;
  }
  throw Error("", fmt::format("{} has been {} since the chain wrote it\nhint: put the chain's own file back, or start "
                              "a new chain without -mcr",
                              (folder / name).string(), problem ? "removed" : "changed"));
}

void GrowingFile::flush(const std::filesystem::path& folder) {
  if (name.empty() || (pending.empty() && written > 0)) return;
  const platform::FailingAtSizeLimit no_signal;
  std::ofstream file(folder / name, std::ios::binary | (written > 0 ? std::ios::in : std::ios::trunc));
  file.seekp(static_cast<std::streamoff>(written));
  file.write(pending.data(), static_cast<std::streamsize>(pending.size()));
  file.close();
  if (!file) throw cannot_write(folder / name, errno);
  written += pending.size();
  pending.clear();
}

}  // namespace admb
