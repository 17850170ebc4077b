#pragma once

#include <climits>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace admb {

/// Whether a word starts with a dash, and is no number.
[[nodiscard]] bool is_flag(const std::string& word);

/// A model program's flags. They match whole words, with one dash or two, and the first occurrence counts. Every
/// question, be it ours or the model's through option_match(), marks the flag as known.
class CommandLine {
 public:
  CommandLine() = default;
  CommandLine(int argc, const char* const* argv) : words_(argv, argv + argc) {}

  [[nodiscard]] bool has(std::string_view flag) const;

  [[nodiscard]] bool has_any(const std::vector<std::string_view>& flags) const;
  /// The one of these flags that is there; empty if none is. Throws if two are.
  [[nodiscard]] std::string_view one_among(const std::vector<std::string_view>& flags) const;
  /// Throws if `flag` is there with any of the others.
  void refuse_beside(std::string_view flag, const std::vector<std::string_view>& others) const;

  /// Whether `flag` is there with a value after it.
  [[nodiscard]] bool has_value(std::string_view flag) const;

  /// The word after `flag`, if the flag is there. Throws if no value follows it.
  [[nodiscard]] std::optional<std::string> text(std::string_view flag) const;

  /// The comma-separated numbers after `flag`; empty without the flag. Throws if they are not numbers.
  [[nodiscard]] std::vector<double> numbers(std::string_view flag) const;

  /// The whole number after `flag`. Throws if it is not one, or is below `least` or above `most`.
  [[nodiscard]] std::optional<int> count(std::string_view flag, int least, int most = INT_MAX) const;

  /// The same from 1, for a flag whose value may be left out.
  [[nodiscard]] int count_or(std::string_view flag, int otherwise, int most = INT_MAX) const;

  /// The number after `flag`. Throws if it is not one, or is not above `low` and below `high`.
  [[nodiscard]] std::optional<double> number(std::string_view flag, double low, double high = HUGE_VAL) const;

  /// The whole number that is its second value, which may be left out.
  [[nodiscard]] std::optional<int> second_count(std::string_view flag, int least) const;

  /// Which of `words` follows `flag`; 0 without the flag. Throws if another word does.
  [[nodiscard]] std::size_t one_of(std::string_view flag, const std::vector<std::string_view>& words) const;

  /// For each time that `flag` is there, the words up to the next flag, joined by blanks.
  [[nodiscard]] std::vector<std::string> uses(std::string_view flag) const;
  /// The same, but if the model reads that flag itself, only the spelling with two dashes counts.
  [[nodiscard]] std::vector<std::string> uses_left_by_model(std::string_view flag) const;

  /// The flags that nobody has asked about.
  [[nodiscard]] std::vector<std::string> unknown_flags() const;

  /// The program's name and its arguments, less these flags and the values that follow each.
  [[nodiscard]] std::vector<std::string> without(const std::vector<std::string_view>& flags) const;

  /// If value number `place` of `flag` is 0, takes it off the line, with the flag itself if `drops_flag`. Returns
  /// whether it did.
  bool drop_zero(std::string_view flag, bool drops_flag, int place = 1);

 private:
  using Word = std::vector<std::string>::const_iterator;
  [[nodiscard]] Word find(std::string_view flag) const;
  /// A word that the model asks for counts as a flag, even with no dash.
  [[nodiscard]] Word end_of_values(Word flag) const;

  std::vector<std::string> words_;
};

}  // namespace admb
