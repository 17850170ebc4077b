#pragma once

#include <vector>

#include "admb/math/rows.hpp"
#include "admb/supplement/sparse.hpp"

/// Ways to build ADMB's sparse matrices from data, and their arithmetic. Elements that are listed at one place add up.
/// The functions that ADMB lacks yield to a model's own of the same name, as those of rows.hpp do.
namespace admb {

/// A sparse matrix of numbers or variables, as an argument.
struct SparseList {
  struct Element {
    int row, column;  ///< From 1.
    Cell value;
  };

  SparseList() = default;
  template <class T>
  SparseList(const Triplets<T>& m) : SparseList(m.get_coords(), m.get_x(), m.get_n(), m.get_m()) {}
  /// Throws if an element lies outside the rows and columns.
  SparseList(const imatrix& places, const Value& values, int rows, int columns);

  template <class T>
  [[nodiscard]] Triplets<T> as() const;

  int rows = 0, columns = 0;
  std::vector<Element> elements;
};

namespace sparse_lists {
[[nodiscard]] SparseList of_table(const Value& table);
[[nodiscard]] SparseList of_vectors(const Value& rows, const Value& columns, const Value& values);
[[nodiscard]] SparseList with_mirror_image(SparseList triangle);
[[nodiscard]] SparseList transposed(SparseList m);
[[nodiscard]] SparseList scaled(SparseList m, Cell factor);
[[nodiscard]] SparseList added(SparseList a, const SparseList& b);
[[nodiscard]] SparseList multiplied(const SparseList& a, const SparseList& b);
void multiply(const SparseList& m, const Value& vector, Kind kind, Storage& result);
}  // namespace sparse_lists

#define ADMB_SPARSE_MATRIX(T)                                                                      \
  /* From a table whose rows hold a row, a column and a value. It ends at the last of each. */     \
  template <class = void>                                                                          \
  Triplets<T> sparse_matrix(Table<T, 2> table) {                                                   \
    return sparse_lists::of_table(table).as<T>();                                                  \
  }                                                                                                \
  template <class = void>                                                                          \
  Triplets<T> sparse_matrix(Table<double, 1> rows, Table<double, 1> columns, Table<T, 1> values) { \
    return sparse_lists::of_vectors(rows, columns, values).as<T>();                                \
  }
ADMB_SPARSE_MATRIX(double)
ADMB_SPARSE_MATRIX(Cell)
#undef ADMB_SPARSE_MATRIX

/// The symmetric matrix of which `triangle` lists each pair of places once.
template <class T>
Triplets<T> symmetric_from_triangle(const Triplets<T>& triangle) {
  return sparse_lists::with_mirror_image(triangle).template as<T>();
}

}  // namespace admb

template <class T>
admb::Triplets<T> trans(const admb::Triplets<T>& m) {
  return admb::sparse_lists::transposed(m).template as<T>();
}

template <class T>
admb::Triplets<T> operator*(double factor, const admb::Triplets<T>& m) {
  return admb::sparse_lists::scaled(m, {factor, 0}).template as<T>();
}
template <class T>
dvar_compressed_triplet operator*(const prevariable& factor, const admb::Triplets<T>& m) {
  return admb::sparse_lists::scaled(m, factor.cell()).template as<admb::Cell>();
}
template <class T>
admb::Triplets<T> operator*(const admb::Triplets<T>& m, double factor) {
  return factor * m;
}
template <class T>
dvar_compressed_triplet operator*(const admb::Triplets<T>& m, const prevariable& factor) {
  return factor * m;
}
template <class T>
admb::Triplets<T> operator/(const admb::Triplets<T>& m, double divisor) {
  return (1 / divisor) * m;
}
template <class T>
dvar_compressed_triplet operator/(const admb::Triplets<T>& m, const prevariable& divisor) {
  return (1.0 / divisor) * m;
}
template <class T>
admb::Triplets<T> operator-(const admb::Triplets<T>& m) {
  return -1.0 * m;
}

/// The result is as large as the larger of the two.
template <class T, class U>
admb::Triplets<admb::Promoted<T, U>> operator+(const admb::Triplets<T>& a, const admb::Triplets<U>& b) {
  return admb::sparse_lists::added(a, b).template as<admb::Promoted<T, U>>();
}
template <class T, class U>
admb::Triplets<admb::Promoted<T, U>> operator-(const admb::Triplets<T>& a, const admb::Triplets<U>& b) {
  return a + -b;
}
template <class T, class U>
admb::Triplets<admb::Promoted<T, U>> operator*(const admb::Triplets<T>& a, const admb::Triplets<U>& b) {
  return admb::sparse_lists::multiplied(a, b).template as<admb::Promoted<T, U>>();
}

/// Column 1 takes the vector's first element. The result is indexed from 1.
template <class T, class U>
admb::ArrayOf<admb::Promoted<T, U>, 1> operator*(const admb::Triplets<T>& m, const admb::Array<U, 1>& vector) {
  admb::ArrayOf<admb::Promoted<T, U>, 1> result;
  admb::sparse_lists::multiply(m, vector, admb::kind_of<admb::Promoted<T, U>>, result);
  return result;
}
