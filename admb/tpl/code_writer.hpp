#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "admb/tpl/scanning.hpp"
#include "admb/tpl/syntax.hpp"

namespace admb::tpl {

/// Writes C++ in which the template's own lines keep their place: #line tells the compiler, and a store before each
/// statement tells the running program. It follows the brackets closely enough to put stores only where they are safe.
class CodeWriter {
 public:
  explicit CodeWriter(const std::string& file) : file_(literal(file)) {}

  /// The translator's own text, which errors are to blame on `line` if that is given.
  void write(std::string_view text, int line = 0);
  /// Starts a function's statements.
  void start_body();
  /// A line of the template. Outside a body it gets no store.
  void copy(const CodeLine& code);
  /// One whole statement of the translator's that stands for `line`.
  void statement(std::string_view expression, int line);
  void end_body() { in_body_ = false; }

  [[nodiscard]] std::string take() { return std::move(text_); }

 private:
  void move_to(int line);
  void follow(std::string_view masked);

  std::string file_, text_;
  int next_line_ = 0;  ///< What the compiler takes the next line's number to be.

  Masker masker_;
  bool in_body_ = false;
  bool at_statement_ = false;
  bool continues_ = false;  ///< The last line ended in a backslash.
  bool block_may_open_ = false;
  int parentheses_ = 0;
  std::vector<bool> braces_;  ///< For each that is open, whether it holds statements of the function itself.
};

}  // namespace admb::tpl
