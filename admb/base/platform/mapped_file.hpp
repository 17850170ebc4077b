#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace admb::platform {

/// A file's bytes as memory, which the system reads as it is touched. Changes to them stay in this program.
class MappedFile {
 public:
  /// Throws std::system_error if the file cannot be read.
  explicit MappedFile(const std::filesystem::path& file);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::span<char> bytes() const { return bytes_; }
  /// Leaves the bytes where they are until the program ends.
  void keep() { is_kept_ = true; }

 private:
  std::span<char> bytes_;
  bool is_kept_ = false;
};

}  // namespace admb::platform
