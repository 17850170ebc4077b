#include "admb/base/adstring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <istream>
#include <ostream>

#include "admb/base/error.hpp"

adstring::adstring(const char* text) : adstring(std::string(text == nullptr ? "" : text)) {}

adstring::adstring(const std::string& text) : shared_(new Shared{text, 1}) {}

adstring::~adstring() {
  if (--shared_->owners == 0) delete shared_;
}

adstring& adstring::operator=(const adstring& other) {
  if (this == &other) return *this;
  adstring fresh(other.text());  // Whoever shared the old characters keeps them.
  std::swap(shared_, fresh.shared_);
  return *this;
}

adstring& adstring::operator+=(const adstring& tail) { return *this = *this + tail; }

unsigned char& adstring::operator()(std::size_t i) const {
  if (i < 1 || i > buff_size()) {
    throw admb::Error(
        fmt::format("index {} is outside 1..{}, the characters of \"{}\"", static_cast<long long>(i), size(), text()));
  }
  return reinterpret_cast<unsigned char&>(shared_->text[i - 1]);
}

adstring adstring::operator()(std::size_t first, std::size_t last) const {
  if (last < first) return {};
  (*this)(first);
  (*this)(last);
  return text().substr(first - 1, last + 1 - first);
}

void adstring::to_upper() {
  for (char& letter : shared_->text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
}

void adstring::to_lower() {
  for (char& letter : shared_->text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
}

adstring operator+(const adstring& a, const adstring& b) { return a.text() + b.text(); }

std::ostream& operator<<(std::ostream& out, const adstring& text) { return out << text.text(); }

std::istream& operator>>(std::istream& in, adstring& word) {
  std::string text;
  in >> text;
  word = text;
  return in;
}

std::istream& operator>>(std::istream& in, line_adstring& line) {
  std::string text;
  in >> std::ws;
  for (char letter = 0; in.peek() != EOF && in.get(letter) && letter != '\n' && letter != '\r';) text += letter;
  line = adstring(text);
  return in;
}

adstring to_lower(const adstring& text) {
  adstring shared = text;
  shared.to_lower();
  return shared;
}

adstring to_upper(const adstring& text) {
  adstring shared = text;
  shared.to_upper();
  return shared;
}

adstring str(int number) { return std::to_string(number); }

adstring str(double number, int width, int decimals) {
  const int sign = number < 0 ? 1 : 0;
  if (decimals < 0) {
    return fmt::format("{:{}.{}e}", number, std::max(width, 8) + sign, width < 7 ? 6 : std::min(width - 7, 10));
  }
  decimals = std::min(decimals, 11);
  const int digits = std::isnormal(number) ? static_cast<int>(std::log10(std::fabs(number))) : 0;
  return fmt::format("{:{}.{}f}", number, std::max({digits, width, 0}) + decimals + sign, decimals);
}

adstring itoa(int number, int base) {
  if (base < 2 || base > 36) throw admb::Error(fmt::format("itoa: the base is {}, and must be from 2 to 36", base));
  std::array<char, 40> digits{};
  return std::string(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number, base).ptr);
}

int val(const adstring& digits) { return std::atoi(digits); }

void adstring_array::allocate(int first, int last) {
  first_ = first;
  items_.clear();
  for (int i = first; i <= last; ++i) items_.emplace_back();
}

adstring& adstring_array::operator()(int i) const {
  if (i < indexmin() || i > indexmax()) {
    throw admb::Error(fmt::format("index {} is outside the range {}..{} of a string array", i, indexmin(), indexmax()));
  }
  return items_[i - first_];
}

adstring_array& adstring_array::operator+=(const adstring& text) {
  items_.emplace_back(text.text());
  return *this;
}

adstring_array& adstring_array::append_distinct(const adstring& text) {
  return std::find(items_.begin(), items_.end(), text) == items_.end() ? *this += text : *this;
}

std::ostream& operator<<(std::ostream& out, const adstring_array& list) {
  for (int i = list.indexmin(); i <= list.indexmax(); ++i) out << list(i) << (i < list.indexmax() ? "\n" : "");
  return out;
}

std::istream& operator>>(std::istream& in, adstring_array& list) {
  for (int i = list.indexmin(); i <= list.indexmax(); ++i) in >> list(i);
  return in;
}

void val(const adstring& digits, int& number, int& failed) {
  const std::string text = digits.text();
  char* end = nullptr;
  const long read = std::strtol(text.c_str(), &end, text.starts_with("0x") ? 16 : 10);
  failed = end == text.c_str() ? 1 : 0;
  if (failed == 0) number = static_cast<int>(read);
}

void adstring_array::to_upper() {
  for (adstring& each : items_) each.to_upper();
}

void adstring_array::to_lower() {
  for (adstring& each : items_) each.to_lower();
}

adstring_array to_lower(const adstring_array& list) {
  adstring_array changed(list.indexmin(), list.indexmax());
  for (int i = list.indexmin(); i <= list.indexmax(); ++i) changed(i) = list(i);
  changed.to_lower();
  return changed;
}

adstring_array to_upper(const adstring_array& list) {
  adstring_array changed(list.indexmin(), list.indexmax());
  for (int i = list.indexmin(); i <= list.indexmax(); ++i) changed(i) = list(i);
  changed.to_upper();
  return changed;
}
