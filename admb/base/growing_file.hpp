#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace admb {

/// A file that is appended to, and that can be put right after its writer was killed. The writer archives this object,
/// with what is pending, before each flush(); so the file is never ahead of the archive, and never far behind.
struct GrowingFile {
  std::string name;           ///< Within its folder. Empty for a file that is not wanted.
  std::uint64_t written = 0;  ///< While this is 0, an older file is replaced.
  std::string pending;

  /// Throws unless the file is as a run that archived this object can have left it.
  void check(const std::filesystem::path& folder) const;
  void flush(const std::filesystem::path& folder);

  template <class Archive>
  void store(Archive& archive) {
    archive(name, written, pending);
  }
};

}  // namespace admb
