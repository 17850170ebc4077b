#include "admb/base/cifstream.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"
#include "admb/base/input/data_list.hpp"
#include "admb/base/input/data_text.hpp"
#include "admb/base/input/surplus.hpp"

namespace {

using admb::DataList, admb::DataNotes, admb::ends_field, admb::is_between_values, admb::is_blank, admb::is_digit,
    admb::is_line_end, admb::is_separator, admb::ReadTarget;

constexpr int most_warnings = 10;
/// More than a file of switches would lack. A model that reads on is looping until a value that will never come.
constexpr int most_integers_lacking = 100;
constexpr std::size_t longest_word_shown = 40;
constexpr std::string_view minus_sign = "\xE2\x88\x92";

/// Like fast_float::from_chars, but it also takes Fortran's exponent, as in 1.5D+02.
fast_float::from_chars_result parse_number(const char* at, const char* end, double& value) {
  const fast_float::from_chars_result plain = fast_float::from_chars(at, end, value);
  if (plain.ec != std::errc() || (*plain.ptr != 'D' && *plain.ptr != 'd')) return plain;
  std::string respelt(at, std::find_if(plain.ptr, end, is_between_values));
  respelt[plain.ptr - at] = 'e';
  fast_float::from_chars_result whole = fast_float::from_chars(respelt.data(), respelt.data() + respelt.size(), value);
  whole.ptr = at + (whole.ptr - respelt.data());
  return whole;
}

/// What stands between the thousands of the number in `word`, other than a comma; null if it is not written so.
const char* thousands_mark(std::string_view word) {
  word = word.substr(0, word.find('"'));
  const std::string_view rest = word.substr(std::min(word.find_first_not_of("+-0123456789"), word.size()));
  if (admb::wide_space_length(rest) > 0) return "no-break space";
  if (admb::looks_grouped(word, "'") || admb::looks_grouped(word, "\xE2\x80\x99")) return "apostrophe";
  return std::ranges::count(word, '.') > 1 && admb::looks_grouped(word, ".") ? "point" : nullptr;
}

/// The list that stands for `file`, if there is one and the target is a whole object.
DataList* list_for(const std::string& file, const ReadTarget& target) {
  return target.name != nullptr && target.rank == 0 ? DataList::behind(file) : nullptr;
}

}  // namespace

std::string admb::ReadTarget::text() const {
  if (name == nullptr) return "the next value";
  return rank == 0 ? name : fmt::format("{}({})", name, fmt::join(index, index + rank, ","));
}

std::streampos cifstream::Buffer::seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode which) {
  const char* origin = from == std::ios::beg ? eback() : from == std::ios::cur ? gptr() : egptr();
  return seekpos(origin - eback() + offset, which);
}

std::streampos cifstream::Buffer::seekpos(pos_type position, std::ios::openmode /*which*/) {
  if (position < 0 || position > static_cast<off_type>(text.size())) return -1;
  move_to(text.data() + static_cast<off_type>(position));
  return position;
}

void cifstream::open(const char* file) {
  close();
  file_ = file;
  const std::filesystem::path path = admb::input_path(file);
  try {
    buffer_.text = admb::read_file(path);
  } catch (const admb::Error&) {
    setstate(failbit);
    return;
  }
  clear();
  open_ = true;
  mark_length_ = admb::byte_order_mark(buffer_.text);
  notes_ = std::make_shared<const DataNotes>(admb::blank_all_but_values(buffer_.text));
  has_error_cells_ = !notes_->error_cells.empty();
  buffer_.move_to(buffer_.text.data() + mark_length_);
  for (const std::size_t comment : notes_->one_word_comments) {
    warn_at(&buffer_.text[comment],
            "the numbers after this comment are read as data; a blank before # would comment them out");
  }
}

void cifstream::close() {
  std::string().swap(buffer_.text);
  buffer_.move_to(buffer_.text.data());
  notes_.reset();
  surplus_.reset();
  open_ = has_error_cells_ = false;
  mark_length_ = 0;
  integers_lacking_ = 0;
}

void cifstream::note_array(const char* start, const char* name, std::size_t rows, std::size_t columns) {
  if (!surplus_) surplus_ = std::make_shared<admb::Surplus>();
  surplus_->follow_array(text(), start, next_character(), name, rows, columns);
}

