#include "admb/tpl/local_arrays.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "admb/tpl/scanning.hpp"

namespace admb::tpl {
namespace {

/// Whether a word names one of the containers, such as ivector, dvar_matrix or d3_array.
bool is_array_class(std::string_view word) {
  return (word.starts_with('d') || word.starts_with('i')) &&
         (word.ends_with("vector") || word.ends_with("matrix") || word.ends_with("_array"));
}

}  // namespace

void LocalArrays::start_function(std::string_view parameters) {
  declared_.clear();
  read(parameters, 0);
}

void LocalArrays::read(std::string_view masked, int line) {
  bool in_declaration = false;
  bool expects_name = false;
  int depth = 0;  // Of brackets, since the declaration's class.
  for (std::size_t i = 0; i < masked.size(); ++i) {
    const char c = masked[i];
    if (!is_word_character(c)) {
      depth += depth_change(c);
      if (c == ';' || depth < 0) in_declaration = false;
      if (!is_blank(c) && c != '&') expects_name = c == ',' && in_declaration && depth == 0;
      continue;
    }
    const std::string_view word(masked.begin() + i,
                                std::find_if_not(masked.begin() + i, masked.end(), is_word_character));
    i += word.size() - 1;
    const std::string_view rest = trimmed(masked.substr(i + 1));
    if (is_array_class(word) && (rest.starts_with('&') || !first_word(rest).empty())) {
      in_declaration = true;
      expects_name = true;
      depth = 0;
    } else if (expects_name) {
      declared_.emplace(word);
      expects_name = false;
    } else if (declared_.contains(word) && (rest.starts_with('(') || rest.starts_with('['))) {
      indexed_[line].emplace(word);
    }
  }
}

std::string LocalArrays::table() const {
  std::string text;
  for (const auto& [line, names] : indexed_) text += fmt::format(";{}:{}", line, fmt::join(names, " or "));
  return text;
}

}  // namespace admb::tpl
