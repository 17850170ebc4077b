#include "admb/tpl/scanning.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace admb::tpl {

int depth_change(char c) { return c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0; }

std::string Masker::mask(std::string_view line) {
  std::string masked(line.size(), ' ');
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::string_view pair = line.substr(i, 2);
    if (pair == (in_comment_ ? "*/" : "/*")) {
      in_comment_ = !in_comment_;
      ++i;
    } else if (in_comment_) {
      continue;
    } else if (pair == "//") {
      break;
    } else if (const char quote = masked[i] = line[i]; quote == '"' || quote == '\'') {
      for (++i; i < line.size() && line[i] != quote; ++i) i += line[i] == '\\' ? 1 : 0;
      if (i < line.size()) masked[i] = quote;
    }
  }
  return masked;
}

std::vector<std::string> split_lines(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.ends_with('\x1A')) text.remove_suffix(1);
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
  }
  return lines;
}

bool is_word_character(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view first_word(std::string_view text) {
  text = trimmed(text);
  if (!text.empty() && text[0] >= '0' && text[0] <= '9') return text.substr(0, 0);
  return {text.begin(), std::find_if_not(text.begin(), text.end(), is_word_character)};
}

bool contains_word(std::string_view text, std::string_view word) {
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_character(text[at - 1])) && (end == text.size() || !is_word_character(text[end])))
      return true;
  }
  return false;
}

std::size_t closing_bracket(std::string_view masked, std::size_t open) {
  int depth = 0;
  for (std::size_t i = open; i < masked.size(); ++i) {
    depth += depth_change(masked[i]);
    if (depth == 0) return i;
  }
  return std::string_view::npos;
}

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> parts;
  const std::string masked = Masker().mask(text);
  if (trimmed(masked).empty()) return parts;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    depth += depth_change(masked[i]);
    if (i < text.size() && (masked[i] != ',' || depth > 0)) continue;
    parts.push_back(trimmed(text.substr(start, i - start)));
    start = i + 1;
  }
  return parts;
}

std::set<std::string> flag_literals(std::string_view text) {
  std::set<std::string> flags;
  Masker masker;
  for (const std::string& line : split_lines(text)) {
    const std::string masked = masker.mask(line);
    for (std::size_t at = line.find("\"-"); at != std::string::npos; at = line.find("\"-", at + 1)) {
      const std::string word(first_word(std::string_view(line).substr(at + 2)));
      if (masked[at] == '"' && !word.empty() && line.compare(at + 2, word.size() + 1, word + '"') == 0)
        flags.insert('-' + word);
    }
  }
  return flags;
}

std::string literal(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    quoted += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return quoted + '"';
}

}  // namespace admb::tpl
