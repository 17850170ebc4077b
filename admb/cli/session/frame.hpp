#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace admb {

/// The unit of a session's dialogue, and of a file of named values. docs/protocol.md gives its bytes.
struct Frame {
  enum class Kind : std::int32_t { message, refusal, warning, pulse };
  /// Fills a buffer, or returns false at the end of the input.
  using Source = std::function<bool(char* bytes, std::size_t count)>;

  Kind kind = Kind::message;
  std::string text;
  std::vector<double> numbers;

  /// Nothing if the input ends before a frame begins. Throws if one is malformed, or cut short.
  [[nodiscard]] static std::optional<Frame> read(const Source& source);
  [[nodiscard]] std::string bytes() const;
  /// The parts of the text between its line ends: at least one.
  [[nodiscard]] std::vector<std::string> lines() const;
};

}  // namespace admb
