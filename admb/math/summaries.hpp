#pragma once

#include "admb/math/elementary.hpp"

/// Sums, extremes, differences and sorting. A result is a variable if the array holds variables.
namespace admb {

[[nodiscard]] Cell total(const Value& array);
[[nodiscard]] Cell total_of_squares(const Value& array);
/// Folds the elements with Op::max or Op::min. Throws if there are none.
[[nodiscard]] Cell extreme(Op op, const Value& array);
/// The indices of a vector, from that of its least element up. Equal elements keep their order.
[[nodiscard]] ivector sorting_order(const Value& vector);

/// Fill `sums` with those of each row, or column, of a matrix of variables, as one entry on the tape. They return
/// false, and do nothing, where vector operations serve better.
[[nodiscard]] bool record_row_sums(const Storage& matrix, const Storage& sums);
[[nodiscard]] bool record_column_sums(const Storage& matrix, const Storage& sums);

/// The square root of a sum of squares. At 0 that has a corner, where its slope is taken to be 0.
[[nodiscard]] dvariable root_of_squares(const prevariable& squares);
[[nodiscard]] inline double root_of_squares(double squares) { return std::sqrt(squares); }
/// Records which of two variables is the lower, so that a replay notices if they change places.
void guard_order(Cell a, Cell b);

template <class T>
ArrayOf<T, 0> from_cell(Cell x) {
  if constexpr (std::is_same_v<T, Cell>) {
    return dvariable(x);
  } else {
    return static_cast<T>(x.value);
  }
}

}  // namespace admb

#define ADMB_SUMMARY(name, Element, result)                    \
  template <class T, int R>                                    \
  admb::ArrayOf<Element, 0> name(const admb::Array<T, R>& x) { \
    return result;                                             \
  }
ADMB_SUMMARY(sum, T, admb::from_cell<T>(admb::total(x)))
ADMB_SUMMARY(norm2, T, admb::from_cell<T>(admb::total_of_squares(x)))
ADMB_SUMMARY(sumsq, T, norm2(x))
ADMB_SUMMARY(max, T, admb::from_cell<T>(admb::extreme(admb::Op::max, x)))
ADMB_SUMMARY(min, T, admb::from_cell<T>(admb::extreme(admb::Op::min, x)))
ADMB_SUMMARY(norm, admb::Promoted<T>, admb::root_of_squares(norm2(x) + 0.0))
ADMB_SUMMARY(mean, admb::Promoted<T>, sum(x) / dmax(x.size_count(), 1))
/// These two divide by n, not by n - 1.
ADMB_SUMMARY(var, admb::Promoted<T>, norm2(x - mean(x)) / dmax(x.size_count(), 1))
ADMB_SUMMARY(std_dev, admb::Promoted<T>, admb::root_of_squares(var(x)))
#undef ADMB_SUMMARY

template <class T>
admb::ArrayOf<T, 1> rowsum(const admb::Array<T, 2>& m) {
  admb::ArrayOf<T, 1> sums(m.rowmin(), m.rowmax());
  if (std::is_same_v<T, admb::Cell> && admb::record_row_sums(m, sums)) return sums;
  for (int i = m.rowmin(); i <= m.rowmax(); ++i) sums(i) = sum(m(i));
  return sums;
}

template <class T>
admb::ArrayOf<T, 1> colsum(const admb::Array<T, 2>& m) {
  admb::ArrayOf<T, 1> sums(m.colmin(), m.colmax());
  if (std::is_same_v<T, admb::Cell> && admb::record_column_sums(m, sums)) return sums;
  for (const auto& row : m) sums += row.sub(m.colmin(), m.colmax());
  return sums;
}

template <class T>
admb::ArrayOf<T, 0> colsum(const admb::Array<T, 2>& m, int j) {
  admb::ArrayOf<T, 0> total = 0;
  for (const auto& row : m) total += row(j);
  return total;
}

/// Element i is v(i + 1) - v(i).
template <class T>
admb::ArrayOf<admb::Promoted<T>, 1> first_difference(const admb::Array<T, 1>& v) {
  return v.sub(v.indexmin() + 1, v.indexmax()).shift(v.indexmin()) - v.sub(v.indexmin(), v.indexmax() - 1);
}

/// A copy in rising order. The last argument, a stack size in ADMB, is ignored.
template <class T>
admb::ArrayOf<T, 1> sort(const admb::Array<T, 1>& v, int /*unused*/ = 0) {
  return v(admb::sorting_order(v));
}

/// The same, and leaves in `order` the index that each element had.
template <class T>
admb::ArrayOf<T, 1> sort(const admb::Array<T, 1>& v, const ivector& order, int /*unused*/ = 0) {
  ivector indices = admb::sorting_order(v);
  admb::ArrayOf<T, 1> sorted = v(indices);
  order.self() = indices.shift(order.indexmin());
  return sorted;
}

/// A copy of the rows, in rising order of column j.
template <class T>
admb::ArrayOf<T, 2> sort(const admb::Array<T, 2>& m, int j, int /*unused*/ = 0) {
  admb::ArrayOf<T, 1> keys(m.rowmin(), m.rowmax());
  for (int i = m.rowmin(); i <= m.rowmax(); ++i) keys(i) = m(i, j);
  const ivector order = admb::sorting_order(keys);
  admb::ArrayOf<T, 2> sorted(m.rowmin(), m.rowmax());
  for (int i = m.rowmin(); i <= m.rowmax(); ++i) {
    sorted(i).allocate(m(order(i)));
    sorted(i) = m(order(i));
  }
  return sorted;
}

/// 1 for each element above 0, and -1 for the others.
template <class T>
ivector sgn(const admb::Array<T, 1>& v) {
  ivector signs(v.indexmin(), v.indexmax());
  for (int i = v.indexmin(); i <= v.indexmax(); ++i) signs(i) = v(i) > 0 ? 1 : -1;
  return signs;
}

/// Counts in equal bins; values outside the range go to the first or the last.
template <class = void>
ivector histogram(double low, double high, int bins, const dvector& values);
/// How many values differ, by `tolerance` or more, from all before them.
template <class = void>
int count_factor(const admb::Numbers& values, double tolerance = 1e-6);
