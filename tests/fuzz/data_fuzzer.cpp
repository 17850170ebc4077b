// Any bytes are read as finite numbers, or refused. A byte-order mark and Windows's line ends change nothing.
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <vector>

#include "admb/base/cifstream.hpp"
#include "admb/base/error.hpp"
#include "admb/base/files.hpp"

namespace {

/// Each pair of bits of `plan` chooses a kind of read. A refusal is noted as infinity.
std::vector<double> numbers_in(const std::string& text, unsigned plan) {
  static const std::string file =
      (std::filesystem::temp_directory_path() / ("admb-fuzz-" + std::to_string(std::random_device()()))).string();
  std::ofstream(file, std::ios::binary) << text;
  cifstream in(file.c_str());
  std::filesystem::remove(file);
  std::vector<double> found;
  try {
    for (int turn = 0, tries_at_end = 0; (tries_at_end += in.has_value() ? 0 : 1) < 3; ++turn) {
      const admb::ReadTarget target{turn % 3 == 0 ? nullptr : "x", turn % 2};
      const unsigned kind = plan >> (turn % 4 * 2) & 3;
      found.push_back(kind == 0   ? in.number(target)
                      : kind == 1 ? in.integer(target)
                                  : static_cast<double>((kind == 2 ? in.word(target) : in.line(target)).size()));
      if (!std::isfinite(found.back())) std::abort();
      found.push_back(in.line_ends_before_value() ? 1 : 0);
    }
  } catch (const admb::Error&) {
    found.push_back(HUGE_VAL);
  }
  return found;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  if (size == 0) return 0;
  std::cerr.rdbuf(nullptr);
  const std::string text(bytes + 1, bytes + size);
  std::string saved = admb::byte_order_mark(text) > 0 ? "" : "\xEF\xBB\xBF";
  for (const char c : text) saved += c == '\n' ? "\r\n" : std::string(1, c);
  if (numbers_in(text, bytes[0]) != numbers_in(saved, bytes[0])) std::abort();
  return 0;
}
