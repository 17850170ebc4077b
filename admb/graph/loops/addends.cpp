#include "admb/graph/loops/addends.hpp"

#include <algorithm>
#include <queue>

#include "admb/graph/dependence.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

constexpr Index far_in_slots = 256;    // More than one pass of a loop takes.
constexpr Index near_in_entries = 16;  // A term may wait so long for a branch to add it.
constexpr Index short_vector = 64;     // A longer one is data's, not a list of a model's totals.

/// Goes back from the output, and hands each linear entry's weight on to its operands.
class AddendFinder {
 public:
  AddendFinder(const Tape& tape, std::size_t inputs, Addends& found)
      : tape_(tape), entries_(tape.entries()), inputs_(inputs), found_(found), needed_(tape) {
    found.is_read_from_afar.resize(tape.slot_count());
  }

  void run(Index output) {
    const auto count = static_cast<Index>(entries_.size());
    hand_on({{output, count, 1, 0}, false});
    for (Index e = count; e-- > 0;) {
      const Entry& entry = entries_[e];
      bool makes_term = false;
      while (!waiting_.empty() && waiting_.top().slot >= entry.result) makes_term |= take_next(e);
      if (!makes_term && !is_guard(entry.op) && !needed_.has_result_of(entry)) continue;
      ++found_.entries_behind;
      for_each_source(entry, tape_, [&](Index slot) {
        if (needed_.has(slot)) return;  // The first to come is the last to read it.
        needed_.add(slot);
        if (entry.result - slot > far_in_slots) found_.is_read_from_afar[slot] = true;
      });
    }
    for (; !waiting_.empty(); waiting_.pop()) found_.terms.push_back(waiting_.top());
    found_.offset = offset_.value();
    std::ranges::reverse(found_.terms);
    if (!std::ranges::is_sorted(found_.terms, {}, &Addend::place))
      std::ranges::stable_sort(found_.terms, {}, &Addend::place);
  }

 private:
  /// Its place is still the entry that reads it.
  struct Waiting : Addend {
    /// A total's first term records no addition, so it is first read when the next is added, perhaps much later.
    bool may_be_total;

    bool operator<(const Waiting& other) const { return slot < other.slot; }
  };

  void hand_on(const Waiting& next) {
    if (next.slot <= inputs_ || needed_.has(next.slot)) {
      found_.terms.push_back(next);
    } else {
      waiting_.push(next);
    }
  }

  /// Deals with the highest slot that waits, which is not before entry e. Returns whether it is a term that e makes.
  bool take_next(Index e) {
    const Entry& entry = entries_[e];
    Waiting next = waiting_.top();
    waiting_.pop();
    const bool is_result = next.slot - entry.result < result_count(entry);
    if (!is_result || needed_.has(next.slot) || !is_linear(e)) {
      if (!needed_.has(next.slot) && (next.may_be_total || next.place - e > near_in_entries)) next.place = e;
      found_.terms.push_back(next);
      return is_result;
    }
    for (; !waiting_.empty() && waiting_.top().slot == next.slot; waiting_.pop()) {
      next.weight += waiting_.top().weight;
      next.offset += waiting_.top().offset;
    }
    undo(e, next);
    return false;
  }

  [[nodiscard]] bool is_linear(Index e) const {
    const Entry& entry = entries_[e];
    const bool has_constant = left_of(entry).constant || right_of(entry).constant;
    if (entry.op == Op::gather) return true;
    // A long vector that was filled element by element is gathered just before it is summed.
    const bool sums_gather = is_reduction(entry.op) && e > 0 && entries_[e - 1].op == Op::gather;
    if (entry.count > short_vector && !sums_gather) return false;
    if (entry.op == Op::multiply || entry.op == Op::dot) return has_constant;
    if (entry.op == Op::divide) return right_of(entry).constant;
    return entry.op == Op::add || entry.op == Op::subtract || entry.op == Op::negate || entry.op == Op::sum;
  }

  [[nodiscard]] double constant(const Entry& entry, Range operand, Index i) const {
    return entry.count == 0 ? tape_.values()[operand.start] : tape_.at(operand)[operand.shared ? 0 : i];
  }

  void undo(Index e, const Addend& result) {
    const Entry& entry = entries_[e];
    const Index i = result.slot - entry.result;
    const Range left = left_of(entry);
    const Range right = right_of(entry);
    double offset = result.offset;
    const auto pass = [&](Range operand, Index element, double weight, bool may_be_total) {
      const Index slot = operand.start + (operand.shared ? 0 : element);
      // A constant stays with the term that was added last, as in `f = f + r - 0.5`.
      const bool takes_offset = entry.count == 0;
      hand_on({{slot, e, weight, takes_offset ? std::exchange(offset, 0) : 0}, may_be_total || entry.count > 0});
    };
    const double weight = result.weight;
    const Range variable = left.constant ? right : left;
    const Range other = left.constant ? left : right;
    if (entry.op == Op::gather) {
      const Index source = tape_.sources(entry)[i];
      if (source == 0) offset += weight * tape_.values()[result.slot];
      if (source != 0) pass({source}, 0, weight, true);
    } else if (is_reduction(entry.op)) {
      for (Index k = 0; k < entry.count; ++k)
        pass(variable, k, entry.op == Op::sum ? weight : weight * constant(entry, other, k), true);
    } else if (entry.op == Op::negate) {
      pass(left, i, -weight, false);
    } else if (entry.op == Op::multiply || entry.op == Op::divide) {
      const double factor = constant(entry, other, i);
      pass(variable, i, entry.op == Op::multiply ? weight * factor : weight / factor, false);
    } else {
      const double right_weight = entry.op == Op::add ? weight : -weight;
      if (left.constant) offset += weight * constant(entry, left, i);
      if (right.constant) offset += right_weight * constant(entry, right, i);
      if (!right.constant) pass(right, i, right_weight, false);
      if (!left.constant) pass(left, i, weight, !right.constant);
    }
    if (offset != 0) offset_.add(offset);
  }

  const Tape& tape_;
  std::span<const Entry> entries_;
  std::size_t inputs_;
  Addends& found_;
  MarkedSlots needed_;  ///< By entries that are not undone.
  std::priority_queue<Waiting> waiting_;
  CompensatedSum offset_;
};

}  // namespace

Addends::Addends(const Tape& tape, std::size_t inputs, Index output) { AddendFinder(tape, inputs, *this).run(output); }

}  // namespace admb
