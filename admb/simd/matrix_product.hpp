#pragma once

#include <cstddef>

namespace admb {

/// A matrix that lies elsewhere: element (i, j) is first[i * row_step + j * column_step].
struct MatrixView {
  const double* first;
  std::size_t row_step, column_step;

  [[nodiscard]] static MatrixView by_columns(const double* first, std::size_t stride) { return {first, 1, stride}; }
  [[nodiscard]] MatrixView transposed() const { return {first, column_step, row_step}; }
  /// The part whose first element is (i, j).
  [[nodiscard]] MatrixView from(std::size_t i, std::size_t j) const {
    return {first + i * row_step + j * column_step, row_step, column_step};
  }
};

struct ProductShape {
  std::size_t rows, inner, columns;
};

/// result += weight * left * right, on one thread, where the result's columns are `stride` apart. The order of each
/// element's sum depends only on the inner size, so a product may be cut into parts in any way.
///
/// It copies `left`, in pieces, and reads `right` where it lies. See hessian/dense.hpp for why it is not a library's.
void add_matrix_product(double weight, MatrixView left, MatrixView right, ProductShape shape, double* result,
                        std::size_t stride);

}  // namespace admb
