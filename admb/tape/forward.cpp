// The forward sweep of a replay.
#include "admb/tape/rules.hpp"
#include "admb/tape/tape.hpp"

namespace admb {

void Tape::recompute(std::span<const Entry> part) const {
  double* const values = values_;
  for (const Entry& entry : part) {
    if (entry.count == 0) {
      const double a = values[entry.left];
      const double b = values[entry.right];
      // The commonest first: these tests are predicted better than one jump through a table.
      values[entry.result] = entry.op == Op::multiply ? a * b
                             : entry.op == Op::add
                                 ? a + b
                                 : rules::visit(entry.op, [=]<class Rule>(Rule /*type*/) { return Rule::value(a, b); });
    } else if (entry.op == Op::large) {
      large(entry).recompute(*this);
    } else if (entry.op == Op::gather) {
      double* to = values + entry.result;
      for (const Index source : std::span(sources(entry), entry.count)) *to++ = values[source];
    } else if (is_reduction(entry.op)) {
      const double* left = at(left_of(entry));
      values[entry.result] =
          entry.op == Op::sum ? sum_values(left, entry.count) : dot_values(left, at(right_of(entry)), entry.count);
    } else {
      recompute_elements(entry, *this);
    }
  }
}

}  // namespace admb
