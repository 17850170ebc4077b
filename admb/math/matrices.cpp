#include "admb/math/matrices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"
#include "admb/base/replaceable.hpp"

namespace admb {
namespace {

[[noreturn]] void refuse_ragged(const char* function) {
  throw Error(fmt::format("{} needs a matrix whose rows all have the same range, but this one is ragged", function));
}

/// Makes `result` the product, as a matrix with the ranges of `rows` and `columns`, or as a vector if one is null.
void multiply(const Value& a, const Value& b, const Storage* rows, int inner, const Storage* columns, Storage& result) {
  const Kind kind = std::max({a.kind(), b.kind(), Kind::number});
  if (rows != nullptr && columns != nullptr) {
    const std::array<Value, 4> bounds{rows->indexmin(), rows->indexmax(), columns->indexmin(), columns->indexmax()};
    result.allocate_shape(kind, 2, bounds.data(), 4);
  } else {
    result.allocate_like(kind, {rows != nullptr ? *rows : *columns, kind, 1});
  }
  const Storage& start = rows != nullptr && columns != nullptr ? first_row(result) : result;
  const int height = rows != nullptr ? rows->size() : 1;
  const int width = columns != nullptr ? columns->size() : 1;
  const Flat left(a);
  const Flat right(b);
  if (left.is_ragged() || right.is_ragged()) refuse_ragged("a product");
  if (kind == Kind::variable) return product_of(left, right, height, inner, width, start.run<Cell>());
  product_of(left, right, height, inner, width, start.run<double>());
}

}  // namespace

void require_rectangle(const char* function, const Storage& matrix) {
  if (layout_of(matrix, Kind::number).is_ragged) refuse_ragged(function);
}

void require_square(const char* function, const Storage& matrix) {
  require_rectangle(function, matrix);
  const Storage& row = first_row(matrix);
  if (row.size() != matrix.size() || !matrix) {
    throw Error(fmt::format("{} needs a square matrix, but this one has rows {}..{} and columns {}..{}", function,
                            matrix.indexmin(), matrix.indexmax(), row.indexmin(), row.indexmax()));
  }
}

Cell inner_product(const Value& a, const Value& b) {
  require_same_range("the product of two vectors", a.storage(), b.storage());
  if (a.kind() != Kind::integer && b.kind() != Kind::integer)
    return dot_of(operand_of(a), operand_of(b), a.storage().size());
  return dot_of(Flat(a), Flat(b), a.storage().size());
}

void matrix_product(const Value& a, const Value& b, Storage& result) {
  const Storage& inner = a.rank() == 2 ? first_row(a.storage()) : a.storage();
  require_same_range("a product, over the columns on its left and the rows on its right,", inner, b.storage());
  multiply(a, b, a.rank() == 2 ? &a.storage() : nullptr, inner.size(),
           b.rank() == 2 ? &first_row(b.storage()) : nullptr, result);
}

void outer_product(const Value& a, const Value& b, Storage& result) {
  multiply(a, b, &a.storage(), 1, &b.storage(), result);
}

}  // namespace admb

ADMB_REPLACEABLE dmatrix identity_matrix(int low, int high) {
  dmatrix identity(low, high, low, high);
  for (int i = low; i <= high; ++i) identity(i, i) = 1;
  return identity;
}
