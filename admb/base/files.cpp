#include "admb/base/files.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

#include "admb/base/error.hpp"
#include "admb/base/platform.hpp"

namespace admb {

std::string read_file(const std::filesystem::path& path) {
  std::error_code problem;
  const std::uintmax_t size = std::filesystem::file_size(path, problem);
  if (problem) throw Error("cannot read " + path.string() + ": " + problem.message());
  std::string bytes;
  bytes.reserve(size);
  platform::prefer_large_pages(bytes.data(), size);
  bytes.resize(size);
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw Error("cannot read " + path.string() + ": " + std::strerror(errno));
  }
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::path partial = path;
  partial += "." + std::to_string(std::random_device()()) + ".partial";  // Another run may write the same file.
  std::ofstream out(partial, std::ios::binary);
  out.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  out.close();
  std::error_code problem(out ? 0 : errno, std::generic_category());
  if (out) std::filesystem::rename(partial, path, problem);
  if (out && !problem) return;
  const std::string reason = problem.message();
  std::filesystem::remove(partial, problem);
  throw Error("", "cannot write " + path.string() + ": " + reason);
}

}  // namespace admb
