#include "admb/hessian/needed_slots.hpp"

#include "admb/tape/scattered_sums.hpp"

namespace admb {

NeededSlots::NeededSlots(const Tape& tape, std::span<const Entry> entries, std::size_t inputs,
                         std::span<const Cell> outputs)
    : flags_(std::max(tape.slot_count(), inputs + 1), Need::no) {
  for (const Cell output : outputs) {
    if (tape.is_live(output)) flags_[tape.position(output)] = Need::yes;
  }
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    if (entry->op == Op::large && tape.large(*entry).outline().kind == Outline::Kind::opaque) {
      flags_.clear();
      return;
    }
    if (has_any(entry->result, result_count(*entry))) add_operands_of(*entry, tape);
  }
}

void NeededSlots::add(Range operand, Index first, std::size_t count) {
  if (operand.constant) return;
  std::fill_n(flags_.begin() + operand.start + (operand.shared ? 0 : first), operand.shared ? 1 : count, Need::yes);
}

void NeededSlots::add_operands_of(const Entry& entry, const Tape& tape) {
  const auto add_elements = [&](Index first, std::size_t count) {
    add(left_of(entry), first, count);
    if (!is_unary(entry.op)) add(right_of(entry), first, count);
  };
  if (entry.op == Op::large) {
    const Outline outline = tape.large(entry).outline();
    for (int i = 0; i < outline.arity; ++i) add(outline.operands.at(i), 0, outline.sizes.at(i));
    if (outline.sums == nullptr) return;
    for (const Index slot : outline.sums->all_terms()) flags_[slot] = Need::yes;
  } else if (is_reduction(entry.op)) {
    add_elements(0, entry.count);
  } else {
    for (Index i = 0; i < result_count(entry); ++i) {
      if (!has(entry.result + i)) continue;
      if (entry.op == Op::gather) {
        flags_[tape.sources(entry)[i]] = Need::yes;
      } else {
        add_elements(i, 1);
      }
    }
  }
}

}  // namespace admb
