#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

/// As much of C++'s lexical rules as a translator needs that passes C++ through.
namespace admb::tpl {

/// Blanks out comments and the insides of literals, a line at a time, so that what is left can be searched.
class Masker {
 public:
  /// The result is as long as the line.
  [[nodiscard]] std::string mask(std::string_view line);
  [[nodiscard]] bool in_comment() const { return in_comment_; }

 private:
  bool in_comment_ = false;
};

/// Lines that end in LF, CRLF or CR, less a byte-order mark.
[[nodiscard]] std::vector<std::string> split_lines(std::string_view text);

[[nodiscard]] bool is_word_character(char c);
[[nodiscard]] bool is_blank(char c);
[[nodiscard]] std::string_view trimmed(std::string_view text);
/// The identifier that `text` starts with, after any blanks; empty if there is none.
[[nodiscard]] std::string_view first_word(std::string_view text);
[[nodiscard]] bool contains_word(std::string_view text, std::string_view word);

/// 1 for an opening bracket of any kind, -1 for a closing one, and otherwise 0.
[[nodiscard]] int depth_change(char c);

/// The position of the bracket that closes the one at `open`, or npos.
[[nodiscard]] std::size_t closing_bracket(std::string_view masked, std::size_t open);
/// Splits at the commas outside all brackets and literals. Nothing for blank text.
[[nodiscard]] std::vector<std::string_view> split_at_commas(std::string_view text);

/// What those string literals of a text hold that are a dash and one word.
[[nodiscard]] std::set<std::string> flag_literals(std::string_view text);

/// A C++ string literal that holds `text`, whatever its bytes.
[[nodiscard]] std::string literal(std::string_view text);

}  // namespace admb::tpl
