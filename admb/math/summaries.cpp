#include "admb/math/summaries.hpp"

#include <algorithm>
#include <cfloat>
#include <vector>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"
#include "admb/tape/effects.hpp"
#include "admb/tape/scattered_sums.hpp"

namespace admb {
namespace {

/// The first cell of each row; none unless ScatteredSums suit the matrix. Long rows do better as vectors, which a
/// replay can fuse, and random effects are followed through vector operations alone.
std::vector<const Cell*> rows_to_sum(const Storage& matrix) {
  constexpr int long_row = 512;
  const int columns = first_row(matrix).size();
  if (columns == 0 || columns >= long_row || EffectTracker::exists() || layout_of(matrix, Kind::variable).is_ragged)
    return {};
  std::vector<const Cell*> rows;
  rows.reserve(matrix.size());
  for (const Storage& row : rows_of(matrix)) rows.push_back(row.run<Cell>());
  return rows;
}

}  // namespace

bool record_row_sums(const Storage& matrix, const Storage& sums) {
  // A row that lies on the tape side by side needs no list.
  const std::span<Cell> first = run_of<Cell>(first_row(matrix));
  if (first.empty() || first.back().slot - first.front().slot == first.size() - 1) return false;
  const std::vector<const Cell*> rows = rows_to_sum(matrix);
  if (!rows.empty()) sum_each_row(rows, first.size(), sums.run<Cell>());
  return !rows.empty();
}

bool record_column_sums(const Storage& matrix, const Storage& sums) {
  const std::vector<const Cell*> rows = rows_to_sum(matrix);
  if (!rows.empty()) sum_each_column(rows, sums.size(), sums.run<Cell>());
  return !rows.empty();
}

Cell total(const Value& array) {
  if (array.rank() == 1 && array.kind() == Kind::number)
    return {sum_values(array.storage().run<double>(), array.storage().size()), 0};
  const Flat elements(array);
  return sum_of(elements, elements.size());
}

Cell total_of_squares(const Value& array) {
  const Flat elements(array);
  return dot_of(elements, elements, elements.size());
}

Cell extreme(Op op, const Value& array) {
  if (element_count(array) == 0)
    throw Error(std::string(op == Op::max ? "max" : "min") + " of an array with no elements");
  Cell best{op == Op::max ? -HUGE_VAL : HUGE_VAL, 0};
  for_each_vector(array, [&](const Storage& vector) {
    for (int i = 0; i < vector.size(); ++i) {
      const Cell next = element(vector, array.kind(), i);
      best = op == Op::max ? apply<Op::max>(best, next) : apply<Op::min>(best, next);
    }
  });
  return best;
}

dvariable root_of_squares(const prevariable& squares) {
  // The test for 0 is an operation, not a branch, so one recording serves at the corner and away from it.
  const dvariable is_zero(apply_with_right<Op::step>(squares.cell(), DBL_MIN));
  return (1.0 - is_zero) * sqrt(squares + is_zero);
}

void guard_order(Cell a, Cell b) { [[maybe_unused]] const bool outcome = is_below(a, b); }

ivector sorting_order(const Value& vector) {
  ivector order(vector.storage().indexmin(), vector.storage().indexmax());
  order.fill_seqadd(order.indexmin(), 1);
  std::stable_sort(order.begin(), order.end(),
                   [&](int i, int j) { return vector.at(i).cell().value < vector.at(j).cell().value; });
  for (int i = order.indexmin(); i < order.indexmax(); ++i)
    guard_order(vector.at(order(i)).cell(), vector.at(order(i + 1)).cell());
  return order;
}

}  // namespace admb

template <class>
ivector histogram(double low, double high, int bins, const dvector& values) {
  ivector counts(1, bins);
  const double width = (high - low) / bins;
  for (const double x : values) ++counts(static_cast<int>(std::fmin(std::fmax((x - low) / width, 0), bins - 1)) + 1);
  return counts;
}

template <class>
int count_factor(const admb::Numbers& values, double tolerance) {
  const dvector numbers = admb::mapped<double, 1>(admb::Op::add, values);
  int count = 0;
  for (double* next = numbers.begin(); next != numbers.end(); ++next) {
    count +=
        std::none_of(numbers.begin(), next, [&](double seen) { return std::fabs(seen - *next) < tolerance; }) ? 1 : 0;
  }
  return count;
}

template ivector histogram(double, double, int, const dvector&);
template int count_factor(const admb::Numbers&, double);