void cifstream::warn_of_surplus() {
  const std::shared_ptr<admb::Surplus> surplus = std::move(surplus_);
  if (!surplus || !surplus->has_shifted_values(text(), next_character())) return;
  warn_at(surplus->start,
          fmt::format(
              "{} from here on look like more of {}, but it is full, so they were read for what follows it, and the "
              "end of the file was never read\nhint: check the size that the file gives for {}",
              surplus->values == 1 ? "the data" : fmt::format("the {} values", surplus->values), surplus->array,
              surplus->array));
}

const DataNotes& cifstream::notes() const {
  static const DataNotes of_no_file;
  return notes_ ? *notes_ : of_no_file;
}

const char* cifstream::next_value() const {
  const char* at = buffer_.at();
  while (at < buffer_.end() && is_between_values(*at)) ++at;
  return at;
}

bool cifstream::has_value() const { return next_value() < buffer_.end(); }

bool cifstream::line_ends_before_value() const {
  const char* at = buffer_.at();
  while (at < buffer_.end() && !is_line_end(*at) && is_between_values(*at)) ++at;
  return at == buffer_.end() || is_line_end(*at);
}

double cifstream::number(const ReadTarget& target) {
  const char* at = buffer_.at();
  const char* end = buffer_.end();
  for (; at < end && is_blank(*at); ++at) {
    if (*at != ' ' && is_line_end(*at)) ++line_ends_passed_;
  }
  double value = 0;
  const auto [stop, problem] = fast_float::from_chars(at, end, value);
  if (problem != std::errc() || !is_blank(*stop) || !std::isfinite(value) || has_error_cells_)
    return unusual_number(target);
  last_number_ = at;
  buffer_.move_to(stop);
  return value;
}

double cifstream::unusual_number(const ReadTarget& target) {
  const char* gap = buffer_.at();
  const char* start = next_value();
  const char* end = buffer_.end();
  if (has_error_cells_) check_error_cells(gap, start, target);
  buffer_.move_to(start);
  if (start == end) {
    ran_out(target);
    return 0;
  }
  last_number_ = start;
  const char* line_start =
      std::find_if(std::make_reverse_iterator(start), std::make_reverse_iterator(gap), is_line_end).base();
  if (line_start != gap) ++line_ends_passed_;
  const bool first_on_line = line_start != gap || gap <= buffer_.text.data() + mark_length_;
  if (std::count_if(line_start, start, is_separator) > (first_on_line ? 0 : 1))
    refuse(start - 1, fmt::format("an empty field stands where {} should be", target.text()), admb::no_missing_marker);

  const char* at = start + (*start == '"' ? 1 : 0);
  const bool negative = std::string_view(at, end).starts_with(minus_sign);
  at += negative ? minus_sign.size() : *at == '+' ? 1 : 0;
  double value = 0;
  auto [stop, problem] = parse_number(at, end, value);
  if (problem != std::errc() || !std::isfinite(value) || (stop < end && *stop == '\0')) {
    const bool binary = std::find(start, std::min(start + 8, end), '\0') != std::min(start + 8, end);
    refuse(start, fmt::format("expected a number for {}, found \"{}\"", target.text(), binary ? "?" : word_at(start)),
           binary ? "this is not plain text; save the file as UTF-8, not as UTF-16 or a workbook"
                  : std::string("labels need a # before them, and ") + admb::no_missing_marker);
  }
  if (*stop == ',' && is_digit(stop[1])) check_comma(start, stop, target);
  if (*start == '"' && *stop == '"') ++stop;
  if (stop < end && !is_between_values(*stop)) {
    if (const char* mark = thousands_mark(word_at(at))) {
      refuse(start,
             fmt::format("the {} in \"{}\", read for {}, could be a thousands separator", mark, word_at(start),
                         target.text()),
             "write numbers as 1234.5, and put an ordinary blank between values");
    }
    warn_at(start, fmt::format("{} is \"{}\", which is read as {}", target.text(), word_at(start), value));
    stop = std::find_if(stop, end, is_between_values);
  }
  buffer_.move_to(stop);
  return negative ? -value : value;
}

