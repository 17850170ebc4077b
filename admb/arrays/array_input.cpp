#include "admb/arrays/array_input.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "admb/arrays/bulk_input.hpp"
#include "admb/arrays/npy_input.hpp"
#include "admb/base/error.hpp"
#include "admb/base/input/data_text.hpp"
#include "admb/base/input/row_layout.hpp"

namespace admb {
namespace {

/// Reads an array from a data file, and warns of the first row that disagrees with its line; see row_layout.hpp.
class ArrayReader {
 public:
  ArrayReader(cifstream& in, const Value& array, const char* name)
      : in_(in),
        array_(array),
        is_by_hand_(name == nullptr),
        target_{is_by_hand_ ? "element " : name, array.rank()},
        start_(in.next_character()) {
    if (array.rank() > 1 && starts_line(start_)) checks_left_ = most_checks;
  }

  void read() {
    constexpr std::size_t least_for_threads = 1 << 15;
    is_large_ = element_count(array_) >= least_for_threads;
    try_bulk();
    read_level(array_);
    if (!is_by_hand_ && rows_read_ > 0) in_.note_array(start_, target_.name, rows_read_, last_row_size_);
  }

 private:
  /// An array with more broken or joined rows than this is laid out freely.
  static constexpr int most_checks = 10;

  /// Reads all the rows that are left, if they are many and there is nothing to say about them.
  void try_bulk() {
    if (!is_large_) return;
    const ElementRanges rest(array_, rows_read_);
    if (rest.size() == 0 ||
        !read_in_bulk(in_, rest, checks_left_ > 0 ? RowsInFile::one_to_a_line : RowsInFile::anywhere))
      return;
    is_finished_ = true;
    rows_read_ += rest.rows().size();
    last_row_size_ = rest.rows().back()->size();
    if (target_.rank > 1 || is_by_hand_) return;
    const char* end = in_.next_character();
    if (std::any_of(std::find_if_not(start_, end, is_between_values), end, is_line_end)) check_vector(last_row_size_);
  }

  void read_level(const Value& part) {
    const Storage& storage = part.storage();
    if (storage.size() == 0 || is_finished_) return;
    if (part.rank() == 1) {
      read_row(storage);
      return;
    }
    int& index = target_.index[target_.rank - part.rank()];
    index = storage.indexmin();
    for (const Storage& row : rows_of(storage)) {
      read_level({row, part.kind(), part.rank() - 1});
      ++index;
    }
  }

  /// Returns how many line ends had been passed at the first element.
  template <class T, class Next>
  std::size_t fill(std::span<T> elements, int first_index, const Next& next) {
    int& index = target_.index[target_.rank - 1];
    index = first_index;
    target_.continues_row = false;
    elements[0] = next();
    const std::size_t line_ends = in_.line_ends_passed();
    target_.continues_array = target_.continues_row = true;
    for (T& element : elements.subspan(1)) {
      ++index;
      element = next();
    }
    return line_ends;
  }

  void read_row(const Storage& row) {
    const char* row_start = in_.next_character();
    std::size_t line_ends = 0;
    if (array_.kind() == Kind::number) {
      line_ends = fill(run_of<double>(row), row.indexmin(), [&] { return in_.number(target_); });
    } else if (array_.kind() == Kind::integer) {
      line_ends = fill(run_of<int>(row), row.indexmin(), [&] { return next_integer(); });
    } else {
      line_ends = fill(run_of<Cell>(row), row.indexmin(), [&] { return Cell{in_.number(target_), 0}; });
    }
    const bool had_checks = checks_left_ > 0;
    if (had_checks) {
      const bool ends_line = is_line_end(*in_.next_character()) || in_.line_ends_before_value();
      if (!ends_line || in_.line_ends_passed() != line_ends) check_row(row_start);
    }
    if (target_.rank == 1 && !is_by_hand_ && in_.line_ends_passed() != line_ends) check_vector(row.size());
    ++rows_read_;
    last_row_size_ = row.size();
    if (had_checks && checks_left_ == 0) try_bulk();
  }

  int next_integer() {
    // A model's own file of switches may predate its last ones, which ADMB leaves 0.
    if (is_by_hand_ && array_.rank() == 1 && !in_.has_value()) {
      if (!in_.fail()) {
        in_.warn_at(
            in_.next_character(),
            fmt::format("the file ends before element {} of the integers that the model reads by hand, so that and "
                        "the rest are left 0",
                        target_.index[0]));
      }
      in_.setstate(std::ios::eofbit | std::ios::failbit);
      return 0;
    }
    return in_.integer(target_);
  }

  /// Whether the first value from `at` on is the first of its line.
  [[nodiscard]] bool starts_line(const char* at) const {
    const std::string_view text = in_.text();
    if (text.empty()) return false;
    const char* value = std::find_if_not(at, text.data() + text.size(), is_between_values);
    while (value > text.data() && is_between_values(value[-1]) && !is_line_end(value[-1])) --value;
    return value == text.data() || is_line_end(value[-1]);
  }

