#pragma once

#include <cstdint>
#include <vector>

#include "admb/tape/tape.hpp"

namespace admb {

class ReadValues;

/// A hash of two hashes, in which their order matters.
[[nodiscard]] inline std::uint64_t combine(std::uint64_t a, std::uint64_t b) {
  const auto fold = [](std::uint64_t x, std::uint64_t odd) {
    const __uint128_t product = static_cast<__uint128_t>(x) * odd;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
  };
  return fold(a ^ 0x243f6a8885a308d3U, 0x9e3779b97f4a7c15U) + fold(b ^ 0x13198a2e03707344U, 0xd1b54a32d192ed03U);
}

/// What a recording computes, whatever its inputs were. Two with the same hash have the same operations and constants
/// behind their outputs, wherever those lie on the tape and whatever else it holds.
struct Fingerprint {
  struct Guard {
    std::uint64_t comparison;  ///< A hash of its two sides.
    Op outcome;

    bool operator==(const Guard&) const = default;
  };

  /// The inputs are the first variables of the recording. With `read_values`, a constant that is among them counts by
  /// the variable that it was read from, wherever a Graph can follow that.
  Fingerprint(const Tape& tape, std::size_t inputs, Cell output, const ReadValues* read_values = nullptr);

  std::uint64_t hash = 0;
  std::vector<Guard> guards;  ///< In the tape's order.
  bool has_adjoint_code = false;
  bool has_read_values = false;  ///< Whether any constant counted in that way.
};

}  // namespace admb
