#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace admb {

/// Values that look like more of an array than it has room for, as when a year is added to the data but not to its
/// size: further rows like its own, or the rest of its one line, up to a comment or an empty line. They may as well be
/// meant for the next object, so they count only if two more signs follow. No object ends where they do, and at least
/// as many values are never read.
struct Surplus {
  std::string array;
  const char* start = nullptr;  ///< Null if there is none.
  const char* end = nullptr;    ///< Just after its last value.
  std::size_t values = 0;
  bool is_straddled = false;  ///< An array has begun among them, and has gone on beyond them.

  /// After an array with `rows` rows of `columns` has been read from `from` to `to` in a file's `text`.
  void follow_array(std::string_view text, const char* from, const char* to, const char* name, std::size_t rows,
                    std::size_t columns);
  /// Whether it counts, once all reading has stopped at `at`.
  [[nodiscard]] bool has_shifted_values(std::string_view text, const char* at) const;
};

}  // namespace admb