  /// Warns of a vector that nearly fills a line of its own, and takes the rest from part of a line beyond a comment.
  void check_vector(std::size_t size) {
    if (in_.line_ends_before_value() || !starts_line(start_)) return;
    const auto line_from = [&](const char* at) {
      return first_line_of(in_.text().substr(at - in_.text().data()), size);
    };
    const DataLine own = line_from(start_);
    const DataLine next = line_from(own.end);
    if (2 * own.values <= size || !next.follows_gap || own.values + next.values <= size) return;
    in_.warn_at(own.start,
                fmt::format("this line holds {} values, but {} has {}, and takes the rest from beyond the next "
                            "comment or empty line. Values are read in order, so all that follow shift",
                            own.values, target_.name, size));
  }

  void check_row(const char* row_start) {
    if (!starts_line(row_start)) return;
    --checks_left_;
    if (lengths_.empty()) {
      for_each_vector(array_, [&](const Storage& row) {
        if (row.size() > 0) lengths_.push_back(row.size());
      });
    }
    const std::string_view after = in_.text().substr(row_start - in_.text().data());
    const std::optional<RowMisfit> misfit = find_row_misfit({start_, row_start}, after, lengths_, rows_read_);
    if (misfit) report(*misfit);
  }

  void report(const RowMisfit& misfit) {
    checks_left_ = 0;
    const auto length = static_cast<std::size_t>(lengths_[rows_read_]);
    const DataLine& line = misfit.line;
    const std::string name = is_by_hand_ ? "the array that is read by hand" : target_.name;
    if (misfit.is_on_every_line) {
      const char* cause = line.values < length ? "a column may be missing"
                          : *line.start == '"' ? "the first column may hold row names"
                                               : "there may be a surplus column";
      in_.warn_at(line.start,
                  fmt::format("{} has {} columns, but its lines hold {} values: {}. Values are read in order, "
                              "whatever the lines, so they shift",
                              name, length, line.values, cause));
      return;
    }
    if (line.values < length && line.ends_with_separator()) {
      ReadTarget missing = target_;
      missing.index[missing.rank - 1] -= static_cast<int>(length - line.values - 1);
      in_.refuse(line.end, fmt::format("an empty field stands where {} should be", missing.text()), no_missing_marker);
    }
    in_.warn_at(line.start,
                fmt::format("this line holds {} values, but row {} of {} has {}, and the other rows lie one to a line. "
                            "Values are read in order, so a cell too {} here shifts all that follow",
                            line.values, fmt::join(target_.index, target_.index + target_.rank - 1, ","), name, length,
                            line.values < length ? "few" : "many"));
  }

  cifstream& in_;
  const Value& array_;
  bool is_by_hand_;
  ReadTarget target_;
  const char* start_;
  bool is_large_ = false, is_finished_ = false;
  int checks_left_ = 0;
  std::size_t rows_read_ = 0;
  std::size_t last_row_size_ = 0;
  std::vector<int> lengths_;
};

/// A table's rows may differ in length, so a short one is suspect only if its line shows a cell without a number.
void check_short_row(cifstream& in, const char* row_start, const ReadTarget& missing) {
  const std::string_view text = in.text();
  const DataLine line = first_line_of(text.substr(row_start - text.data()), text.size());
  for (const DataNotes::ErrorCell& cell : in.notes().error_cells) {
    const char* place = text.data() + cell.place;
    if (place < line.start || place >= line.end) continue;
    in.refuse(place, fmt::format("a spreadsheet's {} stands where {} should be", cell.text, missing.text()),
              no_missing_marker);
  }
  const std::string_view cells(line.start, line.end);
  const bool starts_with_tab = line.start > text.data() && line.start[-1] == '\t';
  if (line.ends_with_separator() || starts_with_tab || cells.ends_with('\t') ||
      cells.find("\t\t") != std::string_view::npos) {
    in.warn_at(line.start, fmt::format("this line has an empty cell, so row {} of {} is shorter than most",
                                       missing.index[0], missing.name));
  }
}

void check_table(cifstream& in, const std::vector<std::vector<double>>& rows, const std::vector<const char*>& starts,
                 const char* name) {
  for (const DataNotes::ErrorCell& cell : in.notes().error_cells) {
    if (!cell.has_values_after && (!cell.starts_line || rows[0].size() > 1)) continue;
    in.refuse(in.text().data() + cell.place,
              fmt::format("a spreadsheet's {} stands among the values of {}", cell.text, name), no_missing_marker);
  }
  const std::size_t longest = std::ranges::max_element(rows, {}, &std::vector<double>::size)->size();
  const auto full_rows = static_cast<std::size_t>(std::ranges::count(rows, longest, &std::vector<double>::size));
  if (2 * full_rows < rows.size()) return;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const ReadTarget missing{name, 2, {static_cast<int>(i) + 1, static_cast<int>(rows[i].size()) + 1}};
    if (rows[i].size() < longest) check_short_row(in, starts[i], missing);
  }
}

/// Sets each element to next(T{}), where T is int for integers and double otherwise.
template <class Next>
void fill_each(const Value& array, const Next& next) {
  for_each_vector(array, [&](const Storage& vector) {
    for (int i = 0; i < vector.size(); ++i) {
      set_element(vector, array.kind(), i, {array.kind() == Kind::integer ? next(0) : next(0.0), 0});
    }
  });
}

}  // namespace

