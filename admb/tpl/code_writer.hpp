#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "admb/tpl/local_arrays.hpp"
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
  void start_body(std::string_view parameters = "");
  /// A line of the template. Outside a body it gets no store.
  void copy(const CodeLine& code);
  /// One whole statement of the translator's that stands for `line`.
  void statement(std::string_view expression, int line);
  void end_body() { in_body_ = false; }

  [[nodiscard]] const LocalArrays& local_arrays() const { return local_arrays_; }
  [[nodiscard]] std::string take() { return std::move(text_); }

 private:
  void move_to(int line);
  void follow(std::string_view masked);

  std::string file_, text_;
  int next_line_ = 0;  ///< What the compiler takes the next line's number to be.

  LocalArrays local_arrays_;
  int stored_line_ = 0;

  Masker masker_;
  bool in_body_ = false;
  bool at_statement_ = false;
  bool in_loop_or_if_head_ = false;  ///< After `for`, `while` or `if`, until its parenthesis closes.
  bool at_bare_body_ = false;        ///< What comes next is the body of a loop, an `if` or an `else`.
  bool continues_ = false;           ///< The last line ended in a backslash.
  bool block_may_open_ = false;
  int parentheses_ = 0;
  std::vector<bool> braces_;  ///< For each that is open, whether it holds statements of the function itself.
};

}  // namespace admb::tpl
