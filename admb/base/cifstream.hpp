#pragma once

#include <cstddef>
#include <istream>
#include <string>
#include <string_view>

#include "admb/base/adstring.hpp"

namespace admb {

/// What a read is for, so that a message can name it: landings(3,5).
struct ReadTarget {
  const char* name = nullptr;  ///< Null when the model reads by hand, with >>.
  int rank = 0;
  int index[7] = {};

  [[nodiscard]] std::string text() const;
};

}  // namespace admb

/// A data file: values between blanks, tabs, line ends, commas or semicolons, with comments from # to the line's end.
/// It never misreads in silence: what is not a number is an error that gives the line and the column.
class cifstream : public std::istream {
 public:
  cifstream() : std::istream(&buffer_) {}
  /// As with std::ifstream, a file that cannot be read leaves the stream failed.
  explicit cifstream(const char* file, std::ios::openmode /*mode*/ = std::ios::in) : cifstream() { open(file); }
  void open(const char* file);
  void close();
  [[nodiscard]] bool is_open() const { return open_; }
  [[nodiscard]] adstring get_file_name() const { return file_; }

  /// The next value. At the end of the file a named target is an error, unless it is a lone integer or word; see
  /// lacks(). A first try by hand fails the stream, so that a model can read until the file ends; a second is an error.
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

  cifstream& operator>>(double& value) { return value = number({}), *this; }
  cifstream& operator>>(float& value) { return value = static_cast<float>(number({})), *this; }
  cifstream& operator>>(int& value) { return value = integer({}), *this; }
  cifstream& operator>>(long& value) { return value = static_cast<long>(number({})), *this; }
  cifstream& operator>>(char* text);
  cifstream& operator>>(adstring& text) { return text = word({}), *this; }
  cifstream& operator>>(line_adstring& text) { return text = adstring(line({})), *this; }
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

  void blank_comments();
  [[nodiscard]] const char* next_value() const;
  [[nodiscard]] const char* end_of_values() const;
  double unusual_number(const admb::ReadTarget& target);
  void check_comma(const char* number, const char* comma, const admb::ReadTarget& target);
  void ran_out(const admb::ReadTarget& target);
  void warn_at(const char* at, const std::string& text);
  [[nodiscard]] std::string place(const char* at) const;
  [[nodiscard]] std::string_view word_at(const char* at) const;
  [[noreturn]] void refuse(const char* at, const std::string& text, const std::string& hint) const;

  Buffer buffer_;
  std::string file_;
  const char* last_number_ = nullptr;
  bool open_ = false;
  bool warns_at_end_ = false;
  bool commas_separate_ = false;  ///< Some word of the file has shown that its commas stand between values.
  int warnings_ = 0;
};