void cifstream::check_comma(const char* number, const char* comma, const ReadTarget& target) {
  const char* text = buffer_.text.data();
  const char* hint = "write numbers as 1234.5, and put a blank after a comma that separates values";
  if (*number == '"') {
    const std::string_view quoted(number + 1,
                                  std::find_if(comma, buffer_.end(), [](char c) { return c == '"' || is_blank(c); }));
    refuse(number,
           fmt::format("the comma in \"{}\", read for {}, could be a decimal comma or a thousands separator",
                       quoted.substr(0, longest_word_shown), target.text()),
           hint);
  }
  if (number > text && number[-1] == ',') return;  // The word was judged at its first value.
  const std::string_view word(number, std::find_if(comma, buffer_.end(), ends_field));
  const auto is_content = [](char c) { return is_line_end(c) || !is_blank(c); };
  const auto before = std::find_if(std::make_reverse_iterator(number), std::make_reverse_iterator(text), is_content);
  const char* after = std::find_if(word.data() + word.size(), buffer_.end(), is_content);
  const bool alone = (before.base() == text || is_line_end(*before)) && (after == buffer_.end() || is_line_end(*after));
  // A later value of the word may be in quotes, and is judged when it is read.
  const bool has_quotes = word.find('"') != std::string_view::npos;
  const bool could_be_decimal =
      !has_quotes && !admb::shows_separating_comma(word) && !(alone && notes().commas_separate);
  if (could_be_decimal || (!alone && admb::looks_grouped(word, ","))) {
    refuse(number,
           fmt::format("the comma in \"{}\", read for {}, could be a {} or stand between values",
                       word.substr(0, longest_word_shown), target.text(),
                       could_be_decimal ? "decimal comma" : "thousands separator"),
           hint);
  }
}

/// Judges the error cells that lie between the last value and the next one.
void cifstream::check_error_cells(const char* from, const char* to, const ReadTarget& target) {
  const char* text = buffer_.text.data();
  const std::vector<DataNotes::ErrorCell>& cells = notes().error_cells;
  const auto first = static_cast<std::size_t>(from - text);
  for (auto cell = std::ranges::lower_bound(cells, first, {}, &DataNotes::ErrorCell::place);
       cell != cells.end() && text + cell->place < to; ++cell) {
    const bool is_named_at_end = to == buffer_.end() && target.name != nullptr && target.rank > 0;
    if (target.continues_row || (cell->starts_line && cell->has_values_after) || is_named_at_end) {
      refuse(text + cell->place, fmt::format("a spreadsheet's {} stands where {} should be", cell->text, target.text()),
             std::string(admb::no_missing_marker) + ". If it is a comment, put a blank after the #");
    }
    // Alone, #N/A is also how people mark a section that does not apply. After a whole row, any may be a side column.
    const bool is_after_row = !cell->starts_line && target.continues_array;
    const bool is_lone_value =
        cell->starts_line && (target.continues_array || cell->has_comment_after || cell->text != "#N/A");
    if (is_lone_value || (cell->has_values_after && !is_after_row)) {
      warn_at(text + cell->place,
              fmt::format("a spreadsheet's {} stands where {} may belong, but is taken for a comment; if it is one, "
                          "put a blank after the #",
                          cell->text, target.text()));
    }
  }
}

bool cifstream::lacks(const ReadTarget& target, const char* instead) {
  const bool was_read = buffer_.at() > buffer_.text.data() + mark_length_;
  if (target.name == nullptr || target.rank != 0 || !was_read || has_value()) return false;
  if (has_error_cells_) check_error_cells(buffer_.at(), buffer_.end(), target);
  warn_at(end_of_values(), fmt::format("the file ends before {}, which is left {}. Unless the model does not use it, a "
                                       "value is missing here or earlier",
                                       target.text(), instead));
  return true;
}

int cifstream::integer(const ReadTarget& target) {
  if (DataList* list = open_ ? nullptr : list_for(file_, target)) return list->integer(target.name);
  if (lacks(target, "0")) return 0;
  if (target.name == nullptr && open_ && fail() && !has_value() && ++integers_lacking_ <= most_integers_lacking) {
    if (integers_lacking_ == 1)
      warn_at(end_of_values(), "the file ends before several integers that the model reads by hand, which are left 0");
    return 0;
  }
  const double value = number(target);
  if (std::fabs(value) > INT_MAX) {
    refuse(last_number_, fmt::format("{} is an integer, and {} is too large for one", target.text(), value),
           "integers go up to 2147483647; declare it as a number");
  }
  const auto whole = static_cast<int>(value);
  if (whole != value) {
    warn_at(last_number_, fmt::format("{} is an integer, so {} is cut to {}", target.text(), value, whole));
  }
  return whole;
}

