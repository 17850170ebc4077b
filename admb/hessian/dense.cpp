#include "admb/hessian/dense.hpp"

#include <array>

#include "admb/hessian/panels.hpp"
#include "admb/simd/lane_sums.hpp"
#include "admb/simd/wide_lanes.hpp"

namespace admb {
namespace {

using dense::for_each_panel;
using dense::panel;
using dense::view_of;

/// Solves U'x = b in rows first..last-1 of a column, from which the earlier rows' share has been taken.
void substitute(const double* upper, std::size_t n, double* column, std::size_t first, std::size_t last) {
  simd::with_best_instructions([=] {
    for (std::size_t i = first; i < last; ++i)
      column[i] = (column[i] - simd::dot(upper + i * n + first, column + first, i - first)) / upper[i * n + i];
  });
}

/// Many right-hand sides of one small triangular system, which are solved side by side in the lanes. Each is a row.
class RightSides {
 public:
  /// Takes `count` columns of `size` elements.
  RightSides(MatrixView columns, std::size_t size, std::size_t count)
      : size_(size), count_(count), rows_((count + at_a_time - 1) / at_a_time * at_a_time + padding, size) {
    rows_.bottomRows(rows_.rows() - static_cast<Eigen::Index>(count)).setZero();
    for (std::size_t j = 0; j < count; ++j) {
      for (std::size_t i = 0; i < size; ++i) rows_.data()[i * stride() + j] = *columns.from(i, j).first;
    }
  }

  [[nodiscard]] MatrixView rows() const { return view_of(rows_); }

  void solve_transposed(MatrixView upper) {
    solve(upper.transposed(), [](std::size_t step) { return step; });
  }
  void solve(MatrixView upper) {
    solve(upper, [last = size_ - 1](std::size_t step) { return last - step; });
  }

 private:
  static constexpr std::size_t at_a_time = 32;
  static constexpr std::size_t padding = 8;  // Columns a power of 2 apart would crowd each other out of the cache.

  [[nodiscard]] std::size_t stride() const { return rows_.rows(); }

  /// Each step finds one unknown from those of the steps before.
  template <class Order>
  void solve(MatrixView triangle, Order unknown_at) {
    for_each_panel(0, count_, [&](std::size_t first, std::size_t last) {
      simd::with_widest_lanes([=, x = rows_.data(), stride = stride(), size = size_]<class L>() {
        std::array<L, 4> sums;
        for (double* group = x + first; group < x + last; group += sums.size() * L::count) {
          for (std::size_t step = 0; step < size; ++step) {
            const std::size_t i = unknown_at(step);
#pragma GCC unroll 4
            for (std::size_t m = 0; m < sums.size(); ++m) sums[m] = L::load(group + i * stride + m * L::count);
            for (std::size_t earlier = 0; earlier < step; ++earlier) {
              const std::size_t k = unknown_at(earlier);
              const double weight = *triangle.from(i, k).first;
#pragma GCC unroll 4
              for (std::size_t m = 0; m < sums.size(); ++m)
                sums[m] -= weight * L::load(group + k * stride + m * L::count);
            }
            const double pivot = *triangle.from(i, i).first;
#pragma GCC unroll 4
            for (std::size_t m = 0; m < sums.size(); ++m) (sums[m] / pivot).store(group + i * stride + m * L::count);
          }
        }
      });
    });
  }

