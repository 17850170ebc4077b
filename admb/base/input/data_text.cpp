#include "admb/base/input/data_text.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>

#include "admb/base/files.hpp"

namespace admb {
namespace {

constexpr std::size_t none = std::string_view::npos;

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool is_among(char c, std::string_view characters) { return characters.find(c) != none; }
bool is_space_within_line(char c) { return is_blank(c) && !is_line_end(c); }

/// The first place from `at` on whose character fails the test, or the text's end.
template <class Test>
std::size_t skip(std::string_view text, std::size_t at, const Test& test) {
  while (at < text.size() && test(text[at])) ++at;
  return at;
}

/// Where the characters just before `at` that pass the test start.
template <class Test>
std::size_t skip_back(std::string_view text, std::size_t at, const Test& test) {
  while (at > 0 && test(text[at - 1])) --at;
  return at;
}

void blank(std::string& text, std::size_t from, std::size_t to) { std::fill(&text[from], &text[to], ' '); }

/// Like skip(text, at, is_ascii), but many bytes at a time.
std::size_t skip_ascii(std::string_view text, std::size_t at) {
  constexpr std::uint64_t high_bits = 0x8080808080808080;
  for (std::array<std::uint64_t, 4> words{}; at + sizeof words <= text.size(); at += sizeof words) {
    std::memcpy(words.data(), &text[at], sizeof words);
    if (((words[0] | words[1] | words[2] | words[3]) & high_bits) != 0) break;
  }
  return skip(text, at, is_ascii);
}

void blank_wide_spaces(std::string& text) {
  struct Space {
    std::size_t place, length;
  };
  std::vector<Space> between_thousands;
  bool has_shown_separator = false;
  const auto is_in_number = [](char c) { return !is_between_values(c) && c != '"'; };
  for (std::size_t at = 0; (at = skip_ascii(text, at)) < text.size();) {
    const std::string_view rest = std::string_view(text).substr(at);
    const std::size_t length = wide_space_length(rest);
    if (length == 0) {
      // A letter's later bytes must not be taken for the no-break space of Windows's 8-bit code pages.
      at = skip(text, at + 1, [](char c) { return (c & 0xC0) == 0x80; });
      continue;
    }
    if (!has_shown_separator && at > 0 && is_digit(text[at - 1]) && is_digit(text[at + length]) &&
        byte_order_mark(rest) == 0) {
      const std::size_t first = skip_back(text, at, is_in_number);
      const std::size_t last = skip(text, at, is_in_number);
      const std::string_view field = std::string_view(text).substr(first, last - first);
      if (looks_grouped(field, rest.substr(0, length))) {
        for (; at < last; at = skip_ascii(text, at + length)) between_thousands.push_back({at, length});
        continue;
      }
      const std::size_t line = skip_back(text, at, [](char c) { return !is_line_end(c) && c != '#'; });
      has_shown_separator = line == 0 || text[line - 1] != '#';
    }
    blank(text, at, at + length);
    at += length;
  }
  if (!has_shown_separator) return;
  for (const Space& space : between_thousands) blank(text, space.place, space.place + space.length);
}

/// As Excel writes them in English, German, French, Spanish, Dutch, Italian, Portuguese and the Nordic languages.
bool is_error_cell(std::string_view word) {
  constexpr std::array<std::string_view, 40> cells{
      "#N/A",     "#DIV/0!",  "#VALUE!",  "#REF!",        "#NAME?",  "#NUM!",     "#NULL!",     "#SPILL!",
      "#CALC!",   "#ERROR!",  "#NV",      "#WERT!",       "#BEZUG!", "#ZAHL!",    "#VALEUR!",   "#NOM?",
      "#NOMBRE!", "#N/D",     "#¡DIV/0!", "#¡VALOR!",     "#¡REF!",  "#¿NOMBRE?", "#¡NUM!",     "#N/B",
      "#DEEL/0!", "#WAARDE!", "#VERW!",   "#GETAL!",      "#NAAM?",  "#VALORE!",  "#RIF!",      "#NOME?",
      "#VALOR!",  "#I/T",     "#SAKNAS!", "#DIVISION/0!", "#VERDI!", "#VÆRDI!",   "#VÄRDEFEL!", "#NAVN?"};
  return std::ranges::find(cells, word) != cells.end();
}

/// `comment` runs from its # to the end of its line.
void note_error_cell(std::string_view comment, std::size_t place, bool starts_line, DataNotes& notes) {
  const auto is_in_word = [](char c) { return !is_between_values(c) && c != '"'; };
  const std::string_view first = comment.substr(0, skip(comment, 0, is_in_word));
  if (!is_error_cell(first)) return;
  DataNotes::ErrorCell cell{place, std::string(first), starts_line, false, false};
  for (std::size_t at = first.size(); (at = skip(comment, at, std::not_fn(is_in_word))) < comment.size();) {
    const std::string_view word = comment.substr(at, skip(comment, at, is_in_word) - at);
    const bool is_value = is_error_cell(word) ||
                          (word.find_first_not_of("0123456789+-.eEdD") == none && std::ranges::any_of(word, is_digit));
    if (!is_value && word[0] != '#') return;  // Words follow, so somebody wrote it as a comment.
    cell.has_comment_after = !is_value;
    if (!is_value) break;
    cell.has_values_after = true;
    at += word.size();
  }
  notes.error_cells.push_back(std::move(cell));
}

void note_label(std::string_view comment, std::size_t place, DataNotes& notes) {
  const auto is_in_name = [](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_among(c, "_[]");
  };
  const std::size_t first = skip(comment, 1, is_blank);
  const std::size_t last = skip(comment, first, is_in_name);
  if (first == last || is_digit(comment[first])) return;
  const std::string_view rest = comment.substr(last);
  if (rest.find_first_not_of(": \t,;\"") != none) return;
  notes.labels.push_back({place, 0, std::string(comment.substr(first, last - first)), rest.find(':') != none});
}

/// Where the comment whose # is at `hash` starts: at the quote before it, if a spreadsheet has put one there.
std::size_t comment_start(std::string_view text, std::size_t hash) {
  const std::size_t after_quote = skip_back(text, hash, is_space_within_line);
  const bool is_quoted =
      after_quote > 0 && text[after_quote - 1] == '"' && (after_quote == 1 || is_between_values(text[after_quote - 2]));
  return is_quoted ? after_quote - 1 : hash;
}

void blank_comments(std::string& text, DataNotes& notes) {
  for (std::size_t hash = 0; (hash = text.find('#', hash)) != none; ++hash) {
    const std::size_t word = skip_back(text, hash, [](char c) { return is_among(c, "0123456789+-.eE,;\""); });
    const bool follows_value = word < hash && !is_among(text[hash - 1], ",;\"");
    const bool follows_exponent = word > 1 && word < hash && is_among(text[word - 1], "dD") && is_digit(text[word - 2]);
    const bool is_in_name = word > 0 && !is_blank(text[word - 1]) && !follows_exponent;
    if (is_in_name) continue;

    const std::size_t start = comment_start(text, hash);
    std::size_t stop = skip(text, hash, std::not_fn(is_line_end));
    const std::string_view comment = std::string_view(text).substr(hash, stop - hash);
    const std::size_t indent = skip_back(text, start, is_space_within_line);
    const bool starts_line = indent == 0 || is_line_end(text[indent - 1]);
    if (starts_line) note_label(comment, hash, notes);
    if (!follows_value) note_error_cell(comment, hash, starts_line, notes);
    // After "5#note" ADMB goes on reading the line, and files that hold only numbers there rely on it.
    const std::string_view rest = comment.substr(skip(comment, 0, std::not_fn(is_blank)));
    if (follows_value && rest.find_first_not_of("0123456789+-.eE \t") == none && std::ranges::any_of(rest, is_digit)) {
      notes.one_word_comments.push_back(hash);
      stop -= rest.size();
    }
    blank(text, start, stop);
  }
}

bool has_separating_comma(std::string_view text) {
  for (std::size_t at = 0; (at = text.find(',', at)) != none;) {
    const std::size_t first = skip_back(text, at, std::not_fn(ends_field));
    at = skip(text, at, std::not_fn(ends_field));
    const std::string_view field = text.substr(first, at - first);
    if (shows_separating_comma(field) && !looks_grouped(field, ",")) return true;
  }
  return false;
}

}  // namespace

bool shows_separating_comma(std::string_view field) {
  while (field.ends_with(',')) field.remove_suffix(1);
  if (field.find_first_not_of("0123456789+-.eEdD,") != none) return false;
  const std::size_t comma = field.find(',');
  if (comma == none) return false;
  const std::size_t point = field.find('.');
  const bool grouped_by_points = point < comma && comma - field.rfind('.', comma) == 4;  // 1.234,5
  if (field.rfind(',') != comma || field.find('.', comma) != none) return true;
  return point != none && !grouped_by_points;
}

bool looks_grouped(std::string_view field, std::string_view mark) {
  constexpr std::size_t group = 3;
  if (field.starts_with('-') || field.starts_with('+')) field.remove_prefix(1);
  std::size_t at = skip(field, 0, is_digit);
  if (at == 0 || at > group || field[0] == '0' || !field.substr(at).starts_with(mark)) return false;
  while (field.substr(at).starts_with(mark)) {
    at += mark.size();
    if (skip(field, at, is_digit) != at + group) return false;
    at += group;
  }
  return at == field.size() || (field[at] == '.' && skip(field, at + 1, is_digit) == field.size());
}

std::size_t wide_space_length(std::string_view text) {
  // No-break in UTF-8 and in Windows's code pages; en, em, figure, thin, zero-width and narrow; ideographic.
  constexpr std::array<std::string_view, 9> spaces{"\xC2\xA0",     "\xA0",         "\xE2\x80\x82",
                                                   "\xE2\x80\x83", "\xE2\x80\x87", "\xE2\x80\x89",
                                                   "\xE2\x80\x8B", "\xE2\x80\xAF", "\xE3\x80\x80"};
  for (const std::string_view space : spaces) {
    if (text.starts_with(space)) return space.size();
  }
  return byte_order_mark(text);
}

DataNotes blank_all_but_values(std::string& text) {
  DataNotes notes;
  blank_wide_spaces(text);
  blank_comments(text, notes);
  notes.commas_separate = has_separating_comma(text);
  std::size_t next_value = 0;
  for (DataNotes::Label& label : notes.labels) {
    next_value = skip(text, std::max(next_value, label.place), is_between_values);
    label.next_value = next_value;
  }
  return notes;
}

}  // namespace admb
