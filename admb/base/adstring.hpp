#pragma once

#include <cstddef>
#include <deque>
#include <iosfwd>
#include <string>
#include <type_traits>

/// ADMB's string. Characters are numbered from 1. Copy construction shares them; assignment copies them.
class adstring {
 public:
  adstring(const char* text = "");
  adstring(const std::string& text);
  template <class Byte, std::enable_if_t<std::is_same_v<Byte, unsigned char>, int> = 0>
  adstring(const Byte* text) : adstring(reinterpret_cast<const char*>(text)) {}
  adstring(char letter) : adstring(std::string(1, letter)) {}
  /// last - first + 1 blanks.
  adstring(std::size_t first, std::size_t last) : adstring(std::string(last + 1 - first, ' ')) {}
  adstring(const adstring& other) : shared_(other.shared_) { ++shared_->owners; }
  ~adstring();

  adstring& operator=(const adstring& other);
  adstring& operator=(const char* text) { return *this = adstring(text); }
  adstring& operator+=(const adstring& tail);

  void realloc(const char* text) { *this = text; }

  [[nodiscard]] std::size_t size() const { return std::char_traits<char>::length(shared_->text.c_str()); }
  [[nodiscard]] std::size_t buff_size() const { return shared_->text.size(); }
  /// Up to the first NUL: models sprintf into a string that they have filled with blanks.
  [[nodiscard]] std::string text() const { return shared_->text.c_str(); }
  operator char*() const { return shared_->text.data(); }
  explicit operator unsigned char*() const { return reinterpret_cast<unsigned char*>(shared_->text.data()); }
  explicit operator std::string() const { return text(); }

  unsigned char& operator()(std::size_t i) const;
  template <class Integer>
  unsigned char& operator[](Integer i) const {
    return (*this)(i);
  }
  /// A copy of characters first to last.
  adstring operator()(std::size_t first, std::size_t last) const;

  /// Where `part` first occurs, or 0.
  [[nodiscard]] std::size_t pos(const adstring& part) const {
    return part.size() == 0 ? 0 : text().find(part.text()) + 1;
  }
  void to_upper();
  void to_lower();

 private:
  struct Shared {
    std::string text;
    int owners;
  };
  Shared* shared_;
};

/// A string that is read a line at a time, not a word.
class line_adstring : public adstring {
 public:
  using adstring::adstring;
  using adstring::operator=;
};

adstring operator+(const adstring& a, const adstring& b);
inline adstring operator+(const adstring& a, const char* b) { return a + adstring(b); }
inline adstring operator+(const char* a, const adstring& b) { return adstring(a) + b; }
inline adstring operator+(const adstring& a, char b) { return a + adstring(b); }
inline adstring operator+(const adstring& a, unsigned char b) { return a + static_cast<char>(b); }
inline adstring operator+(char a, const adstring& b) { return adstring(a) + b; }
inline bool operator==(const adstring& a, const adstring& b) { return a.text() == b.text(); }
inline bool operator==(const adstring& a, const char* b) { return a.text() == b; }
inline bool operator!=(const adstring& a, const adstring& b) { return a.text() != b.text(); }
inline bool operator!=(const adstring& a, const char* b) { return a.text() != b; }
std::ostream& operator<<(std::ostream& out, const adstring& text);
std::istream& operator>>(std::istream& in, adstring& word);
std::istream& operator>>(std::istream& in, line_adstring& line);

inline std::size_t length(const adstring& text) { return text.size(); }
inline std::size_t pos(const adstring& part, const adstring& whole) { return whole.pos(part); }
/// As in ADMB, these change their argument too.
adstring to_lower(const adstring& text);
adstring to_upper(const adstring& text);
adstring str(int number);
/// Right-aligned in width + decimals characters; in scientific notation when `decimals` is negative.
adstring str(double number, int width = 17, int decimals = -1);
adstring itoa(int number, int base);
inline adstring chr(int code) { return static_cast<char>(code); }
int val(const adstring& digits);
/// Sets `failed` to 1 if the text does not start with a whole number, in decimal or as 0x1F.
void val(const adstring& digits, int& number, int& failed);
template <class = void>
void str(int number, adstring& text) {
  text = str(number);
}

/// A list of strings with any lowest index; += appends.
class adstring_array {
 public:
  adstring_array() = default;
  adstring_array(int first, int last) { allocate(first, last); }
  void allocate(int first, int last);
  void allocate() { allocate(1, 0); }
  void to_upper();
  void to_lower();

  [[nodiscard]] int size() const { return static_cast<int>(items_.size()); }
  [[nodiscard]] int indexmin() const { return first_; }
  [[nodiscard]] int indexmax() const { return first_ + size() - 1; }
  adstring& operator()(int i) const;
  adstring& operator[](int i) const { return (*this)(i); }
  unsigned char& operator()(int i, int letter) const { return (*this)(i)(letter); }

  adstring_array& operator+=(const adstring& text);
  adstring_array& append_distinct(const adstring& text);

 private:
  int first_ = 1;
  mutable std::deque<adstring> items_;
};

adstring_array to_lower(const adstring_array& list);
adstring_array to_upper(const adstring_array& list);
std::ostream& operator<<(std::ostream& out, const adstring_array& list);
std::istream& operator>>(std::istream& in, adstring_array& list);
