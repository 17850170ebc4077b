#include "admb/model/report_file.hpp"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <tuple>

#include "admb/base/files.hpp"
#include "admb/base/renaming.hpp"
#include "admb/model/file_names.hpp"

namespace admb {
namespace {

namespace fs = std::filesystem;

fs::path earlier;  ///< Empty if none waits.

void drop_earlier() {
  std::error_code ignored;
  if (!earlier.empty()) fs::remove(earlier, ignored);
  earlier.clear();
}

}  // namespace

ReportFile::ReportFile() : file_(fs::absolute(model_file(phase_extension("rep"))).string()) {
  [[maybe_unused]] static const int once = std::atexit(drop_earlier);  // A model may end the program in its report.
  if (fs::is_regular_file(fs::symlink_status(file_))) {
    rename_or_refuse(file_, file_ + ".before", file_);
    earlier = file_ + ".before";
  }
  stream.open(file_);
  if (stream) return;
  const int code = errno;
  take_back();
  throw cannot_write(file_, code);
}

ReportFile::~ReportFile() noexcept(false) {
  const bool is_unwinding = std::uncaught_exceptions() > exceptions_;
  bool has_failed = false;
  if (stream.is_open()) has_failed = stream.rdbuf()->close() == nullptr || stream.bad();
  const int code = errno;
  if (has_failed || is_unwinding) {
    take_back();
  } else {
    drop_earlier();
  }
  if (has_failed && !is_unwinding) throw cannot_write(file_, code);
}

void ReportFile::take_back() {
  std::error_code ignored;
  if (!earlier.empty()) {
    std::ignore = rename_patiently(earlier, file_);
  } else if (fs::is_regular_file(fs::symlink_status(file_, ignored))) {
    fs::remove(file_, ignored);
  }
  earlier.clear();
}

}  // namespace admb
