// Where on a tape a NaN or an infinity came from.
#include <algorithm>
#include <cmath>

#include "admb/tape/scattered_sums.hpp"
#include "admb/tape/tape.hpp"

namespace admb {

Index Tape::first_non_finite(Cell output) const {
  if (!is_live(output)) return 0;
  // Follow the trouble back for as long as it came in with an operand.
  Index culprit = position(output);
  const auto blame = [&](Index slot) {
    if (slot != 0 && !std::isfinite(values_[slot])) culprit = std::min(culprit, slot);
  };
  for (const Entry* entry = next_entry_; entry != entries_;) {
    --entry;
    const bool reduces = is_reduction(entry->op);
    const Index element = culprit - entry->result;
    if (element >= result_count(*entry)) continue;
    if (entry->op == Op::gather) {
      blame(sources(*entry)[element]);
    } else if (entry->op == Op::large) {
      if (const ScatteredSums* sums = large(*entry).outline().sums) std::ranges::for_each(sums->terms(element), blame);
    } else {
      for (const Range operand : {left_of(*entry), right_of(*entry)}) {
        for (Index i = 0; !operand.constant && i < (reduces ? entry->count : 1); ++i) {
          blame(operand.start + (operand.shared ? 0 : element + i));
        }
      }
    }
  }
  return culprit;
}

Index Tape::last_with_infinite_slope() const {
  for (const Entry* entry = next_entry_; entry != entries_;) {
    --entry;
    if (entry->op >= Op::sum) continue;
    for (Index i = 0; i < result_count(*entry); ++i) {
      const double weight = adjoints()[entry->result + i];
      for (const Range operand : {left_of(*entry), right_of(*entry)}) {
        if (operand.constant || weight == 0 || !std::isfinite(weight)) continue;
        if (!std::isfinite(adjoints()[operand.start + (operand.shared ? 0 : i)])) return entry->result + i;
      }
    }
  }
  return 0;
}

}  // namespace admb
