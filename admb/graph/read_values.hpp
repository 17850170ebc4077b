#pragma once

#include <bit>
#include <unordered_map>

#include "admb/tape/tape.hpp"

namespace admb {

/// The numbers that a model took from its variables with value(). A constant of the recording that has the same bits is
/// taken to be that number, which a replay can compute again. A number that the model worked out from it is not found.
class ReadValues {
 public:
  explicit ReadValues(const Tape& tape) {
    for (const Index slot : tape.reads()) {
      if (const double value = tape.values()[slot]; is_telling(value))
        slots_.try_emplace(std::bit_cast<std::uint64_t>(value), slot);
    }
  }

  /// The slot that was read; 0 if there is none.
  [[nodiscard]] Index source_of(double constant) const {
    if (!is_telling(constant)) return 0;
    const auto found = slots_.find(std::bit_cast<std::uint64_t>(constant));
    return found == slots_.end() ? 0 : found->second;
  }

 private:
  /// A number with few digits, such as 0, 1 or 0.5, may equal a variable by chance.
  static bool is_telling(double value) { return static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value)) != 0; }

  std::unordered_map<std::uint64_t, Index> slots_;
};

}  // namespace admb
