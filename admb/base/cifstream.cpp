#include "admb/base/cifstream.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"

namespace {

using admb::ReadTarget;

constexpr int most_warnings = 10;
constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view minus_sign = "\xE2\x88\x92";

// Control characters count as blanks, among them the ^Z that ends old DOS files. NUL does not: it marks UTF-16.
bool is_blank(char c) { return static_cast<unsigned char>(c - 1) < ' '; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }
bool is_separator(char c) { return c == ',' || c == ';'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool ends_field(char c) { return is_blank(c) || c == ';'; }

/// Whether `word` has a comma between values that cannot be a decimal comma, as in 1,2,3 and 1.5,2.
bool shows_separating_comma(std::string_view word) {
  while (word.ends_with(',')) word.remove_suffix(1);
  if (word.find_first_not_of("0123456789+-.eE,") != std::string_view::npos) return false;
  const std::size_t comma = word.find(',');
  if (comma == std::string_view::npos) return false;
  const std::size_t point = word.find('.');
  const bool grouped_by_points = point < comma && comma - word.rfind('.', comma) == 4;  // 1.234,5
  if (word.rfind(',') != comma || word.find('.', comma) != std::string_view::npos) return true;
  return point != std::string_view::npos && !grouped_by_points;
}

/// Whether `word` could be one number with commas between its thousands.
bool looks_grouped(std::string_view word) {
  if (word.starts_with('-')) word.remove_prefix(1);
  word = word.substr(0, word.find('.'));
  if (word.size() < 5 || word.size() % 4 == 0 || word[0] == '0') return false;
  for (std::size_t i = 0; i < word.size(); ++i) {
    if ((word.size() - i) % 4 == 0 ? word[i] != ',' : !is_digit(word[i])) return false;
  }
  return true;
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
  try {
    buffer_.text = admb::read_file(admb::input_path(file));
  } catch (const admb::Error&) {
    setstate(failbit);
    return;
  }
  clear();
  open_ = true;
  buffer_.move_to(buffer_.text.data() + admb::byte_order_mark(buffer_.text));
  blank_comments();
}

void cifstream::close() {
  std::string().swap(buffer_.text);
  buffer_.move_to(buffer_.text.data());
  open_ = commas_separate_ = false;
}

void cifstream::blank_comments() {
  std::string& text = buffer_.text;
  for (std::size_t at = 0; (at = text.find(no_break_space, at)) != std::string::npos;) text.replace(at, 2, "  ");
  for (std::size_t at = 0; (at = text.find('#', at)) != std::string::npos; ++at) {
    const auto start = text.begin() + static_cast<std::ptrdiff_t>(at);
    const char* word = &*start;
    while (word > buffer_.at() && std::string_view("0123456789+-.eE,;\"").find(word[-1]) != std::string_view::npos)
      --word;
    if (word > buffer_.at() && !is_blank(word[-1])) continue;  // Part of a name.
    const std::string_view before(word, &*start);
    auto stop = std::find_if(start, text.end(), is_line_end);
    if (!before.empty() && !is_separator(before.back()) && before.back() != '"') {
      // After "5#note" ADMB goes on reading the line, and files that hold only numbers there rely on it.
      const auto word_end = std::find_if(start, stop, is_blank);
      const std::string_view rest(word_end, stop);
      if (rest.find_first_not_of("0123456789+-.eE \t") == std::string_view::npos &&
          std::any_of(word_end, stop, is_digit)) {
        warn_at(&*start, "the numbers after this comment are read as data; a blank before # would comment them out");
        stop = word_end;
      }
    }
    std::fill(start, stop, ' ');
  }
  const char* end = buffer_.end();
  for (std::size_t at = 0; !commas_separate_ && (at = text.find(',', at)) != std::string::npos;) {
    const char* first = &text[at];
    while (first > buffer_.at() && !ends_field(first[-1])) --first;
    const char* last = std::find_if(first, end, ends_field);
    commas_separate_ = shows_separating_comma({first, last}) && !looks_grouped({first, last});
    at = last - text.data();
  }
}

const char* cifstream::next_value() const {
  const char* at = buffer_.at();
  while (at < buffer_.end() && (is_blank(*at) || is_separator(*at))) ++at;
  return at;
}

bool cifstream::has_value() const { return next_value() < buffer_.end(); }

bool cifstream::line_ends_before_value() const {
  const char* at = buffer_.at();
  while (at < buffer_.end() && !is_line_end(*at) && (is_blank(*at) || is_separator(*at))) ++at;
  return at == buffer_.end() || is_line_end(*at);
}

double cifstream::number(const ReadTarget& target) {
  const char* at = buffer_.at();
  const char* end = buffer_.end();
  while (at < end && is_blank(*at)) ++at;
  double value = 0;
  const auto [stop, problem] = fast_float::from_chars(at, end, value);
  if (problem != std::errc() || !is_blank(*stop) || !std::isfinite(value)) return unusual_number(target);
  last_number_ = at;
  buffer_.move_to(stop);
  return value;
}

double cifstream::unusual_number(const ReadTarget& target) {
  const char* gap = buffer_.at();
  buffer_.move_to(next_value());
  if (!has_value()) {
    ran_out(target);
    return 0;
  }
  const char* start = last_number_ = buffer_.at();
  const char* end = buffer_.end();
  const char* line_start =
      std::find_if(std::make_reverse_iterator(start), std::make_reverse_iterator(gap), is_line_end).base();
  const bool first_on_line = line_start != gap || gap <= buffer_.text.data() + admb::byte_order_mark(buffer_.text);
  if (std::count_if(line_start, start, is_separator) > (first_on_line ? 0 : 1)) {
    refuse(start - 1, fmt::format("an empty field stands where {} should be", target.text()),
           "data files have no missing-value marker; write a code such as -1 and test for it in the model");
  }

  const char* at = start + (*start == '"' ? 1 : 0);
  const bool negative = std::string_view(at, end).starts_with(minus_sign);
  at += negative ? minus_sign.size() : *at == '+' ? 1 : 0;
  double value = 0;
  auto [stop, problem] = fast_float::from_chars(at, end, value);
  if (problem != std::errc() || !std::isfinite(value) || (stop < end && *stop == '\0')) {
    const bool binary = std::find(start, std::min(start + 8, end), '\0') != std::min(start + 8, end);
    refuse(start, fmt::format("expected a number for {}, found \"{}\"", target.text(), binary ? "?" : word_at(start)),
           binary ? "this is not plain text; save the file as UTF-8, not as UTF-16 or a workbook"
                  : "labels need a # before them, and data files have no missing-value marker; write a code such as "
                    "-1 and test for it in the model");
  }
  if (*stop == ',' && is_digit(stop[1])) check_comma(start, stop, target);
  if (*start == '"' && *stop == '"') ++stop;
  if (stop < end && !is_blank(*stop) && !is_separator(*stop)) {
    warn_at(start, fmt::format("{} is \"{}\", which is read as {}", target.text(), word_at(start), value));
    stop = std::find_if(stop, end, [](char c) { return is_blank(c) || is_separator(c); });
  }
  buffer_.move_to(stop);
  return negative ? -value : value;
}

void cifstream::check_comma(const char* number, const char* comma, const ReadTarget& target) {
  const char* text = buffer_.text.data();
  if (number > text && number[-1] == ',') return;  // The word was judged at its first value.
  const std::string_view word(number, std::find_if(comma, buffer_.end(), ends_field));
  const auto is_content = [](char c) { return is_line_end(c) || !is_blank(c); };
  const auto before = std::find_if(std::make_reverse_iterator(number), std::make_reverse_iterator(text), is_content);
  const char* after = std::find_if(word.data() + word.size(), buffer_.end(), is_content);
  const bool alone = (before.base() <= text + admb::byte_order_mark(buffer_.text) || is_line_end(*before)) &&
                     (after == buffer_.end() || is_line_end(*after));
  const bool could_be_decimal = *number == '"' || (!shows_separating_comma(word) && !(alone && commas_separate_));
  if (could_be_decimal || (!alone && looks_grouped(word))) {
    refuse(number,
           fmt::format("the comma in \"{}\", read for {}, could be a {} or stand between values", word.substr(0, 40),
                       target.text(), could_be_decimal ? "decimal comma" : "thousands separator"),
           "write numbers as 1234.5, and put a blank after a comma that separates values");
  }
}

bool cifstream::lacks(const ReadTarget& target, const char* instead) {
  const bool was_read = buffer_.at() > buffer_.text.data() + admb::byte_order_mark(buffer_.text);
  if (target.name == nullptr || target.rank != 0 || !was_read || has_value()) return false;
  warn_at(end_of_values(), fmt::format("the file ends before {}, which is left {}. Unless the model does not use it, a "
                                       "value is missing here or earlier",
                                       target.text(), instead));
  return true;
}

int cifstream::integer(const ReadTarget& target) {
  if (lacks(target, "0")) return 0;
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
  if (lacks(target, "empty")) return "";
  const char* start = std::find_if_not(buffer_.at(), buffer_.end(), is_blank);
  buffer_.move_to(std::find_if(start, buffer_.end(), is_blank));
  if (start == buffer_.end()) ran_out(target);
  return {start, buffer_.at()};
}

std::string cifstream::line(const ReadTarget& target) {
  const char* start = std::find_if_not(buffer_.at(), buffer_.end(), is_blank);
  const char* stop = std::find_if(start, buffer_.end(), is_line_end);
  buffer_.move_to(stop);
  if (start == buffer_.end()) ran_out(target);
  while (stop > start && is_blank(stop[-1])) --stop;
  return {start, stop};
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
  const char* line_start = buffer_.text.data() + admb::byte_order_mark(buffer_.text);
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
  return {at,
          std::find_if(at, std::min(at + 40, buffer_.end()), [](char c) { return is_blank(c) || is_separator(c); })};
}

void cifstream::refuse(const char* at, const std::string& text, const std::string& hint) const {
  const std::string reader = admb::template_location();
  throw admb::Error(place(at), text + (reader.empty() ? "" : "\n" + reader + ": note: read here") + "\nhint: " + hint);
}
