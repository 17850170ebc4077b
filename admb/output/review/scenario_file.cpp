#include "admb/output/review/scenario_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "admb/base/files.hpp"
#include "admb/base/input/data_text.hpp"
#include "admb/base/spelling.hpp"

namespace admb {
namespace {

std::string without_outer_blanks(const std::string& text) {
  const auto first = std::ranges::find_if_not(text, is_blank);
  return first == text.end() ? "" : std::string(first, std::find_if_not(text.rbegin(), text.rend(), is_blank).base());
}

/// A quotation mark counts as one only at the start of a cell.
std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (is_quoted && line.substr(i).starts_with("\"\"")) {
      cells.back() += line[i++];
    } else if (line[i] == '"' && (is_quoted || std::ranges::all_of(cells.back(), is_blank))) {
      is_quoted = !is_quoted;
    } else if (line[i] == separator && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
    }
  }
  for (std::string& cell : cells) cell = without_outer_blanks(cell);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// As a shell splits them, but that a backslash is a letter like any other.
std::vector<std::string> words_of(std::string_view flags, const std::string& place) {
  // A spreadsheet needs one of these before a dash, and may save it.
  if (flags.starts_with("=-") || (flags.starts_with("'-") && std::ranges::count(flags, '\'') % 2 == 1))
    flags.remove_prefix(1);
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::size_t blank_length = is_blank(flags[i]) ? 1 : wide_space_length(flags.substr(i));
    if (quote != 0 ? flags[i] == quote : flags[i] == '"' || flags[i] == '\'') {
      quote = quote != 0 ? '\0' : flags[i];
    } else if (quote == 0 && blank_length > 0) {
      words.emplace_back();
      i += blank_length - 1;
    } else {
      words.back() += flags[i];
    }
  }
  if (quote != 0) throw Error(place, "a quotation mark among the flags is not closed");
  std::erase(words, "");
  if (!words.empty() && !words[0].starts_with('-')) {
    throw Error(
        place,
        fmt::format("the flags start with \"{}\", and not with a plain dash\nhint: a spreadsheet takes a dash for a "
                    "formula unless the cell's format is text, and a word processor lengthens it",
                    words[0]));
  }
  return words;
}

/// Which cells hold what.
struct Columns {
  char separator = ',';
  std::size_t name = 0, flags = 1;
  bool flags_come_last = true;  ///< Then a separator within them needs no quotes.
  bool has_heading = false;

  explicit Columns(std::string_view first_line) {
    if (const std::size_t at = first_line.find_first_of(",;\t"); at != std::string_view::npos)
      separator = first_line[at];
    const std::vector<std::string> titles = cells_of(lower_case(std::string(first_line)), separator);
    const auto of_flags = std::ranges::find(titles, "flags");
    has_heading = of_flags != titles.end();
    if (!has_heading) return;
    flags = of_flags - titles.begin();
    flags_come_last = flags + 1 == titles.size();
    if (const auto of_name = std::ranges::find(titles, "name"); of_name != titles.end())
      name = of_name - titles.begin();
  }
};

Scenario scenario_in(std::vector<std::string> cells, const Columns& columns, const std::string& place) {
  cells.resize(std::max({cells.size(), columns.name + 1, columns.flags + 1}));
  const auto first = cells.begin() + static_cast<std::ptrdiff_t>(columns.flags);
  const std::string flags = fmt::format(
      "{}", fmt::join(first, columns.flags_come_last ? cells.end() : first + 1, std::string(1, columns.separator)));
  Scenario scenario{cells[columns.name], words_of(flags, place), place};
  if (scenario.name.empty() || (scenario.words.empty() && scenario.name.find(" -") != std::string::npos) ||
      columns.name == columns.flags)
    throw Error(place, "a row needs a name, then a comma, and then its flags, as in low_M,-fix M=0.1");
  return scenario;
}

}  // namespace

std::vector<Scenario> read_scenarios(const std::string& file) {
  std::string text = read_file(input_path(file));
  if (text.find('\0') != std::string::npos) throw Error(file, "this is UTF-16 or a workbook; save it as CSV, in UTF-8");
  text.erase(0, byte_order_mark(text));
  for (const char* curly_quote : {"\xE2\x80\x98", "\xE2\x80\x99", "\xE2\x80\x9C", "\xE2\x80\x9D"})
    boost::replace_all(text, curly_quote, "'");
  std::vector<Scenario> scenarios;
  std::optional<Columns> columns;
  std::set<std::string> names{"base"};
  int number = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    const std::string line = text.substr(start, end - start);
    start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
    const std::string place = fmt::format("{}:{}", file, ++number);
    if (std::ranges::all_of(line, is_between_values) || without_outer_blanks(line).starts_with('#')) continue;
    if (!columns && line.starts_with("sep=")) continue;  // For Excel.
    if (!columns && columns.emplace(line).has_heading) continue;

    Scenario scenario = scenario_in(cells_of(line, columns->separator), *columns, place);
    if (lower_case(scenario.name) == "base" && scenario.words.empty()) continue;
    if (!names.insert(lower_case(scenario.name)).second)
      throw Error(place, fmt::format("the name {} is taken, by an earlier row or by the base fit", scenario.name));
    if (scenarios.size() == Scenario::most)
      throw Error(place, fmt::format("the limit is {} scenarios", Scenario::most));
    scenarios.push_back(std::move(scenario));
  }
  if (scenarios.empty())
    throw Error(file, "it has no scenario; under the heading name,flags give rows such as low_M,-fix M=0.1");
  return scenarios;
}

}  // namespace admb
