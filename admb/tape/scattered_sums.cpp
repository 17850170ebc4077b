#include "admb/tape/scattered_sums.hpp"

#include <algorithm>
#include <vector>

#include "admb/base/never_destroyed.hpp"
#include "admb/tape/linearisation.hpp"

namespace admb {
namespace {

/// result[i] is the sum of term(i, k) for k below `length`.
template <class TermAt>
void record_sums(std::size_t count, std::size_t length, const TermAt& term, Cell* result) {
  thread_local auto& starts = never_destroyed<std::vector<Index>>();
  thread_local auto& slots = never_destroyed<std::vector<Index>>();
  thread_local auto& offsets = never_destroyed<std::vector<double>>();
  starts.assign(count + 1, 0);
  offsets.resize(count);
  slots.resize(std::max(slots.size(), count * length));
  Index* const first = slots.data();
  Index* next = first;
  for (std::size_t i = 0; i < count; ++i) {
    double total = 0;
    double offset = 0;
    for (std::size_t k = 0; k < length; ++k) {
      const Cell cell = term(i, k);
      total += cell.value;
      if (tape.is_live(cell)) {
        *next++ = tape.position(cell);
      } else {
        offset += cell.value;
      }
    }
    result[i] = {total, 0};
    offsets[i] = offset;
    starts[i + 1] = static_cast<Index>(next - first);
  }
  if (next == first) return;

  const Index slot = tape.take_slots(count);
  for (std::size_t i = 0; i < count; ++i) tape.values()[slot + i] = result[i].value;
  tape.hand_out(slot, count, result);
  tape.count_scattered_terms(next - first);
  tape.append_large(
      ScatteredSums(tape.keep<Index>(starts), tape.keep<Index>({first, next}), tape.keep<double>(offsets), slot), slot,
      static_cast<Index>(count));
}

}  // namespace

void ScatteredSums::reverse(const Tape& /*tape*/, double* adjoints) const {
  for (Index i = 0; i < offsets_.size(); ++i) {
    const double weight = adjoints[result_ + i];
    if (weight == 0) continue;
    for (const Index slot : terms(i)) adjoints[slot] += weight;
  }
}

bool ScatteredSums::linearise(const Tape& /*tape*/, Linearisation& graph) const {
  for (Index i = 0; i < offsets_.size(); ++i) {
    for (const Index slot : terms(i)) graph.add_slope(graph.term({slot, false}, 0), 1);
    graph.define(result_ + i);
  }
  return true;
}

void sum_each_row(std::span<const Cell* const> rows, std::size_t columns, Cell* result) {
  record_sums(
      rows.size(), columns, [=](std::size_t i, std::size_t j) { return rows[i][j]; }, result);
}

void sum_each_column(std::span<const Cell* const> rows, std::size_t columns, Cell* result) {
  record_sums(
      columns, rows.size(), [=](std::size_t j, std::size_t i) { return rows[i][j]; }, result);
}

}  // namespace admb
