#include "admb/densities/sparse_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <set>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"

namespace admb {
namespace {

using Element = SparseList::Element;

/// Adds the element that the model knows by `index`.
void add_listed(SparseList& m, int index, Cell row, Cell column, Cell value) {
  const auto place = [&](const char* name, double number) {
    if (number >= 1 && number < INT_MAX && number == std::floor(number)) return static_cast<int>(number);
    throw Error(fmt::format("sparse_matrix: the {} of element {} is {}, and must be a whole number from 1{}", name,
                            index, number, number == 0 ? "\nhint: add 1 to indices that count from 0" : ""));
  };
  m.elements.push_back({place("row", row.value), place("column", column.value), value});
  m.rows = std::max(m.rows, m.elements.back().row);
  m.columns = std::max(m.columns, m.elements.back().column);
}

/// By row and then by column, with each place once.
std::vector<Element> merged(std::vector<Element> elements) {
  const auto place = [](const Element& each) { return std::pair(each.row, each.column); };
  std::ranges::stable_sort(elements, {}, place);
  std::vector<Element> result;
  for (const Element& each : elements) {
    if (!result.empty() && place(result.back()) == place(each)) {
      result.back().value = apply<Op::add>(result.back().value, each.value);
    } else {
      result.push_back(each);
    }
  }
  return result;
}

}  // namespace

SparseList::SparseList(const imatrix& places, const Value& values, int rows, int columns)
    : rows(rows), columns(columns) {
  const Storage& list = values.storage();
  elements.reserve(list.size());
  for (int k = list.indexmin(); k <= list.indexmax(); ++k) {
    const Element each{places(1, k), places(2, k), element(list, values.kind(), k - list.indexmin())};
    if (each.row < 1 || each.row > rows || each.column < 1 || each.column > columns) {
      throw Error(fmt::format("element {} of a sparse matrix is placed at ({},{}), outside its {} rows and {} columns",
                              k, each.row, each.column, rows, columns));
    }
    elements.push_back(each);
  }
}

template <class T>
Triplets<T> SparseList::as() const {
  Triplets<T> result(1, static_cast<int>(elements.size()), rows, columns);
  for (int k = 0; k < std::ssize(elements); ++k) {
    result(1, k + 1) = elements[k].row;
    result(2, k + 1) = elements[k].column;
    set_element(result.get_x(), kind_of<T>, k, elements[k].value);
  }
  return result;
}

template Triplets<double> SparseList::as() const;
template Triplets<Cell> SparseList::as() const;

namespace sparse_lists {

SparseList of_table(const Value& table) {
  SparseList m;
  for (int k = table.storage().indexmin(); k <= table.storage().indexmax(); ++k) {
    const Value row = table.at(k);
    const Storage& line = row.storage();
    if (line.size() != 3) {
      throw Error(
          fmt::format("sparse_matrix: each row of the table must hold a row, a column and a value, but row {} "
                      "has {} elements",
                      k, line.size()));
    }
    add_listed(m, k, element(line, table.kind(), 0), element(line, table.kind(), 1), element(line, table.kind(), 2));
  }
  return m;
}

SparseList of_vectors(const Value& rows, const Value& columns, const Value& values) {
  require_same_range("sparse_matrix", rows.storage(), columns.storage());
  require_same_range("sparse_matrix", rows.storage(), values.storage());
  SparseList m;
  for (int k = rows.storage().indexmin(); k <= rows.storage().indexmax(); ++k)
    add_listed(m, k, rows.at(k).cell(), columns.at(k).cell(), values.at(k).cell());
  return m;
}

SparseList with_mirror_image(SparseList triangle) {
  std::set<std::pair<int, int>> above;
  for (const Element& each : triangle.elements) {
    if (each.row < each.column) above.emplace(each.row, each.column);
  }
  const std::size_t count = triangle.elements.size();
  for (std::size_t k = 0; k < count; ++k) {
    const auto [row, column, value] = triangle.elements[k];
    if (row > column && above.contains({column, row})) {
      throw Error(
          fmt::format("symmetric_from_triangle: the matrix lists both ({0},{1}) and ({1},{0})\n"
                      "hint: one that lists both triangles needs no mirror image",
                      column, row));
    }
    if (row != column) triangle.elements.push_back({column, row, value});
  }
  triangle.rows = triangle.columns = std::max(triangle.rows, triangle.columns);
  return triangle;
}

SparseList transposed(SparseList m) {
  for (Element& each : m.elements) std::swap(each.row, each.column);
  std::swap(m.rows, m.columns);
  return m;
}

SparseList scaled(SparseList m, Cell factor) {
  for (Element& each : m.elements) each.value = apply<Op::multiply>(factor, each.value);
  return m;
}

SparseList added(SparseList a, const SparseList& b) {
  a.elements.insert(a.elements.end(), b.elements.begin(), b.elements.end());
  a.rows = std::max(a.rows, b.rows);
  a.columns = std::max(a.columns, b.columns);
  return a;
}

SparseList multiplied(const SparseList& a, const SparseList& b) {
  const std::vector<Element> right = merged(b.elements);
  SparseList product;
  product.rows = a.rows;
  product.columns = b.columns;
  for (const Element& left : merged(a.elements)) {
    const auto first = std::ranges::lower_bound(right, left.column, {}, &Element::row);
    for (const Element& each : std::span(first, std::ranges::upper_bound(right, left.column, {}, &Element::row)))
      product.elements.push_back({left.row, each.column, apply<Op::multiply>(left.value, each.value)});
  }
  product.elements = merged(std::move(product.elements));
  return product;
}

void multiply(const SparseList& m, const Value& vector, Kind kind, Storage& result) {
  if (m.columns > vector.storage().size()) {
    throw Error(fmt::format("a sparse matrix with {} columns cannot multiply a vector of {} elements", m.columns,
                            vector.storage().size()));
  }
  std::vector<Cell> sums(m.rows);
  for (const auto& [row, column, value] : m.elements) {
    const Cell term = apply<Op::multiply>(value, element(vector.storage(), vector.kind(), column - 1));
    sums[row - 1] = apply<Op::add>(sums[row - 1], term);
  }
  result.allocate_vector(kind, 1, m.rows);
  for (int i = 0; i < m.rows; ++i) set_element(result, kind, i, sums[i]);
}

}  // namespace sparse_lists
}  // namespace admb
