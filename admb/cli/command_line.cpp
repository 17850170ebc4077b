#include "admb/cli/command_line.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "admb/base/asked_flags.hpp"
#include "admb/base/error.hpp"

namespace admb {
namespace {

bool is_spelling_of(std::string_view flag, std::string_view word) {
  return word == flag || (word.starts_with('-') && word.substr(1) == flag);
}

Error not_both(std::string_view one, std::string_view other) {
  return {"", fmt::format("give {} or {}, not both", one, other)};
}

}  // namespace

bool is_flag(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && std::isdigit(static_cast<unsigned char>(word[1])) == 0 && word[1] != '.';
}

CommandLine::Word CommandLine::find(std::string_view flag) const {
  return std::ranges::find_if(words_, [&](const std::string& word) { return is_spelling_of(flag, word); });
}

bool CommandLine::has(std::string_view flag) const {
  note_asked_flag(flag);
  note_asked_flag('-' + std::string(flag));
  return find(flag) != words_.end();
}

CommandLine::Word CommandLine::end_of_values(Word flag) const {
  return std::find_if(flag + 1, words_.end(),
                      [](const std::string& word) { return is_flag(word) || is_models_flag(word); });
}

std::vector<std::string> CommandLine::uses(std::string_view flag) const {
  std::vector<std::string> values;
  if (!has(flag)) return values;
  for (auto word = words_.begin(); word != words_.end(); ++word) {
    if (is_spelling_of(flag, *word)) values.push_back(fmt::format("{}", fmt::join(word + 1, end_of_values(word), " ")));
  }
  return values;
}

std::vector<std::string> CommandLine::uses_left_by_model(std::string_view flag) const {
  return uses(is_models_flag(flag) ? '-' + std::string(flag) : std::string(flag));
}

bool CommandLine::has_any(const std::vector<std::string_view>& flags) const {
  return std::ranges::count_if(flags, [&](std::string_view flag) { return has(flag); }) > 0;  // All are asked about.
}

std::string_view CommandLine::one_among(const std::vector<std::string_view>& flags) const {
  std::string_view found;
  for (const std::string_view flag : flags) {
    if (!has(flag)) continue;
    if (!found.empty()) throw not_both(found, flag);
    found = flag;
  }
  return found;
}

void CommandLine::refuse_beside(std::string_view flag, const std::vector<std::string_view>& others) const {
  for (const std::string_view other : others) {
    if (has(other) && has(flag)) throw not_both(flag, other);
  }
}

int CommandLine::count_or(std::string_view flag, int otherwise, int most) const {
  return has_value(flag) ? *count(flag, 1, most) : otherwise;
}

bool CommandLine::has_value(std::string_view flag) const {
  if (!has(flag)) return false;
  const auto value = find(flag) + 1;
  return value != words_.end() && !is_flag(*value);
}

std::optional<std::string> CommandLine::text(std::string_view flag) const {
  if (!has(flag)) return std::nullopt;
  if (!has_value(flag)) throw Error("", fmt::format("{} needs a value; see -help", flag));
  return find(flag)[1];
}

std::vector<double> CommandLine::numbers(std::string_view flag) const {
  std::vector<double> values;
  const std::optional<std::string> list = text(flag);
  if (!list) return values;
  const char* end = list->data() + list->size();
  for (const char* at = list->data(); at < end || values.empty();) {
    const auto [stop, problem] = fast_float::from_chars(at, end, values.emplace_back());
    if (problem != std::errc() || !std::isfinite(values.back()) || (stop != end && *stop != ',')) {
      throw Error("", fmt::format("{} takes a number, not \"{}\"", flag, *list));
    }
    at = stop + 1;
  }
  return values;
}

std::optional<int> CommandLine::count(std::string_view flag, int least, int most) const {
  const std::vector<double> values = numbers(flag);
  if (values.empty()) return std::nullopt;
  if (values.size() > 1 || values[0] != std::floor(values[0]) || values[0] < least || values[0] > most) {
    throw Error("", fmt::format("{} takes a whole number from {} up{}, not \"{}\"", flag, least,
                                values[0] > most ? fmt::format(" to {}", most) : "", *text(flag)));
  }
  return static_cast<int>(values[0]);
}

std::optional<int> CommandLine::second_count(std::string_view flag, int least) const {
  const auto at = find(flag);
  if (words_.end() - at < 3 || is_flag(at[2])) return std::nullopt;
  const std::array pair{at[0].c_str(), at[2].c_str()};
  return CommandLine(2, pair.data()).count(flag, least);
}

std::optional<double> CommandLine::number(std::string_view flag, double low, double high) const {
  const std::vector<double> values = numbers(flag);
  if (values.empty()) return std::nullopt;
  if (values.size() > 1 || values[0] <= low || values[0] >= high) {
    throw Error("", fmt::format("{} takes a number above {}{}, not \"{}\"", flag, low,
                                std::isinf(high) ? "" : fmt::format(" and below {}", high), *text(flag)));
  }
  return values[0];
}

std::size_t CommandLine::one_of(std::string_view flag, const std::vector<std::string_view>& words) const {
  const std::optional<std::string> given = text(flag);
  const auto found = given ? std::ranges::find(words, *given) : words.begin();
  if (found == words.end())
    throw Error("", fmt::format("{} takes {}, not \"{}\"", flag, fmt::join(words, " or "), *given));
  return found - words.begin();
}

std::vector<std::string> CommandLine::unknown_flags() const {
  std::vector<std::string> flags;
  std::copy_if(words_.begin(), words_.end(), std::back_inserter(flags),
               [](const std::string& word) { return is_flag(word) && !is_asked_flag(word); });
  return flags;
}

std::vector<std::string> CommandLine::without(const std::vector<std::string_view>& flags) const {
  std::vector<std::string> kept;
  for (auto word = words_.begin(); word != words_.end(); ++word) {
    if (std::ranges::none_of(flags, [&](std::string_view flag) { return is_spelling_of(flag, *word); })) {
      kept.push_back(*word);
    } else {
      word = end_of_values(word) - 1;
    }
  }
  return kept;
}

bool CommandLine::drop_zero(std::string_view flag, bool drops_flag, int place) {
  const auto at = find(flag);
  if (words_.end() - at <= place || is_flag(at[1])) return false;
  const std::string& word = at[place];
  double value = 1;
  if (fast_float::from_chars(word.data(), word.data() + word.size(), value).ptr != word.data() + word.size() ||
      value != 0)
    return false;
  words_.erase(drops_flag ? at : at + place, at + place + 1);
  note_asked_flag(flag);
  return true;
}

}  // namespace admb
