#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace admb::tpl {

/// Finds the arrays that a template's C++ declares for itself, and the statements that index them, so that an index
/// error can name its array. It reads words, not C++, so it may miss some.
class LocalArrays {
 public:
  /// Forgets the last function's arrays, and takes those among this one's parameters.
  void start_function(std::string_view parameters);
  /// Reads masked text, which belongs to the statement that starts on `line`.
  void read(std::string_view masked, int line);

  /// In the form of admb::local_arrays_by_line.
  [[nodiscard]] std::string table() const;

 private:
  std::set<std::string, std::less<>> declared_;
  std::map<int, std::set<std::string>> indexed_;
};

}  // namespace admb::tpl