  std::size_t size_, count_;
  Matrix rows_;
};

/// Copies a matrix of this size to columns that are `stride` apart.
void copy_matrix(MatrixView from, std::size_t rows, std::size_t columns, double* to, std::size_t stride) {
  for (std::size_t j = 0; j < columns; ++j) {
    for (std::size_t i = 0; i < rows; ++i) to[j * stride + i] = *from.from(i, j).first;
  }
}

/// How many columns from `end` on have anything in the rows before it, or come before one that has.
std::size_t reach_beyond(std::size_t end, const std::vector<std::size_t>& first_rows) {
  std::size_t last = first_rows.size();
  while (last > end && first_rows[last - 1] >= end) --last;
  return last - end;
}

/// Once rows top..end-1 of the factor are known on the diagonal, finds them in the next `reach` columns, and takes
/// their share from the rows below.
void finish_rows(double* u, std::size_t n, std::size_t top, std::size_t end, std::size_t reach) {
  if (reach == 0) return;
  const MatrixView whole = MatrixView::by_columns(u, n);
  RightSides beside(whole.from(top, end), end - top, reach);
  beside.solve_transposed(whole.from(top, top));
  for_each_panel(0, reach, [&](std::size_t first, std::size_t last) {
    const MatrixView columns = beside.rows().from(first, 0).transposed();
    double* to = u + (end + first) * n;
    copy_matrix(columns, end - top, last - first, to + top, n);
    add_matrix_product(-1, beside.rows(), MatrixView::by_columns(to + top, n), {last, end - top, last - first},
                       to + end, n);
  });
}

/// Factorises rows and columns top..end-1, from which the earlier rows' share has been taken.
bool factorise_block(double* u, std::size_t n, std::size_t top, std::size_t end) {
  constexpr std::size_t small = 24;
  if (end - top <= small) {
    for (std::size_t j = top; j < end; ++j) {
      double* column = u + j * n;
      substitute(u, n, column, top, j);
      const double square = column[j] - simd::dot(column + top, column + top, j - top);
      if (!(square > 0)) return false;
      column[j] = std::sqrt(square);
    }
    return true;
  }
  if (!factorise_block(u, n, top, top + small)) return false;
  finish_rows(u, n, top, top + small, end - top - small);
  return factorise_block(u, n, top + small, end);
}

}  // namespace

CholeskyFactor::CholeskyFactor(Matrix symmetric) : upper_(std::move(symmetric)), first_rows_(upper_.cols()) {
  for (Eigen::Index j = 0; j < upper_.cols(); ++j) {
    const double* column = upper_.col(j).data();
    first_rows_[j] = std::find_if(column, column + j, [](double x) { return x != 0; }) - column;
  }
}

std::optional<CholeskyFactor> CholeskyFactor::of(Matrix symmetric) {
  CholeskyFactor factor(std::move(symmetric));
  const std::size_t n = factor.upper_.rows();
  for (std::size_t top = 0; top < n; top += panel) {
    const std::size_t end = std::min(n, top + panel);
    if (!factorise_block(factor.upper_.data(), n, top, end)) return std::nullopt;
    finish_rows(factor.upper_.data(), n, top, end, reach_beyond(end, factor.first_rows_));
  }
  return factor;
}

Vector CholeskyFactor::solve(const Vector& right_side) const {
  const std::size_t n = upper_.rows();
  Vector result = right_side;
  simd::with_best_instructions([n, x = result.data(), u = upper_.data(), first = first_rows_.data()] {
    for (std::size_t i = 0; i < n; ++i)
      x[i] = (x[i] - simd::dot(u + i * n + first[i], x + first[i], i - first[i])) / u[i * n + i];
    for (std::size_t i = n; i-- > 0;) {
      x[i] /= u[i * n + i];
      simd::add_scaled(x + first[i], -x[i], u + i * n + first[i], i - first[i]);
    }
  });
  return result;
}

/// From the last panel to the first. Let the factor's rows for a panel be [D R], and B = D^-1 R. If Z is the inverse so
/// far, the panel adds -BZ beside it and (D'D)^-1 + BZB' on the diagonal.
Matrix CholeskyFactor::inverse() && {
  const std::size_t n = upper_.rows();
  const MatrixView whole = view_of(upper_);
  double* z = upper_.data();
  const Matrix identity = Matrix::Identity(std::min(panel, n), std::min(panel, n));
  for (std::size_t count = (n + panel - 1) / panel; count > 0; --count) {
    const std::size_t top = (count - 1) * panel;
    const std::size_t end = std::min(n, top + panel);
    const std::size_t size = end - top;
    const std::size_t reach = reach_beyond(end, first_rows_);
    RightSides root(view_of(identity), size, size);
    root.solve(whole.from(top, top));
    RightSides b(whole.from(top, std::min(end, n - 1)), size, reach);
    b.solve(whole.from(top, top));

    for (std::size_t j = top; j < end; ++j) std::fill(z + j * n + top, z + (j + 1) * n, 0.0);
    for_each_panel(end, n, [&](std::size_t first, std::size_t last) {
      add_matrix_product(-1, whole.from(first, end), b.rows(), {last - first, reach, size}, z + top * n + first, n);
      copy_matrix(whole.from(first, top).transposed(), size, last - first, z + first * n + top, n);
    });
    double* diagonal = z + top * n + top;
    add_matrix_product(1, root.rows().transposed(), root.rows(), {size, size, size}, diagonal, n);
    add_matrix_product(-1, b.rows().transposed(), whole.from(end, top), {size, reach, size}, diagonal, n);
    for (std::size_t j = 0; j < size; ++j) {
      for (std::size_t i = 0; i < j; ++i) diagonal[i * n + j] = diagonal[j * n + i];
    }
  }
  return std::move(upper_);
}

Matrix transposed_product(const Matrix& a, const Matrix& b) {
  Matrix result = Matrix::Zero(a.cols(), b.cols());
  const std::size_t length = a.rows();
  const std::size_t width = b.cols();
  if (result.size() == 0) return result;
  for_each_panel(0, a.cols(), [&](std::size_t first, std::size_t last) {
    add_matrix_product(1, view_of(a).from(0, first).transposed(), view_of(b), {last - first, length, width},
                       result.data() + first, a.cols());
  });
  return result;
}

}  // namespace admb
