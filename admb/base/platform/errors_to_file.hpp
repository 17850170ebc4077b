#pragma once

#include <filesystem>

namespace admb::platform {

/// While one exists, standard error goes to a file, for this program and for those that it starts.
class ErrorsToFile {
 public:
  /// Throws if the file cannot be written.
  explicit ErrorsToFile(const std::filesystem::path& file);
  ErrorsToFile(const ErrorsToFile&) = delete;
  ErrorsToFile& operator=(const ErrorsToFile&) = delete;
  ~ErrorsToFile();

 private:
  int original_ = -1;
};

}  // namespace admb::platform
