#include "admb/simd/lane_sums.hpp"
#include "admb/simd/threads.hpp"
#include "admb/simd/versions.hpp"
#include "admb/tape/cell_lanes.hpp"
#include "admb/tape/rules.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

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

template <class Rule, bool to_cells, class L>
void compute_run(Elements a, Elements b, Results results, std::size_t n) {
  const L shared_a = *a.values;
  const L shared_b = Rule::arity == 2 ? *b.values : 0.0;
  typename L::Bits slots{};
  typename L::Bits step{};
  if (results.slot != 0) {
    simd::count_from<L>(results.slot, slots);
    step += L::count;
  }
  simd::for_each_part<L>(n, [&](std::size_t i, auto part) {
    const L x = a.shared ? shared_a : part.load(a.values + i);
    const L y = Rule::arity == 1 || b.shared ? shared_b : part.load(b.values + i);
    const L r = Rule::value(x, y);
    part.store(r, results.values + i);
    if constexpr (to_cells) simd::store_cells(part, r, slots, results.cells + i);
    slots += step;
  });
}

Elements from(Elements all, std::size_t first) { return {all.values + (all.shared ? 0 : first), all.shared}; }

ADMB_INLINE void compute(Op op, Elements a, Elements b, double* values, std::size_t n) {
  for_each_tile(n, [=](std::size_t first, std::size_t last) {
    rules::visit(op, [&]<class Rule>(Rule /*type*/) {
      const auto run = []<class L>(Elements x, Elements y, double* to, std::size_t count) {
        compute_run<Rule, false, L>(x, y, {to, nullptr, 0}, count);
      };
      simd::with_widest_lanes(run, from(a, first), from(b, first), values + first, last - first);
    });
  });
}

ADMB_INLINE void compute(Op op, Elements a, Elements b, Results results, std::size_t n) {
  for_each_tile(n, [=](std::size_t first, std::size_t last) {
    const std::array operands{from(a, first), from(b, first)};
    rules::visit(op, [&]<class Rule>(Rule /*type*/) {
      const auto run = []<class L>(const Elements* x, double* to, Cell* cells, std::uint64_t slot, std::size_t count) {
        compute_run<Rule, true, L>(x[0], x[1], {to, cells, slot}, count);
      };
      simd::with_widest_lanes(run, operands.data(), results.values + first, results.cells + first,
                              results.slot == 0 ? 0 : results.slot + first, last - first);
    });
  });
}

/// Tape::capture, with the commonest cases inline: a single value, and a short vector that lies on the tape already.
ADMB_INLINE Range capture(const Operand& operand, std::size_t n) {
  if (operand.is_scalar()) return tape.capture(operand.scalar);
  const Cell* cells = operand.cells;
  const bool may_lie_there =
      cells != nullptr && n - 1 < tile_rows && tape.is_live(cells[0]) && cells[n - 1].slot == cells[0].slot + n - 1;
  if (may_lie_there && simd::lie_at(cells, n, cells[0].slot, tape.values() + tape.position(cells[0])))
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
  op = simplest(op, b);
  if (op == Op::pow) {  // Data may count on a power that is a whole number being exact, as the C library's is.
    for (int i = 0; i < n; ++i) result[i] = std::pow(*from(elements(a), i).values, *from(elements(b), i).values);
  } else if (n > 0) {
    compute(op, elements(a), elements(b), result, n);
  }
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