std::string cifstream::word(const ReadTarget& target) {
  if (DataList* list = list_for(file_, target)) return list->texts(target.name, 1)[0];
  if (lacks(target, "empty")) return "";
  const char* start = std::find_if_not(buffer_.at(), buffer_.end(), is_blank);
  buffer_.move_to(std::find_if(start, buffer_.end(), is_blank));
  if (start == buffer_.end()) ran_out(target);
  return {start, buffer_.at()};
}

std::string cifstream::line(const ReadTarget& target) {
  if (DataList* list = list_for(file_, target)) return list->texts(target.name, 1)[0];
  const char* start = std::find_if_not(buffer_.at(), buffer_.end(), is_blank);
  const char* stop = std::find_if(start, buffer_.end(), is_line_end);
  buffer_.move_to(stop);
  if (start == buffer_.end()) ran_out(target);
  while (stop > start && is_blank(stop[-1])) --stop;
  return {start, stop};
}

cifstream& cifstream::operator>>(double& value) {
  value = number({});
  return *this;
}

cifstream& cifstream::operator>>(float& value) {
  value = static_cast<float>(number({}));
  return *this;
}

cifstream& cifstream::operator>>(int& value) {
  value = integer({});
  return *this;
}

cifstream& cifstream::operator>>(long& value) {
  value = static_cast<long>(number({}));
  return *this;
}

cifstream& cifstream::operator>>(adstring& text) {
  text = word({});
  return *this;
}

cifstream& cifstream::operator>>(line_adstring& text) {
  text = adstring(line({}));
  return *this;
}

cifstream& cifstream::operator>>(char* text) {
  const std::string next = word({});
  std::memcpy(text, next.c_str(), next.size() + 1);
  return *this;
}

void cifstream::require_room(double count, const ReadTarget& target) {
  constexpr double worth_naming_the_element = 1e6;  // Below this, reading on finds the very element that is missing.
  const auto bytes = static_cast<double>(buffer_.end() - buffer_.at());
  if (open_ && count > worth_naming_the_element && 2 * count - 1 > bytes) {
    refuse(buffer_.at(),
           fmt::format("{} has {:.0f} elements, but only {} bytes of the file are left", target.text(), count, bytes),
           "check the sizes that the file gives before this point");
  }
}

void cifstream::ran_out(const ReadTarget& target) {
  if (DataList::behind(file_) != nullptr) {
    throw admb::Error(
        "the model's own code reads from its data file here, and data that are given by name serve only declarations\n"
        "hint: give no data, so that the model reads its files");
  }
  if (!open_)
    throw admb::Error(fmt::format("cannot read {}: the file {} is missing or unreadable", target.text(), file_));
  if (target.name == nullptr && !fail()) {
    if (warns_at_end_) warn_at(end_of_values(), "the file ends before what the model reads by hand, which is left 0");
    setstate(eofbit | failbit);
    return;
  }
  refuse(end_of_values(), fmt::format("the file ends before {}", target.text()),
         "a value is missing here or earlier, or a size read before it is too large");
}

const char* cifstream::end_of_values() const {
  const char* last = buffer_.end();
  while (last > buffer_.text.data() && is_blank(last[-1])) --last;
  return last;
}

void cifstream::warn_at(const char* at, const std::string& text) {
  if (++warnings_ <= most_warnings) admb::warn(text, place(at));
  if (warnings_ == most_warnings + 1) admb::warn("there are more such values, which are not listed", file_);
}

std::string cifstream::place(const char* at) const {
  const char* line_start = buffer_.text.data() + mark_length_;
  int line = 1;
  for (const char* c = line_start; c < at; ++c) {
    if (*c == '\n' || (*c == '\r' && c[1] != '\n')) {
      ++line;
      line_start = c + 1;
    }
  }
  return fmt::format("{}:{}:{}", file_, line, std::max(at, line_start) - line_start + 1);
}

std::string_view cifstream::word_at(const char* at) const {
  return {at, std::find_if(at, std::min(at + longest_word_shown, buffer_.end()), is_between_values)};
}

void cifstream::refuse(const char* at, const std::string& text, const std::string& hint) const {
  const std::string reader = admb::template_location();
  throw admb::Error(place(at), text + (reader.empty() ? "" : "\n" + reader + ": note: read here") + "\nhint: " + hint);
}
