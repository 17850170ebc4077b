#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

/// Lines mean nothing in a data file, but most arrays lie a row to a line. Where one does, a line of another length is
/// nearly always a cell too few or too many, which shifts every later value.
namespace admb {

/// A line of a data file whose comments have been blanked.
struct DataLine {
  const char* start = nullptr;  ///< Its first value; null if the file has no more.
  const char* end = nullptr;
  std::size_t values = 0;
  bool follows_gap = false;  ///< A comment or an empty line comes just before it.

  /// Whether a comma or a semicolon follows its last value.
  [[nodiscard]] bool ends_with_separator() const;
};

/// The first line of `text` that has values. Counting stops, and so does the line, once there are more than `most`.
[[nodiscard]] DataLine first_line_of(std::string_view text, std::size_t most);

struct RowMisfit {
  DataLine line;
  bool is_on_every_line;  ///< The array has a line for each row, and all are too long or too short by as much.
};

/// Judges the first row of an array that did not fill exactly one line, and that starts one. `before` is the text of
/// the earlier rows, `after` the rest of the file, and `lengths` has the size of each row that is not empty. Returns
/// nothing if the array is laid out freely, or if its lines only break rows or join them.
[[nodiscard]] std::optional<RowMisfit> find_row_misfit(std::string_view before, std::string_view after,
                                                       std::span<const int> lengths, std::size_t row);

}  // namespace admb
