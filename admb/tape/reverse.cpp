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
        if (entry.op == Op::dot)
          return simd::add_scaled(adjoints + first, weight, tape.at(other) + first, last - first);
        for (std::size_t i = first; i < last; ++i) adjoints[i] += weight;
      });
    });
  };
  pass(left, right);
  pass(right, left);
}

[[gnu::noinline]] void pass_array(const Entry& entry, const Tape& tape) {
  if (entry.op == Op::large) return tape.large(entry).reverse(tape, tape.adjoints());
  if (entry.op == Op::sum || entry.op == Op::dot) return pass_reduction(entry, tape);
  if (entry.op == Op::gather) {
    double* adjoints = tape.adjoints();
    const double* weights = adjoints + entry.result;
    for (const Index source : std::span(tape.sources(entry), entry.count)) adjoints[source] += *weights++;
    return;
  }
  rules::visit(entry.op, [&]<class Rule>(Rule /*type*/) {
    if (!left_of(entry).constant) pass_vector<Rule, true>(entry, tape);
    if constexpr (Rule::arity == 2) {
      if (!right_of(entry).constant) pass_vector<Rule, false>(entry, tape);
    }
  });
}

template <class Rule>
ADMB_INLINE void pass_scalar(Entry entry, double weight, const double* values, double* adjoints) {
  const double a = values[entry.left];
  const double b = values[entry.right];
  const double r = values[entry.result];
  // A constant has a slot, whose adjoint nobody reads, so only a costly partial is worth a test.
  constexpr bool is_costly =
      std::is_same_v<Rule, rules::Rule<Op::pow>> || std::is_same_v<Rule, rules::Rule<Op::divide>>;
  const bool wants_right = Rule::arity == 2 && !(is_costly && right_of(entry).constant);
  const double to_right = wants_right ? weight * Rule::right(a, b, r) : 0;
  adjoints[entry.left] += weight * Rule::left(a, b, r);
  if (wants_right) adjoints[entry.right] += to_right;
}

}  // namespace

void Tape::differentiate(Cell output) {
  adjoints_.room(slots_);
  double* const adjoints = adjoints_.items;
  const double* const values = values_;
  for_each_tile(slots_,
                [=](std::size_t first, std::size_t last) { std::fill(adjoints + first, adjoints + last, 0.0); });
  if (!is_live(output)) return;
  adjoints[position(output)] = 1;

  for (const Entry *entry = next_entry_, *const first = entries_; entry-- != first;) {
    const Op op = entry->op;
    if (entry->count != 0) {
      pass_array(*entry, *this);
      continue;
    }
    // The commonest first: these tests are predicted better than one jump through a table.
    const double weight = adjoints[entry->result];
    if (op == Op::add) {
      pass_scalar<rules::Rule<Op::add>>(*entry, weight, values, adjoints);
    } else if (op == Op::subtract) {
      pass_scalar<rules::Rule<Op::subtract>>(*entry, weight, values, adjoints);
    } else if (weight == 0) {
      continue;
    } else if (op == Op::multiply) {
      pass_scalar<rules::Rule<Op::multiply>>(*entry, weight, values, adjoints);
    } else if (op == Op::divide) {
      pass_scalar<rules::Rule<Op::divide>>(*entry, weight, values, adjoints);
    } else {
      rules::visit(op, [&]<class Rule>(Rule /*type*/) { pass_scalar<Rule>(*entry, weight, values, adjoints); });
    }
  }
}

}  // namespace admb
