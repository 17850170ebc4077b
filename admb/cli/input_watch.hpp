#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace admb {

/// Of the program, and of the words in the files of data and starting values, whose comments and layout do not count.
[[nodiscard]] std::uint64_t checksum_of_inputs();

/// Notices if a file of data or starting values gets other values.
class InputWatch {
 public:
  explicit InputWatch(std::uint64_t checksum) : checksum_(checksum) {}

  /// Once true, it stays so. It reads the files only after one has been written to.
  [[nodiscard]] bool have_changed();

 private:
  using Times = std::vector<std::filesystem::file_time_type>;
  [[nodiscard]] static Times times();

  std::uint64_t checksum_;
  Times times_ = times();
  bool have_changed_ = false;
};

}  // namespace admb
