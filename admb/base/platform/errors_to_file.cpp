#include "admb/base/platform/errors_to_file.hpp"

#include <fcntl.h>
#include <unistd.h>  // MinGW has these calls too.

#include <cerrno>

#include "admb/base/files.hpp"

namespace admb::platform {

ErrorsToFile::ErrorsToFile(const std::filesystem::path& file) {
  const int opened = open(file.string().c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (opened < 0) throw cannot_write(file, errno);
  original_ = dup(STDERR_FILENO);
  dup2(opened, STDERR_FILENO);
  close(opened);
}

ErrorsToFile::~ErrorsToFile() {
  dup2(original_, STDERR_FILENO);
  close(original_);
}

}  // namespace admb::platform
