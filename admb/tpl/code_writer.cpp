#include "admb/tpl/code_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace admb::tpl {
namespace {

/// Whether a line that starts with `word` may belong to the statement before it.
bool continues_statement(std::string_view word) {
  return word == "else" || word == "while" || word == "catch" || word == "case" || word == "default";
}

std::string store(int line) { return fmt::format("admb::template_line = admb::Line({})", line); }

}  // namespace

void CodeWriter::move_to(int line) {
  if (line != next_line_ && !continues_) text_ += fmt::format("#line {} {}\n", line, file_);
  next_line_ = masker_.in_comment() ? 0 : line + 1;  // The compiler did not see that.
}

void CodeWriter::write(std::string_view text, int line) {
  if (std::exchange(continues_, false)) text_ += '\n';
  if (line != 0) move_to(line);
  text_ += text;
  text_ += '\n';
  if (line == 0 || text.find('\n') != std::string_view::npos) next_line_ = 0;
}

void CodeWriter::start_body(std::string_view parameters) {
  masker_ = {};
  in_body_ = true;
  at_statement_ = true;
  in_loop_or_if_head_ = false;
  at_bare_body_ = false;
  parentheses_ = 0;
  braces_.clear();
  local_arrays_.start_function(parameters);
}

void CodeWriter::copy(const CodeLine& code) {
  Masker after_line = masker_;
  const std::string masked = after_line.mask(code.text);
  const bool is_directive = continues_ || trimmed(masked).starts_with('#');
  const std::string_view word = first_word(masked);
  const bool may_start_statement =
      in_body_ && !masker_.in_comment() && !is_directive &&
      (!word.empty() || trimmed(masked).starts_with('*') || trimmed(masked).starts_with('('));
  if (may_start_statement && at_bare_body_) {
    // This form and the body make one statement, which leaves any `else` after it to its own `if`.
    write(fmt::format("if ({}; false) {{}} else", store(code.line)), code.line);
    stored_line_ = code.line;
  } else if (may_start_statement && at_statement_ && !continues_statement(word)) {
    write(store(code.line) + ';', code.line);
    stored_line_ = code.line;
  }
  if (in_body_ && !is_directive) local_arrays_.read(masked, stored_line_);
  move_to(code.line);
  text_ += code.text + '\n';
  masker_ = after_line;
  continues_ = trimmed(code.text).ends_with('\\');
  if (!is_directive) return follow(masked);
  at_statement_ = false;
  at_bare_body_ = false;
  next_line_ = 0;  // A #line in a branch that is left out has no effect.
}

void CodeWriter::statement(std::string_view expression, int line) {
  write(fmt::format("{}, {};", store(line), expression),
        line);  // One statement, which an `if` before it governs whole.
  if (!masker_.in_comment()) follow(";");
}

void CodeWriter::follow(std::string_view masked) {
  const auto among_statements = [&] { return parentheses_ == 0 && (braces_.empty() || braces_.back()); };
  for (std::size_t i = 0; i < masked.size(); ++i) {
    const char c = masked[i];
    if (is_blank(c)) continue;
    const std::string_view word = first_word(masked.substr(i, 8));
    if (among_statements() && (word == "for" || word == "while" || word == "if")) in_loop_or_if_head_ = true;
    const bool opens_block = c == '{' && among_statements() && (at_statement_ || block_may_open_);
    const bool closes_block = c == '}' && !braces_.empty() && braces_.back();
    if (c == '(' || c == ')') parentheses_ = std::max(0, parentheses_ + (c == '(' ? 1 : -1));
    if (c == '{') braces_.push_back(opens_block);
    if (c == '}' && !braces_.empty()) braces_.pop_back();
    at_statement_ = among_statements() && (c == ';' || opens_block || closes_block);
    const bool closes_head = in_loop_or_if_head_ && c == ')' && parentheses_ == 0;
    if (closes_head) in_loop_or_if_head_ = false;
    at_bare_body_ = among_statements() && (closes_head || word == "else" || word == "do");
    block_may_open_ =
        c == ')' || (c == ':' && masked.substr(i).find("::") != 0) || word == "else" || word == "do" || word == "try";
    while (is_word_character(c) && i + 1 < masked.size() && is_word_character(masked[i + 1])) ++i;
  }
}

}  // namespace admb::tpl
