#include "admb/base/input/row_layout.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "admb/base/input/data_text.hpp"

namespace admb {
namespace {

/// Enough lines to tell how an array is laid out, and few enough to cost nothing beside reading it.
constexpr std::size_t lines_sampled = 1000;

std::size_t count_lines_with_values(std::string_view text) {
  const char line_end = text.find('\n') != std::string_view::npos ? '\n' : '\r';
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r\n,;", at)) != std::string_view::npos; ++count)
    at = text.find(line_end, at);
  return count;
}

/// The next `count` lines with values. There are fewer if the file ends, or after a line of more than `most` values.
std::vector<DataLine> lines_of(std::string_view text, std::size_t count, std::size_t most) {
  std::vector<DataLine> lines;
  while (lines.size() < count) {
    const DataLine line = first_line_of(text, most);
    if (line.start == nullptr) break;
    lines.push_back(line);
    if (line.values > most) break;
    text.remove_prefix(line.end - text.data());
  }
  return lines;
}

/// Whether a line and a row end together before some line that is as long as a row starts in the middle of one.
bool falls_back_into_step(std::span<const DataLine> lines, std::span<const int> lengths) {
  std::size_t row = 0;
  std::size_t into_row = 0;
  for (const DataLine& line : lines) {
    if (into_row > 0 && line.values == static_cast<std::size_t>(lengths[row])) return false;
    into_row += line.values;
    while (row < lengths.size() && into_row >= static_cast<std::size_t>(lengths[row])) into_row -= lengths[row++];
    if (into_row == 0) return true;
    if (row == lengths.size()) return false;
  }
  return false;
}

/// Whether the first of these lines, as many as it takes, hold exactly `values`.
bool ends_with_a_line(std::span<const DataLine> lines, std::size_t values) {
  std::size_t total = 0;
  for (std::size_t i = 0; i < lines.size() && total < values; ++i) total += lines[i].values;
  return total == values;
}

}  // namespace

bool DataLine::ends_with_separator() const {
  const char* last = end;
  while (is_blank(last[-1])) --last;
  return is_separator(last[-1]);
}

DataLine first_line_of(std::string_view text, std::size_t most) {
  const char* end = text.data() + text.size();
  const char* at = text.data();
  int line_ends = 0;
  for (; at < end && is_between_values(*at); ++at) {
    const bool is_half_of_cr_lf = *at == '\r' && at + 1 < end && at[1] == '\n';
    if (is_line_end(*at) && !is_half_of_cr_lf) ++line_ends;
  }
  if (at == end) return {};
  DataLine line{at, at, 0, line_ends > 1};
  while (at < end && !is_line_end(*at) && line.values <= most) {
    ++line.values;
    at = std::find_if(at, end, is_between_values);
    while (at < end && is_between_values(*at) && !is_line_end(*at)) ++at;
  }
  line.end = at;
  return line;
}

std::optional<RowMisfit> find_row_misfit(std::string_view before, std::string_view after, std::span<const int> lengths,
                                         std::size_t row) {
  if (lengths.size() < 2) return std::nullopt;
  const bool is_sampled = lengths.size() - row > lines_sampled;
  const std::span<const int> rows = lengths.subspan(row, std::min(lengths.size() - row, lines_sampled));
  const auto longest = static_cast<std::size_t>(std::ranges::max(rows));
  // A line of more values than this holds several rows, or has nothing to do with them.
  const std::size_t most_on_a_line = 2 * longest + 100;
  const std::vector<DataLine> lines = lines_of(after, std::max(rows.size(), longest) + 1, most_on_a_line);
  if (lines.empty() || lines[0].values > most_on_a_line) return std::nullopt;

  // Each earlier row that was broken or joined shows as a line too many or too few.
  const std::size_t earlier_lines = count_lines_with_values(before);
  const std::size_t untidy = std::max(earlier_lines, row) - std::min(earlier_lines, row);
  std::size_t fitting = row - std::min(untidy, row);
  const auto surplus = [&](std::size_t i) { return static_cast<int>(lines[i].values) - rows[i]; };
  bool is_uniform = row == 0 && lines.size() >= rows.size();
  for (std::size_t i = 0; i < std::min(lines.size(), rows.size()); ++i) {
    if (surplus(i) == 0) ++fitting;
    if (surplus(i) != surplus(0)) is_uniform = false;
  }
  const std::size_t judged = row + rows.size();

  // A block runs to the next comment or empty line. One with a line for each row is surely meant as a table.
  const auto block_end = std::find_if(lines.begin() + 1, lines.end(), [](const DataLine& l) { return l.follows_gap; });
  const std::span<const DataLine> block(lines.begin(), block_end);
  const bool is_table = is_sampled ? block.size() > rows.size() : block.size() == rows.size();

  if (is_uniform) {
    const auto width = static_cast<int>(lines[0].values);
    if (width % rows[0] == 0 || rows[0] % width == 0) return std::nullopt;  // Rows are joined, or broken, evenly.
    // Values that flow on at a fixed number to a line fill fewer lines than there are rows, or more.
    const bool width_changes = lines.size() == rows.size() || lines[rows.size()].values != lines[0].values;
    bool has_line_for_each_row = is_table || (block.size() > rows.size() && width_changes && surplus(0) > 0);
    if (is_sampled) {
      const std::size_t lines_left = count_lines_with_values(after);
      has_line_for_each_row = lines_left >= lengths.size() && lines_left - lengths.size() < lines_sampled;
    }
    if (has_line_for_each_row) return RowMisfit{lines[0], true};
    return std::nullopt;
  }
  const std::size_t needed = std::accumulate(rows.begin(), rows.end(), std::size_t{0});
  const bool is_incomplete_table = is_table && !is_sampled && fitting > 0 && !ends_with_a_line(block, needed);
  const bool others_fit = 2 * fitting > judged;
  if (is_incomplete_table || (others_fit && !falls_back_into_step(lines, rows))) return RowMisfit{lines[0], false};
  return std::nullopt;
}

}  // namespace admb
