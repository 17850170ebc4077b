// The reverse sweep. An adjoint of zero passes nothing on, so that an unused result cannot spread a NaN or infinity.
#include <algorithm>

#include "admb/device/threads.hpp"
#include "admb/tape/cell_lanes.hpp"
#include "admb/tape/rules.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

using simd::Lanes;

/// Passes the adjoints of elements first..last-1 to one operand. Returns their total if that operand is shared.
template <class Rule, bool to_left>
double pass_elements(const Entry& entry, const Tape& tape, std::size_t first, std::size_t last) {
  const Range left = left_of(entry);
  const Range right = Rule::arity == 2 ? right_of(entry) : left;
  const Range target = to_left ? left : right;
  const double* a = tape.at(left);
  const double* b = tape.at(right);
  const double* r = tape.values() + entry.result;
  const double* weights = tape.adjoints() + entry.result;
  double* to = tape.adjoints() + target.start;

  Lanes total = 0.0;
  double rest = 0;
  for (std::size_t i = first; i < last; i += 4) {
    // The tape's arrays may be read past a range's end; those lanes get no weight.
    const Lanes x = left.shared ? Lanes(*a) : Lanes::load(a + i);
    const Lanes y = right.shared ? Lanes(*b) : Lanes::load(b + i);
    const Lanes weight = Lanes::load(weights + i);
    const Lanes partial = to_left ? Rule::left(x, y, Lanes::load(r + i)) : Rule::right(x, y, Lanes::load(r + i));
    const Lanes share = choose(weight != 0.0, weight * partial, 0.0);
    if (i + 4 > last) {
      for (std::size_t lane = 0; i + lane < last; ++lane) (target.shared ? rest : to[i + lane]) += share.v[lane];
    } else if (target.shared) {
      total += share;
    } else {
      (Lanes::load(to + i) + share).store(to + i);
    }
  }
  return total.sum() + rest;
}

template <class Rule, bool to_left>
[[gnu::noinline]] void pass_vector(const Entry& entry, const Tape& tape) {
  const Range target = to_left ? left_of(entry) : right_of(entry);
  const double total = sum_over_tiles(entry.count, [&](std::size_t first, std::size_t last) {
    return simd::with_best_instructions([&] { return pass_elements<Rule, to_left>(entry, tape, first, last); });
  });
  if (target.shared) tape.adjoints()[target.start] += total;
}

[[gnu::noinline]] void pass_reduction(const Entry& entry, const Tape& tape) {
  const double weight = tape.adjoints()[entry.result];
  if (weight == 0) return;
  const Range left = left_of(entry);
  const Range right = right_of(entry);
  const auto pass = [&](Range to, Range other) {
    if (to.constant) return;
    double* adjoints = tape.adjoints() + to.start;
    for_each_tile(entry.count, [&](std::size_t first, std::size_t last) {
      simd::with_best_instructions([&] {
        if (entry.op == Op::dot) return simd::add_scaled(adjoints + first, weight, tape.at(other) + first, last - first);
        for (std::size_t i = first; i < last; ++i) adjoints[i] += weight;
      });
    });
  };
  pass(left, right);
  pass(right, left);
}

template <class Rule>
ADMB_INLINE void pass(const Entry& entry, const Tape& tape, const double* values, double* adjoints) {
  if (entry.count != 0) {
    if (!left_of(entry).constant) pass_vector<Rule, true>(entry, tape);
    if constexpr (Rule::arity == 2) {
      if (!right_of(entry).constant) pass_vector<Rule, false>(entry, tape);
    }
    return;
  }
  const double weight = adjoints[entry.result];
  if (weight == 0) return;
  const double a = values[entry.left];
  const double b = values[entry.right];
  const double r = values[entry.result];
  // A constant has a slot, whose adjoint nobody reads, so only a costly partial is worth a test.
  adjoints[entry.left] += weight * Rule::left(a, b, r);
  if (Rule::arity == 2 && (!std::is_same_v<Rule, rules::Rule<Op::pow>> || !right_of(entry).constant)) {
    adjoints[entry.right] += weight * Rule::right(a, b, r);
  }
}

}  // namespace

void Tape::differentiate(Cell output) {
  adjoints_.room(slots_);
  double* const adjoints = adjoints_.items;
  const double* const values = values_;
  for_each_tile(slots_, [=](std::size_t first, std::size_t last) { std::fill(adjoints + first, adjoints + last, 0.0); });
  if (!is_live(output)) return;
  adjoints[position(output)] = 1;

  for (const Entry *entry = next_entry_, *const first = entries_; entry-- != first;) {
    switch (entry->op) {
#define ADMB_CASE(name)                                         \
  case Op::name:                                                \
    pass<rules::Rule<Op::name>>(*entry, *this, values, adjoints); \
    break;
      ADMB_UNARY_OPERATIONS(ADMB_CASE)
      ADMB_BINARY_OPERATIONS(ADMB_CASE)
#undef ADMB_CASE
      case Op::sum:
      case Op::dot:
        pass_reduction(*entry, *this);
        break;
      case Op::gather:
        for (Index i = 0, count = entry->count; i < count; ++i) adjoints[sources(*entry)[i]] += adjoints[entry->result + i];
        break;
      case Op::large:
        large(*entry).reverse(*this, adjoints);
        break;
    }
  }
}

}  // namespace admb
