#include "admb/base/archive.hpp"

#include <fmt/format.h>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"
#include "admb/base/partial_file.hpp"

namespace admb {
namespace {

/// The file's first line, with the hash of the rest.
std::string heading(const std::string& kind, std::uint64_t hash) {
  return fmt::format("admb-cl {} {:016x}\n", kind, hash);
}

}  // namespace

std::uint64_t checksum(std::string_view bytes, std::uint64_t so_far) {
  for (const char byte : bytes) so_far = (so_far ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return so_far;
}

Archive::Archive(const std::string& kind) : version_(std::atoi(kind.c_str() + (kind.rfind(' ') + 1))) {}

void Archive::transfer(void* item, std::size_t size) {
  if (size == 0) return;
  if (is_loading_) {
    next_ += bytes_.copy(static_cast<char*>(item), size, next_);
  } else {
    bytes_.append(static_cast<const char*>(item), size);
  }
}

void Archive::write(const std::filesystem::path& file, const std::string& kind) const {
  PartialFile written(file);
  written.append(heading(kind, checksum(bytes_)));
  written.append(bytes_);
  written.commit();
}

void Archive::read(const std::filesystem::path& file, const std::string& kind, const std::string& hint) {
  bytes_ = read_file(file);
  next_ = bytes_.find('\n') + 1;
  is_loading_ = true;
  const std::uint64_t hash = checksum(std::string_view(bytes_).substr(next_));
  for (std::string tried = kind; bytes_.compare(0, next_, heading(tried, hash)) != 0;) {
    if (--version_ < 1)
      throw Error("", fmt::format("{} is damaged, or another program wrote it\nhint: {}", file.string(), hint));
    tried = fmt::format("{} {}", kind.substr(0, kind.rfind(' ')), version_);
  }
}

}  // namespace admb
