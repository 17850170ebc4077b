// The text is cut into chunks between values. One pass counts the values of each chunk, which tells it its first
// element, and a second parses them.
#include "admb/arrays/bulk_input.hpp"

#include <fast_float/fast_float.h>

#include <atomic>

#include "admb/base/input/data_text.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

constexpr std::ptrdiff_t chunk_bytes = 1 << 16;

struct Chunk {
  const char *start, *end;
  std::size_t first = 0, values = 0;
};

/// Where to end a chunk: at the end of a line, or in a very long one just after a value.
const char* chunk_end(const char* start, const char* last) {
  if (last - start <= 2 * chunk_bytes) return last;
  const char* from = start + chunk_bytes;
  const char* line_end = std::find_if(from, from + chunk_bytes, is_line_end);
  if (line_end != from + chunk_bytes) return line_end;
  return std::find_if(std::find_if_not(from, last, is_between_values), last, is_between_values);
}

std::size_t count_values(const char* at, const char* end) {
  // With no branch, and in blocks of a fixed size, so that compilers use SIMD.
  const auto is_gap = [](char c) -> unsigned char { return is_blank(c) | (c == ',') | (c == ';'); };
  const auto starts_value = [&](const char* c) -> unsigned char { return is_gap(c[-1]) & (is_gap(*c) ^ 1U); };
  constexpr std::ptrdiff_t block = 128;
  std::size_t count = is_gap(*at++) ^ 1U;
  for (; end - at >= block; at += block) {
    unsigned char in_block = 0;
    for (std::ptrdiff_t i = 0; i < block; ++i) in_block += starts_value(at + i);
    count += in_block;
  }
  for (; at < end; ++at) count += starts_value(at);
  return count;
}

/// Those that hold the next `wanted` values, of which the last may hold more; none if the text has too few.
std::vector<Chunk> find_chunks(const char* at, const char* last, std::size_t wanted) {
  constexpr std::size_t chunks_a_thread = 16;  // At a time, so that little is counted beyond the array.
  std::vector<Chunk> chunks;
  for (std::size_t found = 0; at < last;) {
    const std::size_t known = chunks.size();
    for (; at < last && chunks.size() - known < chunks_a_thread * thread_count(); at = chunks.back().end)
      chunks.push_back({at, chunk_end(at, last)});
    run_in_parallel(chunks.size() - known, [&](std::size_t i, int /*thread*/) {
      Chunk& chunk = chunks[known + i];
      chunk.values = count_values(chunk.start, chunk.end);
    });
    for (std::size_t i = known; i < chunks.size(); ++i) {
      chunks[i].first = found;
      chunks[i].values = std::min(chunks[i].values, wanted - found);
      found += chunks[i].values;
      if (found < wanted) continue;
      chunks.resize(i + 1);
      return chunks;
    }
  }
  return {};
}

class ChunkParser {
 public:
  ChunkParser(const cifstream& in, const ElementRanges& elements, RowsInFile layout)
      : last_(in.text().data() + in.text().size()),
        elements_(elements),
        layout_(layout),
        commas_separate_(in.notes().commas_separate) {}

  /// Returns the end of the chunk's last value; null if anything needs a closer look.
  [[nodiscard]] const char* parse(const Chunk& chunk) const {
    ElementRanges::Cursor cursor = elements_.cursor_at(chunk.first);
    const char* at = chunk.start;
    // A comma with nothing beside it could be a decimal comma, unless all on its line are so and the file has shown
    // that they separate. What a line held before the chunk is not known.
    bool has_bare_comma = false;
    bool has_other_gap = true;
    for (std::size_t i = 0; i < chunk.values; ++i) {
      const char* gap = at;
      bool ends_line = false;
      int separators = 0;
      for (; is_between_values(*at); ++at) {
        ends_line = ends_line || is_line_end(*at);
        separators += is_separator(*at) ? 1 : 0;
      }
      const bool is_first = chunk.first + i == 0;
      if (separators > (ends_line || is_first ? 0 : 1)) return nullptr;
      const bool is_bare_comma = at == gap + 1 && *gap == ',';
      has_bare_comma = !ends_line && (has_bare_comma || is_bare_comma);
      has_other_gap = !ends_line && (has_other_gap || !is_bare_comma);
      if (has_bare_comma && (has_other_gap || !commas_separate_)) return nullptr;
      if (layout_ == RowsInFile::one_to_a_line && !is_first && ends_line != cursor.starts_row()) return nullptr;

      double number = 0;
      const auto [stop, problem] = fast_float::from_chars(at, last_, number);
      const bool is_whole_word = stop == last_ || is_between_values(*stop);
      if (problem != std::errc() || !is_whole_word || !std::isfinite(number)) return nullptr;
      if (elements_.kind() == Kind::integer && !is_int(number)) return nullptr;
      cursor.put(number);
      at = stop;
    }
    const bool is_last = chunk.first + chunk.values == elements_.size();
    if (!is_last && std::any_of(at, chunk.end, is_separator)) return nullptr;
    const bool must_end_line = has_bare_comma || (is_last && (layout_ == RowsInFile::one_to_a_line || *at == ','));
    return !must_end_line || is_at_line_end(at) ? at : nullptr;
  }

 private:
  [[nodiscard]] bool is_at_line_end(const char* at) const {
    at = std::find_if(at, last_, [](char c) { return is_line_end(c) || !is_blank(c); });
    return at == last_ || is_line_end(*at);
  }

  const char* last_;
  const ElementRanges& elements_;
  RowsInFile layout_;
  bool commas_separate_;
};

}  // namespace

bool read_in_bulk(cifstream& in, const ElementRanges& elements, RowsInFile layout) {
  if (!in.notes().error_cells.empty()) return false;
  const std::string_view text = in.text();
  const std::vector<Chunk> chunks = find_chunks(in.next_character(), text.data() + text.size(), elements.size());
  if (chunks.empty()) return false;
  const ChunkParser parser(in, elements, layout);
  std::atomic<bool> has_failed = false;
  const char* end = nullptr;
  run_in_parallel(chunks.size(), [&](std::size_t i, int /*thread*/) {
    if (has_failed) return;
    const char* reached = parser.parse(chunks[i]);
    if (reached == nullptr) has_failed = true;
    if (i + 1 == chunks.size()) end = reached;
  });
  if (has_failed) return false;
  in.rdbuf()->pubseekpos(end - text.data());
  return true;
}

}  // namespace admb
