#include "admb/cli/input_watch.hpp"

#include <utility>

#include "admb/base/archive.hpp"
#include "admb/base/files.hpp"
#include "admb/base/input/npy_file.hpp"
#include "admb/base/platform.hpp"
#include "admb/base/warnings.hpp"
#include "admb/cli/start_up.hpp"
#include "admb/model/input_files.hpp"

namespace admb {

std::uint64_t checksum_of_inputs() {
  std::uint64_t sum = checksum(read_file(platform::executable_path()));
  for (const std::string& file : text_inputs()) {
    const WarningListener already_given([](const std::string& /*text*/, const std::string& /*place*/) {});
    cifstream values(file.c_str());
    while (values.is_open() && values.has_value()) sum = checksum(values.word({}) + ' ', sum);
  }
  for (const std::filesystem::path& file : npy_inputs())
    sum = checksum(std::filesystem::exists(file) ? read_file(file) : "", sum);
  for (const char* flag : {"--data_list", "--start_list"}) {
    if (const std::optional<std::string> list = program_flags().text(flag))
      sum = checksum(read_file(input_path(*list)), sum);
  }
  return sum;
}

bool InputWatch::have_changed() {
  const Times now = times();
  if (now != std::exchange(times_, now) && checksum_of_inputs() != checksum_) have_changed_ = true;
  return have_changed_;
}

InputWatch::Times InputWatch::times() {
  Times all;
  std::error_code is_missing;
  for (const std::string& file : text_inputs())
    all.push_back(std::filesystem::last_write_time(input_path(file), is_missing));
  for (const std::filesystem::path& file : npy_inputs())
    all.push_back(std::filesystem::last_write_time(file, is_missing));
  return all;
}

}  // namespace admb
