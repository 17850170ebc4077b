// The reverse sweep. An adjoint of zero passes nothing on, so that an unused result cannot spread a NaN or infinity.
#include <algorithm>

#include "admb/simd/threads.hpp"
#include "admb/tape/rules.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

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
  for (const Entry *first = part.data(), *entry = first + part.size(); entry != first;) {
    --entry;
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
