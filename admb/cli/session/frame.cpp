#include "admb/cli/session/frame.hpp"

#include <algorithm>
#include <climits>

#include "admb/base/error.hpp"

namespace admb {
namespace {

struct FrameHeader {
  Frame::Kind kind;
  std::int32_t text_bytes, numbers;
};

/// In parts, so that a wrong count meets the end of the input before it takes all memory.
template <class Items>
bool read_items(const Frame::Source& source, std::size_t count, Items& items) {
  constexpr std::size_t most_at_once = 1 << 20;
  while (items.size() < count) {
    const std::size_t first = items.size(), more = std::min(count - first, most_at_once);
    items.resize(first + more);
    if (!source(reinterpret_cast<char*>(items.data() + first), more * sizeof items[0])) return false;
  }
  return true;
}

}  // namespace

std::optional<Frame> Frame::read(const Source& source) {
  FrameHeader header{};
  if (!source(reinterpret_cast<char*>(&header), sizeof header)) return std::nullopt;
  Frame frame{header.kind};
  if (header.kind < Kind::message || header.kind > Kind::pulse || header.text_bytes < 0 || header.numbers < 0 ||
      !read_items(source, header.text_bytes, frame.text) || !read_items(source, header.numbers, frame.numbers))
    throw Error("", "the input is not in the frames that the R and Python packages write, or it is cut short");
  return frame;
}

std::string Frame::bytes() const {
  if (std::max(text.size(), numbers.size()) > INT_MAX) throw Error("", "a reply is past the limit of 2^31 numbers");
  const FrameHeader header{kind, static_cast<std::int32_t>(text.size()), static_cast<std::int32_t>(numbers.size())};
  std::string all(reinterpret_cast<const char*>(&header), sizeof header);
  all += text;
  all += std::string_view(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double));
  return all;
}

std::vector<std::string> Frame::lines() const {
  std::vector<std::string> all(1);
  for (const char c : text) {
    if (c == '\n') {
      all.emplace_back();
    } else {
      all.back() += c;
    }
  }
  return all;
}

}  // namespace admb
