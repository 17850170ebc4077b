// The reverse sweep of vector entries.
#include <algorithm>

#include "admb/simd/threads.hpp"
#include "admb/simd/wide_lanes.hpp"
#include "admb/tape/rules.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

enum Sides : unsigned { to_left = 1, to_right = 2 };

/// Passes the adjoints of elements first..last-1 to those operands that `sides` names, and adds to `totals` for a
/// shared one.
template <class Rule, class L>
void pass_elements(const Entry& entry, const Tape& tape, std::size_t first, std::size_t last, unsigned sides,
                   double* totals) {
  const Range left = left_of(entry);
  const Range right = Rule::arity == 2 ? right_of(entry) : left;
  const double* a = tape.at(left) + (left.shared ? 0 : first);
  const double* b = tape.at(right) + (right.shared ? 0 : first);
  const double* r = tape.values() + entry.result + first;
  double* adjoints = tape.adjoints() + first;
  const double* weights = adjoints + entry.result;

  std::array<L, 2> shared{0.0, 0.0};
  simd::for_each_part<L>(last - first, [&](std::size_t i, auto part) {
    // The tape's arrays may be read past a range's end; those lanes are not used.
    const L x = left.shared ? L(*a) : L::load(a + i);
    const L y = right.shared ? L(*b) : L::load(b + i);
    const L weight = part.load(weights + i);
    const auto add = [&](Range target, const L& partial, L& total) {
      const L share = choose(weight != 0.0, weight * partial, 0.0);
      double* to = adjoints + target.start + i;
      if (target.shared) {
        total += part.only(share);
      } else {
        part.store(part.load(to) + share, to);
      }
    };
    if ((sides & to_left) != 0) add(left, Rule::left(x, y, L::load(r + i)), shared[0]);
    if (Rule::arity == 2 && (sides & to_right) != 0) add(right, Rule::right(x, y, L::load(r + i)), shared[1]);
  });
  if (left.shared && (sides & to_left) != 0) totals[0] = shared[0].sum();
  if (right.shared && (sides & to_right) != 0) totals[1] = shared[1].sum();
}

ADMB_INLINE void pass(const Entry& entry, const Tape& tape, std::size_t first, std::size_t last, unsigned sides,
                      double* totals) {
  rules::visit(entry.op, [&]<class Rule>(Rule /*type*/) {
    const auto run = []<class L>(const Entry* its_entry, const Tape* its_tape, auto... rest) {
      pass_elements<Rule, L>(*its_entry, *its_tape, rest...);
    };
    simd::with_widest_lanes(run, &entry, &tape, first, last, sides, totals);
  });
}

void pass_vector(const Entry& entry, const Tape& tape) {
  const std::array operands{left_of(entry), right_of(entry)};
  const unsigned sides = (operands[0].constant ? 0U : to_left) | (operands[1].constant ? 0U : to_right);
  std::array<double, 2> totals{};
  if (entry.count <= tile_rows) pass(entry, tape, 0, entry.count, sides, totals.data());
  for (unsigned i = 0; i < 2; ++i) {
    if (operands[i].constant) continue;
    // One side at a time, since one thread's left operand may be another's right.
    if (entry.count > tile_rows) {
      totals[i] = sum_over_tiles(entry.count, [=, &entry, &tape](std::size_t first, std::size_t last) {
        std::array<double, 2> parts{};
        pass(entry, tape, first, last, 1U << i, parts.data());
        return parts[i];
      });
    }
    if (operands[i].shared) tape.adjoints()[operands[i].start] += totals[i];
  }
}

/// to[i] += weight * factors[i], where no factors count as ones.
constexpr auto spread = []<class L>(double* to, double weight, const double* factors, std::size_t n) {
  simd::for_each_part<L>(n, [&](std::size_t i, auto part) {
    part.store(part.load(to + i) + (factors == nullptr ? L(weight) : weight * part.load(factors + i)), to + i);
  });
};

void pass_reduction(const Entry& entry, const Tape& tape) {
  const double weight = tape.adjoints()[entry.result];
  const auto pass = [&](Range target, Range other) {
    if (target.constant || weight == 0) return;
    double* to = tape.adjoints() + target.start;
    const double* factors = entry.op == Op::dot ? tape.at(other) : nullptr;
    for_each_tile(entry.count, [=](std::size_t first, std::size_t last) {
      simd::with_widest_lanes(spread, to + first, weight, factors == nullptr ? nullptr : factors + first, last - first);
    });
  };
  pass(left_of(entry), right_of(entry));
  pass(right_of(entry), left_of(entry));
}

}  // namespace

void pass_array(const Entry& entry, const Tape& tape) {
  if (entry.op == Op::large) return tape.large(entry).reverse(tape, tape.adjoints());
  if (is_reduction(entry.op)) return pass_reduction(entry, tape);
  if (entry.op == Op::gather) {
    double* adjoints = tape.adjoints();
    const double* weights = adjoints + entry.result;
    for (const Index source : std::span(tape.sources(entry), entry.count)) {
      if (source != 0) adjoints[source] += *weights;  // Additions to the dummy would each wait for the one before.
      ++weights;
    }
    return;
  }
  pass_vector(entry, tape);
}

}  // namespace admb
