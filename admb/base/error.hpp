#pragma once

#include <stdexcept>
#include <string>

namespace admb {

/// A line of the template; 0 when none is running. A type of its own, so that a store to it aliases no model's int.
enum class Line : unsigned {};

/// The template's file name, and the line that is running. Translated models set both.
extern const char* template_name;
inline thread_local Line template_line{};

/// Restores the caller's line when a FUNCTION returns.
class LineScope {
 public:
  LineScope() = default;
  LineScope(const LineScope&) = delete;
  LineScope& operator=(const LineScope&) = delete;
  ~LineScope() { template_line = caller_; }

 private:
  Line caller_ = template_line;
};

/// "model.tpl:12", or nothing outside a template.
[[nodiscard]] std::string template_location();

/// Every failure that the library reports. what() is the whole message: "PLACE: error: TEXT".
class Error : public std::runtime_error {
 public:
  /// Blames the template's running line, if there is one.
  explicit Error(const std::string& text) : Error(template_location(), text) {}
  Error(const std::string& place, const std::string& text);
};

/// Prints "PLACE: warning: TEXT" on standard error.
void warn(const std::string& text, const std::string& place = "");

/// Runs a program's body, prints what it throws, and returns the exit status.
int report_errors(int (*body)(int, char**), int argc, char** argv);

}  // namespace admb

/// Ends the program with a status. A pointer, because models replace it.
extern void (*ad_exit)(int);
