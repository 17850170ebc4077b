#pragma once

#include <algorithm>

#include "admb/base/matrix.hpp"
#include "admb/simd/matrix_product.hpp"
#include "admb/simd/threads.hpp"

/// What the dense algorithms share: they work through a matrix in panels of columns, by matrix products.
namespace admb::dense {

constexpr std::size_t panel = 96;

[[nodiscard]] inline MatrixView view_of(const Matrix& matrix) {
  return MatrixView::by_columns(matrix.data(), matrix.rows());
}

/// Calls work(first, last) for each part of a range that lies between two multiples of `panel`, across threads if there
/// are many.
template <class Work>
void for_each_panel(std::size_t first, std::size_t last, const Work& work) {
  constexpr std::size_t least_panels_for_threads = 4;
  if (first >= last) return;
  const std::size_t start = first / panel * panel;
  const std::size_t count = (last - start + panel - 1) / panel;
  const auto one = [&](std::size_t i, int /*thread*/) {
    work(std::max(first, start + i * panel), std::min(last, start + (i + 1) * panel));
  };
  run_in_parallel(count, one, count >= least_panels_for_threads ? most_threads : 1);
}

}  // namespace admb::dense
