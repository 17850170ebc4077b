#include "admb/base/input/surplus.hpp"

#include <algorithm>

#include "admb/base/input/data_text.hpp"
#include "admb/base/input/row_layout.hpp"

namespace admb {
namespace {

constexpr std::size_t least_elements = 3;  // Of a vector, or rows of a matrix. Fewer show no layout.
constexpr std::size_t most_surplus_rows = 10;

std::string_view text_from(std::string_view text, const char* at) { return text.substr(at - text.data()); }

/// Without the array's name. It has no values unless the array is laid out so as to show them.
Surplus surplus_after(std::string_view text, const char* from, const char* to, std::size_t rows, std::size_t columns) {
  if ((rows == 1 ? columns : rows) < least_elements) return {};
  const DataLine first = first_line_of(text_from(text, from), 2 * columns);
  DataLine line = first_line_of(text_from(text, to), columns);
  if (!first.follows_gap || line.start == nullptr || line.follows_gap) return {};
  Surplus surplus{.start = line.start};
  if (rows == 1) {
    if (line.start >= first.end || 2 * line.values > columns) return {};
    surplus.values = line.values;
    surplus.end = line.end;
    line = first_line_of(text_from(text, line.end), 1);
  } else if (first.values == columns) {
    while (line.values == columns && !line.follows_gap &&
           surplus.values < columns * std::min(most_surplus_rows, rows / 2)) {
      surplus.values += columns;
      surplus.end = line.end;
      line = first_line_of(text_from(text, line.end), columns);
    }
  }
  if (surplus.values == 0 || !line.follows_gap) return {};
  while (is_between_values(surplus.end[-1])) --surplus.end;
  return surplus;
}

}  // namespace

void Surplus::follow_array(std::string_view text, const char* from, const char* to, const char* name, std::size_t rows,
                           std::size_t columns) {
  if (is_straddled || (start != nullptr && to < end)) return;
  is_straddled = start != nullptr && from < end && to > end;
  if (is_straddled) return;
  *this = surplus_after(text, from, to, rows, columns);
  if (start != nullptr) array = name;
}

bool Surplus::has_shifted_values(std::string_view text, const char* at) const {
  if (start == nullptr || !(is_straddled || (at > start && at < end))) return false;
  std::size_t unread = 0;
  for (DataLine line = first_line_of(text_from(text, at), values); line.start != nullptr && unread < values;
       line = first_line_of(text_from(text, line.end), values)) {
    unread += line.values;
  }
  return unread >= values;
}

}  // namespace admb
