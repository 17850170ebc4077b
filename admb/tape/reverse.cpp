// The reverse sweep. An adjoint of zero passes nothing on, so that an unused result cannot spread a NaN or infinity.
#include <algorithm>

#include "admb/simd/threads.hpp"
#include "admb/simd/versions.hpp"
#include "admb/tape/cell_lanes.hpp"
#include "admb/tape/rules.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

using simd::Lanes;

enum Sides : unsigned { to_left = 1, to_right = 2 };

/// Passes the adjoints of elements first..last-1 to those operands that `sides` names, and adds to `totals` for a
/// shared one.
template <class Rule>
void pass_elements(const Entry& entry, const Tape& tape, std::size_t first, std::size_t last, unsigned sides,
                   double* totals) {
  const Range left = left_of(entry);
  const Range right = Rule::arity == 2 ? right_of(entry) : left;
  const double* a = tape.at(left);
  const double* b = tape.at(right);
  const double* r = tape.values() + entry.result;
  double* adjoints = tape.adjoints();
  const double* weights = adjoints + entry.result;

  std::array<Lanes, 2> shared{0.0, 0.0};
  const auto pass = [&](std::size_t i, std::size_t count) {
    // The tape's arrays may be read past a range's end; those lanes get no weight.
    const Lanes x = left.shared ? Lanes(*a) : Lanes::load(a + i);
    const Lanes y = right.shared ? Lanes(*b) : Lanes::load(b + i);
    const Lanes weight = count == 4 ? Lanes::load(weights + i) : Lanes::load(weights + i, count);
    const auto add = [&](Range target, const Lanes& partial, Lanes& total) {
      const Lanes share = choose(weight != 0.0, weight * partial, 0.0);
      double* to = adjoints + target.start + i;
      if (target.shared) {
        total += count == 4 ? share : choose(Lanes(simd::Doubles{0, 1, 2, 3}) < static_cast<int>(count), share, 0.0);
      } else if (count == 4) {
        (Lanes::load(to) + share).store(to);
      } else {
        to[0] += share.v[0];
        if (count > 1) to[1] += share.v[1];
        if (count > 2) to[2] += share.v[2];
      }
    };
    if ((sides & to_left) != 0) add(left, Rule::left(x, y, Lanes::load(r + i)), shared[0]);
    if (Rule::arity == 2 && (sides & to_right) != 0) add(right, Rule::right(x, y, Lanes::load(r + i)), shared[1]);
  };
  for (; first + 4 <= last; first += 4) pass(first, 4);
  if (first < last) pass(first, (last - first) & 3U);
  if (left.shared) totals[0] = shared[0].sum();
  if (right.shared) totals[1] = shared[1].sum();
}

[[gnu::noinline]] void pass_vector(const Entry& entry, const Tape& tape) {
  const auto pass =
      rules::visit(entry.op, []<class Rule>(Rule /*type*/) { return &simd::Versions<pass_elements<Rule>>::best; });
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
void spread(double* to, double weight, const double* factors, std::size_t n) {
  if (factors != nullptr) return simd::add_scaled(to, weight, factors, n);
  std::size_t i = 0;
  for (; i + 4 <= n; i += 4) (Lanes::load(to + i) + weight).store(to + i);
  for (; i < n; ++i) to[i] += weight;
}

void pass_reduction(const Entry& entry, const Tape& tape) {
  const double weight = tape.adjoints()[entry.result];
  const auto pass = [&](Range target, Range other) {
    if (target.constant || weight == 0) return;
    double* to = tape.adjoints() + target.start;
    const double* factors = entry.op == Op::dot ? tape.at(other) : nullptr;
    for_each_tile(entry.count, [=](std::size_t first, std::size_t last) {
      simd::Versions<spread>::best(to + first, weight, factors == nullptr ? nullptr : factors + first, last - first);
    });
  };
  pass(left_of(entry), right_of(entry));
  pass(right_of(entry), left_of(entry));
}

[[gnu::noinline]] void pass_array(const Entry& entry, const Tape& tape) {
  if (entry.op == Op::large) return tape.large(entry).reverse(tape, tape.adjoints());
  if (is_reduction(entry.op)) return pass_reduction(entry, tape);
  if (entry.op == Op::gather) {
    double* adjoints = tape.adjoints();
    const double* weights = adjoints + entry.result;
    for (const Index source : std::span(tape.sources(entry), entry.count)) adjoints[source] += *weights++;
    return;
  }
  pass_vector(entry, tape);
}

template <class Rule>
ADMB_INLINE void pass_scalar(const Entry& entry, double weight, const double* values, double* adjoints) {
  const double a = values[entry.left];
  const double b = values[entry.right];
  const double r = values[entry.result];
  if (Rule::arity == 1 || !left_of(entry).constant) adjoints[entry.left] += weight * Rule::left(a, b, r);
  if (Rule::arity == 2 && !right_of(entry).constant) adjoints[entry.right] += weight * Rule::right(a, b, r);
}

}  // namespace

void Tape::clear_adjoints() {
  adjoints_.room(slots_);
  double* const adjoints = adjoints_.items;
  // Memory that another thread has cleared is in that one's cache, so only what outgrows the caches is shared out.
  constexpr std::size_t in_cache = 1 << 20;
  std::fill_n(adjoints, std::min(slots_, in_cache), 0.0);
  for_each_tile(slots_ - std::min(slots_, in_cache), [=](std::size_t first, std::size_t last) {
    std::fill(adjoints + in_cache + first, adjoints + in_cache + last, 0.0);
  });
}

void Tape::differentiate(Cell output) {
  clear_adjoints();
  if (!is_live(output)) return;
  adjoints()[position(output)] = 1;
  pass_back(entries());
}

void Tape::pass_back(std::span<const Entry> part) const {
  double* const adjoints = adjoints_.items;
  const double* const values = values_;
  for (const Entry *first = part.data(), *entry = first + part.size(); entry-- != first;) {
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
