#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

namespace admb {

/// A file's next contents, written piece by piece under a name that no other run has. Until commit() the old file stays
/// as it is, and without it nothing is left behind. Each function throws, naming the file, if it cannot write.
class PartialFile {
 public:
  explicit PartialFile(const std::filesystem::path& path);
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile();

  void append(std::string_view bytes);
  /// Ends the writing. Of files that belong together, close all before committing any.
  void close();
  /// Puts it in the old file's place.
  void commit();

 private:
  std::filesystem::path path_, partial_;
  std::ofstream out_;
};

/// Removes the partial files that runs which were killed have left in `folder`.
void remove_abandoned_partial_files(const std::filesystem::path& folder);

}  // namespace admb
