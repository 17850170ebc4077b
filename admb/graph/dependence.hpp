#pragma once

#include <algorithm>
#include <vector>

#include "admb/tape/scattered_sums.hpp"

/// Which slots an entry reads, and which entries a slot depends on.
namespace admb {

/// Of any entry but a gather. A scalar entry's constants lie among the values.
[[nodiscard]] inline Outline sized_outline_of(const Entry& entry, const Tape& tape) {
  if (entry.op == Op::large) return tape.large(entry).outline();
  Outline outline{Outline::Kind::other, arity_of(entry.op), {left_of(entry), right_of(entry)}};
  for (int i = 0; i < outline.arity; ++i)
    outline.sizes.at(i) = entry.count == 0 || outline.operands.at(i).shared ? 1 : entry.count;
  return outline;
}

/// Calls visit(slot) for each variable that the entry reads.
template <class Visit>
[[gnu::always_inline]] inline void for_each_source(const Entry& entry, const Tape& tape, const Visit& visit) {
  if (entry.count == 0) {
    if (!left_of(entry).constant) visit(entry.left);
    if (!right_of(entry).constant) visit(entry.right);
  } else if (entry.op == Op::gather) {
    for (const Index source : std::span(tape.sources(entry), entry.count)) {
      if (source != 0) visit(source);
    }
  } else {
    const Outline outline = sized_outline_of(entry, tape);
    if (outline.sums != nullptr) std::ranges::for_each(outline.sums->all_terms(), visit);
    for (int i = 0; i < outline.arity; ++i) {
      const Range operand = outline.operands.at(i);
      const auto end = static_cast<Index>(operand.constant ? 0 : operand.start + outline.sizes.at(i));
      for (Index slot = operand.start; slot < end; ++slot) visit(slot);
    }
  }
}

/// A mark on each slot that something needs.
class MarkedSlots {
 public:
  explicit MarkedSlots(const Tape& tape) : marks_(tape.slot_count()) {}

  void add(Index slot) { marks_[slot] = 1; }
  [[nodiscard]] bool has(Index slot) const { return marks_[slot] != 0; }
  [[nodiscard]] bool has_result_of(const Entry& entry) const {
    return has(entry.result) || std::ranges::any_of(std::span(&marks_[entry.result], result_count(entry)),
                                                    [](std::uint8_t mark) { return mark != 0; });
  }
  /// Adds all that the marked slots depend on. An entry needs all of its operands if any of its results is needed.
  void add_sources(const Tape& tape) {
    const std::span<const Entry> entries = tape.entries();
    for (std::size_t e = entries.size(); e-- > 0;) {
      if (has_result_of(entries[e])) for_each_source(entries[e], tape, [this](Index slot) { add(slot); });
    }
  }

 private:
  std::vector<std::uint8_t> marks_;
};

}  // namespace admb
