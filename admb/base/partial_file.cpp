#include "admb/base/partial_file.hpp"

#include <cerrno>
#include <chrono>
#include <random>

#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"
#include "admb/base/renaming.hpp"

namespace admb {

PartialFile::PartialFile(const std::filesystem::path& path) : path_(path), partial_(path) {
  partial_ += "." + std::to_string(std::random_device()()) + ".partial";
  out_.open(partial_, std::ios::binary);
  if (!out_) throw cannot_write(path_, errno);
}

PartialFile::~PartialFile() {
  const platform::FailingAtSizeLimit no_signal;
  out_.close();
  std::error_code ignored;
  std::filesystem::remove(partial_, ignored);
}

void PartialFile::append(std::string_view bytes) {
  const platform::FailingAtSizeLimit no_signal;
  if (!out_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()))) throw cannot_write(path_, errno);
}

void PartialFile::close() {
  const platform::FailingAtSizeLimit no_signal;
  if (out_.is_open()) out_.close();
  if (!out_) throw cannot_write(path_, errno);
}

void PartialFile::commit() {
  close();
  rename_or_refuse(partial_, path_, path_);
}

void remove_abandoned_partial_files(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  // A run that is alive adds to its partial file far more often than this.
  const fs::file_time_type abandoned_before = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::error_code problem;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, problem)) {
    if (entry.path().extension() != ".partial") continue;
    const std::string tag = entry.path().stem().extension().string();
    const bool is_ours = tag.size() > 1 && tag.find_first_not_of("0123456789", 1) == std::string::npos;
    if (is_ours && entry.last_write_time(problem) < abandoned_before) fs::remove(entry.path(), problem);
  }
}

}  // namespace admb
