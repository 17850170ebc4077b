#include "admb/tape/effects.hpp"

#include <algorithm>

namespace admb {
namespace {

thread_local EffectTracker* tracker = nullptr;

}  // namespace

EffectTracker::EffectTracker(std::size_t parameters, std::size_t effects) : is_reached_(1 + parameters) {
  is_reached_.resize(1 + parameters + effects, true);
  tracker = this;
}

EffectTracker::~EffectTracker() { tracker = nullptr; }

bool EffectTracker::exists() { return tracker != nullptr; }

bool EffectTracker::reaches(Range range, std::size_t first, std::size_t count) const {
  if (range.constant) return false;
  const auto start = is_reached_.begin() + static_cast<std::ptrdiff_t>(range.start + (range.shared ? 0 : first));
  return std::any_of(start, start + static_cast<std::ptrdiff_t>(range.shared ? 1 : count), std::identity());
}

void EffectTracker::follow(const Entry& entry) {
  const auto operands_reach = [&](std::size_t first, std::size_t count) {
    return reaches(left_of(entry), first, count) || (!is_unary(entry.op) && reaches(right_of(entry), first, count));
  };
  const auto results = is_reached_.begin() + entry.result;
  if (entry.op == Op::large) {
    const Outline outline = tape.large(entry).outline();
    bool any = false;
    for (int i = 0; i < outline.arity; ++i) any = any || reaches(outline.operands.at(i), 0, outline.sizes.at(i));
    std::fill_n(results, entry.count, any);
  } else if (is_reduction(entry.op)) {
    *results = operands_reach(0, entry.count);
  } else {
    for (Index i = 0; i < result_count(entry); ++i)
      results[i] = entry.op == Op::gather ? bool(is_reached_[tape.sources(entry)[i]]) : operands_reach(i, 1);
  }
}

bool EffectTracker::reaches(Cell variable) {
  if (!tape.is_live(variable)) return false;
  is_reached_.resize(tape.slot_count());
  for (; followed_ < tape.entries().size(); ++followed_) follow(tape.entries()[followed_]);
  return is_reached_[tape.position(variable)];
}

bool depends_on_effects(const Operand& operand, std::size_t n) {
  if (tracker == nullptr || operand.numbers != nullptr) return false;
  if (operand.is_scalar()) return tracker->reaches(operand.scalar);
  return std::any_of(operand.cells, operand.cells + n, [](Cell element) { return tracker->reaches(element); });
}

}  // namespace admb