void read(std::istream& in, const Value& array, const char* name) {
  if (auto* data = dynamic_cast<cifstream*>(&in)) {
    if (name == nullptr && !data->has_value() && element_count(array) > 0) return assign(array, data->number({}));
    if (names_npy_file(*data) && element_count(array) > 0) return read_npy(*data, array, name);
    ArrayReader(*data, array, name).read();
    return;
  }
  fill_each(array, [&](auto number) {
    in >> number;
    return number;
  });
}

void read_binary(uistream& in, const Value& array) {
  fill_each(array, [&](auto number) {
    in >> number;
    return number;
  });
}

void read_table(dmatrix& table, const char* file, const char* name) {
  cifstream in(file);
  if (!in) throw Error(fmt::format("cannot read the table {}: the file {} is missing or unreadable", name, file));
  std::vector<std::vector<double>> rows;
  std::vector<const char*> starts;
  for (ReadTarget target{name, 2}; in.has_value();) {
    starts.push_back(in.next_character());
    std::vector<double>& row = rows.emplace_back();
    target.index[0] = static_cast<int>(rows.size());
    do {
      target.index[1] = static_cast<int>(row.size()) + 1;
      target.continues_row = !row.empty();
      row.push_back(in.number(target));
      target.continues_array = true;
    } while (!in.line_ends_before_value());
  }
  if (rows.empty()) throw Error(fmt::format("cannot read the table {}: the file {} holds no values", name, file));
  check_table(in, rows, starts, name);
  table.allocate(1, rows.size());
  for (int i = 1; i <= table.indexmax(); ++i) {
    table(i).allocate(1, rows[i - 1].size());
    std::ranges::copy(rows[i - 1], table(i).begin());
  }
}

void read_column(Storage& vector, const char* file, int column) {
  dmatrix table;
  read_table(table, file, "column");
  dvector numbers(table.rowmin(), table.rowmax());
  for (int i = table.rowmin(); i <= table.rowmax(); ++i) {
    if (!table(i).is_valid_index(column)) throw Error(fmt::format("row {} of {} has no column {}", i, file, column));
    numbers(i) = table(i, column);
  }
  vector.shallow_copy(numbers);
}

/// Gives a matrix a row for each pair of braces, or for each line of a file.
static void shape_from_text(const Value& matrix, std::string_view list) {
  dmatrix rows(1, std::ranges::count(list, '}'));
  if (!rows) read_table(rows, std::string(list).c_str(), "matrix");
  for (int i = 1; list.find('}') != std::string_view::npos; ++i) {
    const std::size_t end = list.find('}') + 1;
    rows(i).fill(std::string(list.substr(0, end)).c_str());
    list.remove_prefix(end);
  }
  assign(matrix, rows);
}

void fill_from_text(const Value& array, const char* text) {
  const std::string_view list = text;
  if (array.rank() == 2 && !array.storage()) return shape_from_text(array, list);
  std::vector<double> numbers;
  if (list.find('{') == std::string_view::npos) {  // Then it names a file.
    cifstream in(text);
    if (!in) throw Error(fmt::format("\"{}\" is neither a list in braces nor a file that can be read", text));
    while (in.has_value()) numbers.push_back(in.number({}));
  } else {
    for (std::size_t at = 0; (at = list.find_first_not_of("{},+ \t\r\n", at)) != std::string_view::npos;) {
      const auto [stop, problem] = fast_float::from_chars(text + at, text + list.size(), numbers.emplace_back());
      if (problem != std::errc()) throw Error(fmt::format("expected a number at character {} of \"{}\"", at + 1, text));
      at = stop - text;
    }
  }
  if (array.rank() == 1 && !array.storage()) {
    const_cast<Storage&>(array.storage()).allocate_vector(array.kind(), 1, static_cast<int>(numbers.size()));
  }
  if (numbers.size() != element_count(array)) {
    throw Error(
        fmt::format("the array has {} elements, but \"{}\" holds {}", element_count(array), text, numbers.size()));
  }
  const double* next = numbers.data();
  fill_each(array, [&](auto /*type*/) { return *next++; });
}

}  // namespace admb
