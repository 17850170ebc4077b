#include "admb/base/archive.hpp"

#include <fmt/format.h>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"

namespace admb {
namespace {

/// The file's first line, with the FNV-1a hash of the rest.
std::string heading(const std::string& kind, std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return fmt::format("admb-cl {} {:016x}\n", kind, hash);
}

}  // namespace

void Archive::transfer(void* item, std::size_t size) {
  if (size == 0) return;
  if (is_loading_) {
    next_ += bytes_.copy(static_cast<char*>(item), size, next_);
  } else {
    bytes_.append(static_cast<const char*>(item), size);
  }
}

void Archive::write(const std::filesystem::path& file, const std::string& kind) const {
  write_file(file, heading(kind, bytes_) + bytes_);
}

void Archive::read(const std::filesystem::path& file, const std::string& kind, const std::string& hint) {
  bytes_ = read_file(file);
  next_ = bytes_.find('\n') + 1;
  is_loading_ = true;
  if (bytes_.compare(0, next_, heading(kind, std::string_view(bytes_).substr(next_))) != 0)
    throw Error("", fmt::format("{} is damaged, or another program wrote it\nhint: {}", file.string(), hint));
}

}  // namespace admb
