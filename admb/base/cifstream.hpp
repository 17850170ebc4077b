#pragma once

#include <cstddef>
#include <istream>
#include <memory>
#include <string>
#include <string_view>

#include "admb/base/adstring.hpp"

namespace admb {

struct DataNotes;

/// What a read is for, so that a message can name it: landings(3,5).
struct ReadTarget {
  const char* name = nullptr;  ///< Null when the model reads by hand, with >>.
  int rank = 0;
  int index[7] = {};
  /// Whether the value before it belongs to the same array, and to the same row.
  bool continues_array = false, continues_row = false;

  [[nodiscard]] std::string text() const;
};

struct Surplus;

}  // namespace admb

/// A data file: values between blanks, tabs, line ends, commas or semicolons, with comments from # to the line's end.
/// It never misreads in silence: what is not a number is an error that gives the line and the column.
class cifstream : public std::istream {
 public:
  cifstream() : std::istream(&buffer_) {}
  /// As with std::ifstream, a file that cannot be read leaves the stream failed.
  explicit cifstream(const char* file, std::ios::openmode /*mode*/ = std::ios::in, char /*comment_mark*/ = '#')
      : cifstream() {
    open(file);
  }
  void open(const char* file);
  void close();
  [[nodiscard]] bool is_open() const { return open_; }
  [[nodiscard]] adstring get_file_name() const { return file_; }

  /// Moves past blanks and comments.
  void filter() { buffer_.move_to(next_value()); }
  /// The last comment before the place that has been reached; empty if there is none.
  char* comment();
  /// The file's first line. If nothing has been read yet, reading goes on after it.
  char* signature();

  /// The next value. At the end of the file a named target is an error, unless it is a lone integer or word; see
  /// lacks(). A first try by hand fails the stream, so that a model can read until the file ends. A second is an error,
  /// but for a few integers, which are left 0 with a warning.
  double number(const admb::ReadTarget& target);
  int integer(const admb::ReadTarget& target);
  std::string word(const admb::ReadTarget& target);
  std::string line(const admb::ReadTarget& target);

  /// Whether the file has ended just before a named object; if so it warns that the object is left `instead`. Models
  /// gain options at the end of their files, and older files that lack them must still run.
  bool lacks(const admb::ReadTarget& target, const char* instead);

  /// Has the first read by hand past the end draw a warning too. For files whose reader does not expect an end.
  void warn_at_end() { warns_at_end_ = true; }

  /// Throws at once if the rest of the file is too short to hold `count` values.
  void require_room(double count, const admb::ReadTarget& target);

  /// Whether another value is left, and whether this line ends before it.
  [[nodiscard]] bool has_value() const;
  [[nodiscard]] bool line_ends_before_value() const;

  /// For readers that check how values are laid out: the whole text with its comments blanked, where the next read
  /// starts, how many line ends reading numbers has passed, and what the comments held.
  [[nodiscard]] std::string_view text() const { return buffer_.text; }
  [[nodiscard]] const char* next_character() const { return buffer_.at(); }
  [[nodiscard]] std::size_t line_ends_passed() const { return line_ends_passed_; }
  [[nodiscard]] const admb::DataNotes& notes() const;
  /// Each gives the line and the column of `at`, which points into text(). Only a file's first few warnings are
  /// printed.
  void warn_at(const char* at, const std::string& text);
  [[noreturn]] void refuse(const char* at, const std::string& text, const std::string& hint) const;

  /// Notes that a declared array of `rows` by `columns` has just been read from `start`; and, once all reading has
  /// ended, warns if one was followed by surplus values that have shifted the rest. See input/surplus.hpp.
  void note_array(const char* start, const char* name, std::size_t rows, std::size_t columns);
  void warn_of_surplus();

  cifstream& operator>>(double& value);
  cifstream& operator>>(float& value);
  cifstream& operator>>(int& value);
  cifstream& operator>>(long& value);
  cifstream& operator>>(char* text);
  cifstream& operator>>(adstring& text);
  cifstream& operator>>(line_adstring& text);
  using std::istream::operator>>;

 private:
  /// The whole file, with its comments blanked out.
  class Buffer : public std::streambuf {
   public:
    std::string text;
    [[nodiscard]] const char* at() const { return gptr(); }
    [[nodiscard]] const char* end() const { return egptr(); }
    void move_to(const char* at) { setg(text.data(), text.data() + (at - text.data()), text.data() + text.size()); }

   protected:
    pos_type seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode which) override;
    pos_type seekpos(pos_type position, std::ios::openmode which) override;
  };

  [[nodiscard]] const char* next_value() const;
  [[nodiscard]] const char* end_of_values() const;
  double unusual_number(const admb::ReadTarget& target);
  void check_comma(const char* number, const char* comma, const admb::ReadTarget& target);
  void check_error_cells(const char* from, const char* to, const admb::ReadTarget& target);
  void ran_out(const admb::ReadTarget& target);
  [[nodiscard]] std::string place(const char* at) const;
  [[nodiscard]] std::string_view word_at(const char* at) const;

  Buffer buffer_;
  std::string file_, quoted_line_;
  std::shared_ptr<const admb::DataNotes> notes_;
  std::shared_ptr<admb::Surplus> surplus_;
  const char* last_number_ = nullptr;
  std::size_t mark_length_ = 0;  ///< Of the byte-order mark that the file starts with.
  std::size_t line_ends_passed_ = 0;
  bool open_ = false;
  bool warns_at_end_ = false;
  bool has_error_cells_ = false;
  int integers_lacking_ = 0;
  int warnings_ = 0;
};
