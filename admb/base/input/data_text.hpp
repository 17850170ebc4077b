#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace admb {

/// The hint that goes with an error about a missing value.
inline constexpr const char* no_missing_marker =
    "data files have no missing-value marker; write a code such as -1 and test for it in the model";

/// Control characters count as blanks, among them the ^Z that ends old DOS files. NUL does not: it marks UTF-16.
[[nodiscard]] inline bool is_blank(char c) { return static_cast<unsigned char>(c - 1) < ' '; }
[[nodiscard]] inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }
[[nodiscard]] inline bool is_separator(char c) { return c == ',' || c == ';'; }
[[nodiscard]] inline bool is_between_values(char c) { return is_blank(c) || is_separator(c); }
[[nodiscard]] inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
/// A field is what lies between blanks or semicolons. A comma may belong to a number, so it ends none.
[[nodiscard]] inline bool ends_field(char c) { return is_blank(c) || c == ';'; }

/// Whether `field` has a comma between values that cannot be a decimal comma, as in 1,2,3 and 1.5,2.
[[nodiscard]] bool shows_separating_comma(std::string_view field);
/// Whether `field` could be one number with `mark` between its thousands.
[[nodiscard]] bool looks_grouped(std::string_view field, std::string_view mark);

/// What a data file held besides its values. Places are offsets into its text, and each list is in their order.
struct DataNotes {
  /// A spreadsheet's #N/A or the like, with no words after it. It is a comment unless a value is missing there.
  struct ErrorCell {
    std::size_t place;
    std::string text;
    bool starts_line, has_values_after, has_comment_after;
  };
  /// A comment that is one name on a line of its own.
  struct Label {
    std::size_t place;
    std::size_t next_value;
    std::string name;
    bool has_colon;  ///< As in a .par file.
  };

  std::vector<ErrorCell> error_cells;
  std::vector<Label> labels;
  /// Comments such as 5#note 6, after which the numbers on the line still count.
  std::vector<std::size_t> one_word_comments;
  /// Some field has shown that the file's commas stand between values.
  bool commas_separate = false;
};

/// Turns comments, byte-order marks and Unicode's spaces into blanks, and moves nothing. A space that could stand
/// between a number's thousands is left, so that reading that number is an error.
[[nodiscard]] DataNotes blank_all_but_values(std::string& text);

/// How many bytes the space or byte-order mark at the start of `text` has, if it is not ASCII's; otherwise 0.
[[nodiscard]] std::size_t wide_space_length(std::string_view text);

}  // namespace admb
