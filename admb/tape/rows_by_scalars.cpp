// The row operations again, from scalar operations alone, which the Laplace approximation can differentiate three
// times.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

#include "admb/tape/row_operations.hpp"

namespace admb {
namespace {

using Kind = RowOperation::Kind;

Cell constant(double x) { return {x, 0}; }
Cell operator+(Cell a, Cell b) { return apply<Op::add>(a, b); }
Cell operator*(Cell a, Cell b) { return apply<Op::multiply>(a, b); }
Cell operator/(Cell a, Cell b) { return apply<Op::divide>(a, b); }

/// By tanh, whose derivatives of every order stay finite.
Cell logistic(Cell x) { return constant(0.5) + constant(0.5) * apply<Op::tanh>(constant(0.5) * x); }

/// Leaves a guard on the tape, which fails if the two change places.
void guard_order(Cell lower, Cell higher) { apply<Op::at_least>(higher, lower); }

/// A few values are sorted by minima and maxima, which hold for any order. Among many, the middle is picked now, and
/// guards keep the others on their sides of it.
Cell median_of(std::vector<Cell>& values) {
  constexpr std::size_t few = 16;
  const std::size_t low = (values.size() - 1) / 2;
  const std::size_t high = values.size() / 2;
  if (values.size() > few) {
    std::ranges::stable_sort(values, {}, &Cell::value);
    for (std::size_t i = 0; i < low; ++i) guard_order(values[i], values[low]);
    for (std::size_t i = low + 1; i < values.size(); ++i) guard_order(values[i == high ? low : high], values[i]);
  }
  for (std::size_t i = 1; values.size() <= few && i < values.size(); ++i) {
    for (std::size_t k = i; k > 0; --k) {
      const Cell before = values[k - 1];
      values[k - 1] = apply<Op::min>(before, values[k]);
      values[k] = apply<Op::max>(values[k], before);
    }
  }
  return low == high ? values[low] : constant(0.5) * values[low] + constant(0.5) * values[high];
}

Cell reduced(Kind kind, std::vector<Cell>& values) {
  if (values.empty()) return constant(0);
  const auto missing = std::ranges::find_if(values, [](Cell x) { return std::isnan(x.value); });
  if (missing != values.end()) return *missing;
  if (kind == Kind::median) return median_of(values);
  Cell result = values[0];
  for (const Cell x : std::span(values).subspan(1)) {
    if (kind == Kind::min) {
      result = apply<Op::min>(result, x);
    } else if (kind == Kind::max) {
      result = apply<Op::max>(result, x);
    } else {
      result = result + x;
    }
  }
  return kind == Kind::mean ? result / constant(static_cast<double>(values.size())) : result;
}

void normalize(double wanted, std::span<const Cell> x, std::span<Cell> result) {
  const Cell n = constant(static_cast<double>(x.size()));
  Cell total = constant(0);
  for (const Cell each : x) total = total + apply<Op::fabs>(each);
  if (is_below(total / n, constant(DBL_MIN))) {
    std::ranges::fill(result, constant(0));
    if (result.size() > x.size()) result.back() = constant(log_of_zero_row);
    return;
  }
  // This keeps the squares within range.
  const double scale = is_below(total, constant(1e-100)) ? 0x1p600 : is_below(constant(1e100), total) ? 0x1p-600 : 1;
  Cell squares = constant(0);
  for (const Cell each : x) squares = squares + apply<Op::square>(constant(scale) * each);
  const Cell size = constant(1 / scale) * apply<Op::sqrt>(squares / n);
  for (std::size_t j = 0; j < x.size(); ++j) result[j] = constant(wanted) * (x[j] / size);
  if (result.size() > x.size()) result.back() = apply<Op::log>(size);
}

void lstm(std::span<const Cell> x, std::span<const Cell> w, std::span<Cell> result) {
  const std::size_t width = result.size() / 2;
  for (std::size_t j = 0; j < width; ++j) {
    const auto block = [&](std::size_t k) { return x[k * width + j]; };
    const auto gate = [&](std::size_t k, std::size_t peephole, Cell state) {
      return logistic(block(k) + w[peephole * width + j] * state);
    };
    const Cell kept = gate(1, 1, block(4)) * block(4);
    const Cell c = kept + gate(0, 0, block(4)) * apply<Op::tanh>(block(2));
    result[j] = c;
    result[width + j] = gate(3, 2, c) * apply<Op::tanh>(c);
  }
}

}  // namespace

void apply_by_scalars(const RowOperation& operation, std::span<const Cell> m, std::span<const Cell> w,
                      std::span<Cell> result) {
  const std::size_t width = operation.result_columns();
  const auto row = [&](std::size_t i) { return m.subspan(i * operation.columns, operation.columns); };
  std::vector<Cell> group;
  for (std::size_t i = 0; i < operation.result_rows(); ++i) {
    const std::span<Cell> to = result.subspan(i * width, width);
    switch (operation.kind) {
      case Kind::select_rows:
        std::ranges::copy(row(operation.picks[i]), to.begin());
        break;
      case Kind::select_columns:
        std::ranges::transform(operation.picks, to.begin(), [&](std::size_t j) { return row(i)[j]; });
        break;
      case Kind::ensure_nonzero:
        std::ranges::transform(row(i), to.begin(), [least = operation.number](Cell x) {
          return is_below(x, constant(0)) ? apply<Op::min>(x, constant(-least)) : apply<Op::max>(x, constant(least));
        });
        break;
      case Kind::normalize:
      case Kind::normalize_with_log:
        normalize(operation.number, row(i), to);
        break;
      case Kind::lstm:
        lstm(row(i), w, to);
        break;
      default:
        for (std::size_t j = 0; j < width; ++j) {
          group.clear();
          for (std::size_t k = operation.start(i); k < operation.start(i + 1); ++k)
            group.push_back(row(operation.member(k))[j]);
          to[j] = reduced(operation.kind, group);
        }
    }
  }
}

}  // namespace admb
