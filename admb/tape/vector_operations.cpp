#include "admb/simd/threads.hpp"
#include "admb/simd/versions.hpp"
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

/// Where results go: plain values, and perhaps variables. Variables are constants if `slot` is 0.
struct Results {
  double* values;
  Cell* cells;
  std::uint64_t slot;
};

template <class Rule, bool to_cells>
ADMB_INLINE void compute_run(Elements a, Elements b, Results results, std::size_t n) {
  // A shared operand is read from four copies, with a step of 0.
  const Lanes shared_a = *a.values;
  const Lanes shared_b = Rule::arity == 2 ? *b.values : 0.0;
  const double* x = a.shared ? reinterpret_cast<const double*>(&shared_a) : a.values;
  const double* y = b.shared || Rule::arity == 1 ? reinterpret_cast<const double*>(&shared_b) : b.values;
  const std::size_t x_step = a.shared ? 0 : 4;
  const std::size_t y_step = b.shared || Rule::arity == 1 ? 0 : 4;
  const std::uint64_t step = results.slot == 0 ? 0 : 1;
  simd::Bits slots = results.slot + simd::Bits{0, step, 2 * step, 3 * step};
  std::size_t i = 0;
  for (; i + 4 <= n; i += 4, slots += 4 * step, x += x_step, y += y_step) {
    const Lanes r = Rule::value(Lanes::load(x), Lanes::load(y));
    r.store(results.values + i);
    if constexpr (to_cells) simd::CellLanes{r, slots}.store(results.cells + i);
  }
  if (i == n) return;
  const Lanes r = Rule::value(Lanes::load(x, n - i), Lanes::load(y, n - i));
#pragma GCC unroll 3
  for (std::size_t lane = 0; lane < 3; ++lane) {
    if (i + lane == n) break;
    results.values[i + lane] = r.v[lane];
    if constexpr (to_cells) results.cells[i + lane] = {r.v[lane], results.slot + step * (i + lane)};
  }
}

template <class Rule>
void compute_numbers(Elements a, Elements b, double* values, std::size_t n) {
  compute_run<Rule, false>(a, b, {values, nullptr, 0}, n);
}

template <class Rule>
void compute_variables(const Elements* operands, double* values, Cell* cells, std::uint64_t slot, std::size_t n) {
  compute_run<Rule, true>(operands[0], operands[1], {values, cells, slot}, n);
}

Elements from(Elements all, std::size_t first) { return {all.values + (all.shared ? 0 : first), all.shared}; }

ADMB_INLINE void compute(Op op, Elements a, Elements b, double* values, std::size_t n) {
  const auto one_tile = [=](std::size_t first, std::size_t last) {
    rules::visit(op, [&]<class Rule>(Rule /*type*/) {
      simd::Versions<compute_numbers<Rule>>::best(from(a, first), from(b, first), values + first, last - first);
    });
  };
  for_each_tile(n, one_tile);
}

ADMB_INLINE void compute(Op op, Elements a, Elements b, Results results, std::size_t n) {
  for_each_tile(n, [=](std::size_t first, std::size_t last) {
    const std::array operands{from(a, first), from(b, first)};
    rules::visit(op, [&]<class Rule>(Rule /*type*/) {
      simd::Versions<compute_variables<Rule>>::best(operands.data(), results.values + first, results.cells + first,
                                                    results.slot == 0 ? 0 : results.slot + first, last - first);
    });
  });
}

/// Tape::capture, with no call on the way for a short vector that lies on the tape already.
ADMB_INLINE Range capture(const Operand& operand, std::size_t n) {
  const Cell* cells = operand.cells;
  const bool may_lie_there =
      cells != nullptr && n - 1 < tile_rows && tape.is_live(cells[0]) && cells[n - 1].slot == cells[0].slot + n - 1;
  if (may_lie_there &&
      simd::Versions<simd::lie_at>::best(cells, n, cells[0].slot, tape.values() + tape.position(cells[0])))
    return {tape.position(cells[0]), false, false};
  return tape.capture(operand, n);
}

Op simplest(Op op, const Operand& b) {
  return op == Op::pow && b.is_scalar() && b.scalar.value == 2 && !tape.is_live(b.scalar) ? Op::square : op;
}

double sum_run(const double* values, std::size_t n) { return simd::sum(values, n); }
double dot_run(const double* a, const double* b, std::size_t n) { return simd::dot(a, b, n); }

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

double sum_values(const double* values, std::size_t n) {
  return sum_over_tiles(n, [=](std::size_t first, std::size_t last) {
    return simd::Versions<sum_run>::best(values + first, last - first);
  });
}

double dot_values(const double* a, const double* b, std::size_t n) {
  return sum_over_tiles(n, [=](std::size_t first, std::size_t last) {
    return simd::Versions<dot_run>::best(a + first, b + first, last - first);
  });
}

void apply(Op op, const Operand& a, const Operand& b, int n, Cell* result) {
  if (n <= 0) return;
  op = simplest(op, b);
  const std::size_t data_before = tape.data_size();
  const Range left = capture(a, n);
  const Range right = is_unary(op) ? Range{0, true, true} : capture(b, n);
  const auto elements = [](Range range) { return Elements{tape.at(range), range.shared}; };
  if (left.constant && right.constant) {
    double* unused = tape.spare_data(n);
    compute(op, elements(left), elements(right), Results{unused, result, 0}, n);
    tape.drop_data(data_before);
    return;
  }
  const Index slot = tape.take_slots(n);
  compute(op, elements(left), elements(right), Results{tape.values() + slot, result, tape.base() + slot}, n);
  tape.append({op, form_of(left, right), static_cast<Index>(n), slot, left.start, right.start});
}

void apply(Op op, const Operand& a, const Operand& b, int n, double* result) {
  const auto elements = [](const Operand& x) {
    return Elements{x.is_scalar() ? &x.scalar.value : x.numbers, x.is_scalar()};
  };
  if (n > 0) compute(simplest(op, b), elements(a), elements(b), result, n);
}

void recompute_elements(const Entry& entry, const Tape& tape) {
  const auto elements = [&](Range range) { return Elements{tape.at(range), range.shared}; };
  compute(entry.op, elements(left_of(entry)), elements(right_of(entry)), tape.values() + entry.result, entry.count);
}

Cell sum_of(const Operand& elements, int n) {
  if (elements.cells == nullptr) return {sum_values(elements.numbers, n), 0};
  const std::size_t data_before = tape.data_size();
  const Range range = capture(elements, n);
  return record_reduction(Op::sum, range, {}, n, sum_values(tape.at(range), n), data_before);
}

Cell dot_of(const Operand& a, const Operand& b, int n) {
  if (a.cells == nullptr && b.cells == nullptr) return {dot_values(a.numbers, b.numbers, n), 0};
  const std::size_t data_before = tape.data_size();
  const Range left = capture(a, n);
  const Range right = a.cells == b.cells ? left : capture(b, n);
  return record_reduction(Op::dot, left, right, n, dot_values(tape.at(left), tape.at(right), n), data_before);
}

}  // namespace admb
