#include "admb/device/threads.hpp"
#include "admb/tape/cell_lanes.hpp"
#include "admb/tape/rules.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

using simd::Lanes;

struct Elements {
  const double* values;
  bool shared;
};

/// Where results go: plain values, variables, or both. Variables are constants if `slot` is 0.
struct Results {
  double* values;
  Cell* cells;
  std::uint64_t slot;
};

template <class Rule>
void compute(Elements a, Elements b, Results results, std::size_t first, std::size_t last) {
  simd::with_best_instructions([=] {
    const std::uint64_t step = results.slot == 0 ? 0 : 1;
    simd::Bits slots = results.slot + step * (first + simd::Bits{0, 1, 2, 3});
    for (std::size_t i = first; i < last; i += 4, slots += 4 * step) {
      const std::size_t left = last - i;
      const auto load = [&](Elements from) {
        return from.shared ? Lanes(*from.values)
               : left >= 4 ? Lanes::load(from.values + i)
                           : Lanes::load(from.values + i, left);
      };
      const Lanes r = Rule::value(load(a), Rule::arity == 2 ? load(b) : Lanes(0.0));
      if (left >= 4) {
        if (results.values != nullptr) r.store(results.values + i);
        if (results.cells != nullptr) simd::CellLanes{r, slots}.store(results.cells + i);
        continue;
      }
      for (std::size_t lane = 0; lane < left; ++lane) {
        if (results.values != nullptr) results.values[i + lane] = r.v[lane];
        if (results.cells != nullptr) results.cells[i + lane] = {r.v[lane], slots[lane]};
      }
    }
  });
}

void compute(Op op, Elements a, Elements b, Results results, std::size_t n) {
  using Function = void (*)(Elements, Elements, Results, std::size_t, std::size_t);
  const Function function = rules::visit(op, [](auto rule) -> Function { return compute<decltype(rule)>; });
  for_each_tile(n, [&](std::size_t first, std::size_t last) { function(a, b, results, first, last); });
}

Op simplest(Op op, const Operand& b) {
  return op == Op::pow && b.is_scalar() && b.scalar.value == 2 && !tape.is_live(b.scalar) ? Op::square : op;
}

template <class Part>
double sum_by_tile(std::size_t n, const Part& part) {
  return sum_over_tiles(n, [&](std::size_t first, std::size_t last) {
    return simd::with_best_instructions([&] { return part(first, last); });
  });
}

double sum_values(const double* values, std::size_t n) {
  return sum_by_tile(n, [=](std::size_t first, std::size_t last) { return simd::sum(values + first, last - first); });
}

double dot_values(const double* a, const double* b, std::size_t n) {
  return sum_by_tile(
      n, [=](std::size_t first, std::size_t last) { return simd::dot(a + first, b + first, last - first); });
}

Cell record_reduction(Op op, Range left, Range right, int n, double total, std::size_t data_before) {
  if (left.constant && right.constant) {
    tape.drop_data(data_before);
    return {total, 0};
  }
  const Index slot = tape.take_slots(1);
  tape.values()[slot] = total;
  tape.append({op, form_of(left, right), static_cast<Index>(n), slot, left.start, right.start});
  return tape.cell(slot);
}

}  // namespace

void apply(Op op, const Operand& a, const Operand& b, int n, Cell* result) {
  if (n <= 0) return;
  op = simplest(op, b);
  const std::size_t data_before = tape.data_size();
  const Range left = tape.capture(a, n);
  const Range right = op < Op::add ? Range{0, true, true} : tape.capture(b, n);
  const auto elements = [](Range range) { return Elements{tape.at(range), range.shared}; };
  if (left.constant && right.constant) {
    compute(op, elements(left), elements(right), {nullptr, result, 0}, n);
    tape.drop_data(data_before);
    return;
  }
  const Index slot = tape.take_slots(n);
  compute(op, elements(left), elements(right), {tape.values() + slot, result, tape.base() + slot}, n);
  tape.append({op, form_of(left, right), static_cast<Index>(n), slot, left.start, right.start});
}

void apply(Op op, const Operand& a, const Operand& b, int n, double* result) {
  const auto elements = [](const Operand& x) {
    return Elements{x.is_scalar() ? &x.scalar.value : x.numbers, x.is_scalar()};
  };
  if (n > 0) compute(simplest(op, b), elements(a), elements(b), {result, nullptr, 0}, n);
}

void recompute_elements(const Entry& entry, const Tape& tape) {
  const auto elements = [&](Range range) { return Elements{tape.at(range), range.shared}; };
  compute(entry.op, elements(left_of(entry)), elements(right_of(entry)), {tape.values() + entry.result, nullptr, 0},
          entry.count);
}

Cell sum_of(const Operand& elements, int n) {
  if (elements.cells == nullptr) return {sum_values(elements.numbers, n), 0};
  const std::size_t data_before = tape.data_size();
  const Range range = tape.capture(elements, n);
  return record_reduction(Op::sum, range, {}, n, sum_values(tape.at(range), n), data_before);
}

Cell dot_of(const Operand& a, const Operand& b, int n) {
  if (a.cells == nullptr && b.cells == nullptr) return {dot_values(a.numbers, b.numbers, n), 0};
  const std::size_t data_before = tape.data_size();
  const Range left = tape.capture(a, n);
  const Range right = a.cells == b.cells ? left : tape.capture(b, n);
  return record_reduction(Op::dot, left, right, n, dot_values(tape.at(left), tape.at(right), n), data_before);
}

}  // namespace admb
