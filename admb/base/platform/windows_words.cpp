#include "admb/base/platform/windows_words.hpp"

#include "admb/base/input/find_file.hpp"

namespace admb::platform {

std::string quoted_for_windows(std::string_view word) {
  std::string text = "\"";
  std::size_t backslashes = 0;  // Those before a quote count double.
  for (const char c : word) {
    if (c == '"') text.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, '\\') + '"';
}

std::string_view without_exe(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos && equal_but_for_case(name.substr(dot), ".exe") ? name.substr(0, dot) : name;
}

}  // namespace admb::platform
