#pragma once

#include "admb/arrays/array.hpp"

/// Grouped reductions and operations on rows. Each is one entry on the tape, and its result is indexed from 1.
///
/// ADMB lacks them, so a model may have its own by these names, which must win. They are therefore found only through
/// the namespace of their arguments, which any variable or member hides; and they are templates that convert every
/// argument, so that any overload which fits is a better match.
namespace admb {

/// A matrix or a vector, as an argument. Integers count as numbers.
template <class T, int R>
struct Table : Value {
  template <class U, If<std::is_same_v<Promoted<U>, T>> = 0>
  Table(const Array<U, R>& array) : Value(array) {}
};

/// One number, as an argument.
struct Setting {
  template <class T, If<std::is_convertible_v<const T&, double>> = 0>
  Setting(const T& given) : number(static_cast<double>(given)) {}
  double number;
};

enum class RowFunction : std::uint8_t {
  group_sum,
  group_mean,
  group_min,
  group_max,
  group_median,
  select_rows,
  select_columns,
  splice_rows,
  ensure_nonzero,
  normalize_rows,
  normalize_rows_with_log,
  lstm_cell
};

/// Makes `result` a matrix or a vector, by its rank. Throws, naming the function, if an argument is wrong.
void apply_to_rows(RowFunction function, const Value& m, const Value& argument, int rank, Storage& result);

template <class T, int R>
ArrayOf<T, R> row_result(RowFunction function, const Value& m, const Value& argument) {
  ArrayOf<T, R> result;
  apply_to_rows(function, m, argument, R, result);
  return result;
}

#define ADMB_BY_LIST(name, T, R, rank)                        \
  template <class = void>                                     \
  ArrayOf<T, rank> name(Table<T, R> m, const Numbers& list) { \
    return row_result<T, rank>(RowFunction::name, m, list);   \
  }
#define ADMB_CELL(T, R, U)                                              \
  template <class = void>                                               \
  ArrayOf<Promoted<T, U>, R> lstm_cell(Table<T, R> m, Table<U, 2> w) {  \
    return row_result<Promoted<T, U>, R>(RowFunction::lstm_cell, m, w); \
  }
#define ADMB_ROW_FUNCTIONS(T, R)                                                                                       \
  ADMB_BY_LIST(group_sum, T, R, R)                                                                                     \
  ADMB_BY_LIST(group_mean, T, R, R)                                                                                    \
  ADMB_BY_LIST(group_min, T, R, R)                                                                                     \
  ADMB_BY_LIST(group_max, T, R, R)                                                                                     \
  ADMB_BY_LIST(group_median, T, R, R)                                                                                  \
  ADMB_BY_LIST(select_rows, T, R, R)                                                                                   \
  ADMB_BY_LIST(select_columns, T, R, R)                                                                                \
  ADMB_BY_LIST(splice_rows, T, R, 2)                                                                                   \
  ADMB_CELL(T, R, double)                                                                                              \
  ADMB_CELL(T, R, Cell)                                                                                                \
  template <class = void>                                                                                              \
  ArrayOf<T, R> ensure_nonzero(Table<T, R> m, Setting least) {                                                         \
    return row_result<T, R>(RowFunction::ensure_nonzero, m, least.number);                                             \
  }                                                                                                                    \
  template <class = void>                                                                                              \
  ArrayOf<T, R> normalize_rows(Table<T, R> m, Setting rms, Setting with_log = false) {                                 \
    return row_result<T, R>(with_log.number != 0 ? RowFunction::normalize_rows_with_log : RowFunction::normalize_rows, \
                            m, rms.number);                                                                            \
  }
ADMB_ROW_FUNCTIONS(double, 1)
ADMB_ROW_FUNCTIONS(double, 2)
ADMB_ROW_FUNCTIONS(Cell, 1)
ADMB_ROW_FUNCTIONS(Cell, 2)
#undef ADMB_ROW_FUNCTIONS
#undef ADMB_CELL
#undef ADMB_BY_LIST

}  // namespace admb
