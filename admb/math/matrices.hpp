#pragma once

#include "admb/math/summaries.hpp"

/// Products, and the functions that take matrices apart and put them together.
namespace admb {

[[nodiscard]] Cell inner_product(const Value& a, const Value& b);
/// Makes `result` the product of two matrices, or of a matrix and a vector in either order.
void matrix_product(const Value& a, const Value& b, Storage& result);
void outer_product(const Value& a, const Value& b, Storage& result);

/// Throws, naming `function`, unless every row of the matrix has the same range.
void require_rectangle(const char* function, const Storage& matrix);
/// The same, and unless it has as many columns as rows.
void require_square(const char* function, const Storage& matrix);

}  // namespace admb

template <class T, class U>
admb::ArrayOf<admb::Promoted<T, U>, 0> operator*(const admb::Array<T, 1>& a, const admb::Array<U, 1>& b) {
  if constexpr (std::is_same_v<T, double> && std::is_same_v<U, double>) {
    if (a.indexmin() == b.indexmin() && a.size() == b.size()) return admb::dot_values(a.begin(), b.begin(), a.size());
  }
  return admb::from_cell<admb::Promoted<T, U>>(admb::inner_product(a, b));
}

template <class T, class U, int R, int S, admb::If<R + S == 3 || (R == 2 && S == 2)> = 0>
admb::ArrayOf<admb::Promoted<T, U>, R + S - 2> operator*(const admb::Array<T, R>& a, const admb::Array<U, S>& b) {
  admb::ArrayOf<admb::Promoted<T, U>, R + S - 2> result;
  admb::matrix_product(a, b, result);
  return result;
}

template <class T, class U>
admb::ArrayOf<admb::Promoted<T, U>, 2> outer_prod(const admb::Array<T, 1>& a, const admb::Array<U, 1>& b) {
  admb::ArrayOf<admb::Promoted<T, U>, 2> result;
  admb::outer_product(a, b, result);
  return result;
}

/// The Kronecker product, indexed from 1.
template <class T, class U>
admb::ArrayOf<admb::Promoted<T, U>, 2> tensor_prod(const admb::Array<T, 2>& a, const admb::Array<U, 2>& b) {
  admb::ArrayOf<admb::Promoted<T, U>, 2> result(1, a.rowsize() * b.rowsize(), 1, a.colsize() * b.colsize());
  for (int i = 0; i < result.rowsize(); ++i) {
    for (int j = 0; j < result.colsize(); ++j) {
      result(i + 1, j + 1) = a(a.rowmin() + i / b.rowsize(), a.colmin() + j / b.colsize()) *
                             b(b.rowmin() + i % b.rowsize(), b.colmin() + j % b.colsize());
    }
  }
  return result;
}

/// These copy; m(i) shares.
template <class T>
admb::ArrayOf<T, 1> column(const admb::Array<T, 2>& m, int j) {
  admb::ArrayOf<T, 1> result(m.rowmin(), m.rowmax());
  for (int i = m.rowmin(); i <= m.rowmax(); ++i) result(i) = m(i, j);
  return result;
}
template <class T>
admb::ArrayOf<T, 1> row(const admb::Array<T, 2>& m, int i) {
  admb::ArrayOf<T, 1> result(m(i).indexmin(), m(i).indexmax());
  return result = m(i);
}
template <class T>
admb::ArrayOf<T, 1> diagonal(const admb::Array<T, 2>& m) {
  admb::ArrayOf<T, 1> result(m.rowmin(), m.rowmax());
  for (int i = m.rowmin(); i <= m.rowmax(); ++i) result(i) = m(i, i);
  return result;
}
template <class T>
admb::ArrayOf<T, 1> extract_column(const admb::Array<T, 2>& m, int j) {
  return column(m, j);
}
template <class T>
admb::ArrayOf<T, 1> extract_row(const admb::Array<T, 2>& m, int i) {
  return row(m, i);
}
template <class T>
admb::ArrayOf<T, 1> extract_diagonal(const admb::Array<T, 2>& m) {
  return diagonal(m);
}
template <class = void>
dvector column_value(const dvar_matrix& m, int j) {
  return value(column(m, j));
}
template <class T>
admb::ArrayOf<T, 0> trace(const admb::Array<T, 2>& m) {
  return sum(diagonal(m));
}

template <class T>
admb::ArrayOf<T, 2> trans(const admb::Array<T, 2>& m) {
  admb::require_rectangle("trans", m);
  admb::ArrayOf<T, 2> result(m.colmin(), m.colmax(), m.rowmin(), m.rowmax());
  for (int i = 0; i < m.rowsize(); ++i) {
    const T* from = m.begin()[i].begin();
    for (auto& to : result) to.begin()[i] = *from++;
  }
  return result;
}

template <class T>
admb::ArrayOf<T, 2> symmetrize(const admb::Array<T, 2>& m) {
  return 0.5 * (m + trans(m));
}

/// X'X / n, with no centring.
template <class T>
admb::ArrayOf<T, 2> empirical_covariance(const admb::Array<T, 2>& x) {
  return trans(x) * x / static_cast<double>(x.rowsize());
}

dmatrix identity_matrix(int low, int high);

template <class T>
admb::ArrayOf<T, 2> row_vector(const admb::Array<T, 1>& v) {
  admb::ArrayOf<T, 2> result(1, 1, v.indexmin(), v.indexmax());
  result(1) = v;
  return result;
}
template <class T>
admb::ArrayOf<T, 2> column_vector(const admb::Array<T, 1>& v) {
  return trans(row_vector(v));
}

/// One vector after the other, from the first one's lowest index.
template <class T, class U>
admb::ArrayOf<admb::Promoted<T, U>, 1> operator&(const admb::Array<T, 1>& a, const admb::Array<U, 1>& b) {
  admb::ArrayOf<admb::Promoted<T, U>, 1> result(a.indexmin(), a.indexmax() + b.size());
  result.sub(a.indexmin(), a.indexmax()) = a;
  result.sub(a.indexmax() + 1, result.indexmax()).shift(b.indexmin()) = b;
  return result;
}

/// The rows one after another, from index 1.
template <class T>
admb::ArrayOf<T, 1> VEC(const admb::Array<T, 2>& m) {
  admb::ArrayOf<T, 1> result(1, m.size_count());
  T* to = result.begin();
  for (const auto& each : m) {
    for (const T& element : each) *to++ = element;
  }
  return result;
}

/// Deals the elements of a vector into a matrix, row after row.
template <class T>
void fill(const admb::Array<T, 2>& m, const admb::Array<T, 1>& v) {
  admb::require_same_range("filling a matrix from a vector", VEC(m).shift(v.indexmin()), v);
  const T* from = v.begin();
  for (const auto& each : m) {
    for (T& element : each) element = *from++;
  }
}

template <class T>
admb::ArrayOf<T, 2> MAT(const admb::Array<T, 1>& v, int rows, int columns) {
  admb::ArrayOf<T, 2> result(1, rows, 1, columns);
  fill(result, v);
  return result;
}
