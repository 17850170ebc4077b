#pragma once

#include <algorithm>
#include <span>

#include "admb/base/work_memory.hpp"
#include "admb/tape/tape.hpp"

namespace admb {

/// The slots that some outputs depend on. When a model searches for reference points, most of its tape leads to none.
class NeededSlots {
 public:
  /// Every slot.
  NeededSlots() = default;
  /// Among the slots of `entries` and the first `inputs`. It is every slot if an operation does not tell what it reads.
  NeededSlots(const Tape& tape, std::span<const Entry> entries, std::size_t inputs, std::span<const Cell> outputs);

  [[nodiscard]] bool has(Index slot) const { return flags_.empty() || flags_[slot] == Need::yes; }
  [[nodiscard]] bool has_any(Index first, Index count) const {
    return flags_.empty() || std::ranges::any_of(std::span(flags_).subspan(first, count), is_yes);
  }

 private:
  enum class Need : std::uint8_t { no, yes };
  [[nodiscard]] static bool is_yes(Need need) { return need == Need::yes; }

  void add(Range operand, Index first, std::size_t count);
  void add_operands_of(const Entry& entry, const Tape& tape);

  WorkVector<Need> flags_;
};

}  // namespace admb
