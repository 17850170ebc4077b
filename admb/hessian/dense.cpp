#include "admb/hessian/dense.hpp"

#include <Eigen/Eigenvalues>

#include "admb/simd/dot_products.hpp"
#include "admb/simd/lane_sums.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

constexpr std::size_t panel = 48;  // Columns that stay in one thread's cache.
constexpr std::size_t least_panels_for_threads = 8;

/// Calls work(first, last) for panels of columns, across threads if there are many.
template <class Work>
void for_each_panel(std::size_t first, std::size_t last, const Work& work) {
  const std::size_t count = (last - first + panel - 1) / panel;
  const auto one = [&](std::size_t i, int /*thread*/) {
    work(first + i * panel, std::min(last, first + (i + 1) * panel));
  };
  if (count >= least_panels_for_threads) return run_in_parallel(count, one);
  for (std::size_t i = 0; i < count; ++i) one(i, 0);
}

/// Solves U'x = b in rows first..last-1 of a column, from which the earlier rows' share has been taken.
void substitute(const double* upper, std::size_t n, double* column, std::size_t first, std::size_t last) {
  simd::with_best_instructions([=] {
    for (std::size_t i = first; i < last; ++i)
      column[i] = (column[i] - simd::dot(upper + i * n + first, column + first, i - first)) / upper[i * n + i];
  });
}

}  // namespace

std::optional<CholeskyFactor> CholeskyFactor::of(Matrix symmetric) {
  const std::size_t n = symmetric.rows();
  double* u = symmetric.data();
  for (std::size_t top = 0; top < n; top += panel) {
    const std::size_t end = std::min(n, top + panel);
    const auto take_rows_above = [&](std::size_t first, std::size_t last) {
      add_dot_products(-1, {u + first * n, last - first, n}, {u + top * n, end - top, n}, top, u + first * n + top, n);
    };
    take_rows_above(top, end);
    for (std::size_t j = top; j < end; ++j) {
      double* column = u + j * n;
      substitute(u, n, column, top, j);
      const double square = column[j] - simd::dot(column + top, column + top, j - top);
      if (!(square > 0)) return std::nullopt;
      column[j] = std::sqrt(square);
    }
    for_each_panel(end, n, [&](std::size_t first, std::size_t last) {
      take_rows_above(first, last);
      for (std::size_t j = first; j < last; ++j) substitute(u, n, u + j * n, top, end);
    });
  }
  return CholeskyFactor(std::move(symmetric));
}

Vector CholeskyFactor::solve(const Vector& right_side) const {
  const std::size_t n = upper_.rows();
  Vector result = right_side;
  double* x = result.data();
  const double* u = upper_.data();
  substitute(u, n, x, 0, n);
  simd::with_best_instructions([=] {
    for (std::size_t i = n; i-- > 0;) {
      x[i] /= u[i * n + i];
      simd::add_scaled(x, -x[i], u + i * n, i);
    }
  });
  return result;
}

/// With W the inverse of U', which is lower triangular, the inverse is W'W.
Matrix CholeskyFactor::inverse() const {
  const std::size_t n = upper_.rows();
  const double* u = upper_.data();
  Matrix lower = Matrix::Identity(upper_.rows(), upper_.rows());
  double* w = lower.data();
  for_each_panel(0, n, [&](std::size_t first, std::size_t last) {
    for (std::size_t top = first; top < n; top += panel) {
      const std::size_t end = std::min(n, top + panel);
      add_dot_products(-1, {w + first * n + first, last - first, n}, {u + top * n + first, end - top, n}, top - first,
                       w + first * n + top, n);
      for (std::size_t j = first; j < last; ++j) substitute(u, n, w + j * n, top, end);
    }
  });
  Matrix result = Matrix::Zero(upper_.rows(), upper_.rows());
  for_each_panel(0, n, [&](std::size_t first, std::size_t last) {
    add_dot_products(1, {w + first * n + first, last - first, n}, {w + first, last, n}, n - first,
                     result.data() + first * n, n);
  });
  return result.selfadjointView<Eigen::Upper>();
}

Matrix transposed_product(const Matrix& a, const Matrix& b) {
  Matrix result = Matrix::Zero(a.cols(), b.cols());
  const std::size_t length = a.rows();
  const std::size_t height = a.cols();
  for_each_panel(0, b.cols(), [&](std::size_t first, std::size_t last) {
    add_dot_products(1, {b.data() + first * length, last - first, length}, {a.data(), height, length}, length,
                     result.data() + first * height, height);
  });
  return result;
}

/// Householder's reduction to three diagonals, from the last column to the first. One pass over the upper triangle
/// both applies a reflection and multiplies by the next.
Vector eigenvalues_of(Matrix symmetric) {
  using simd::Lanes;
  const Eigen::Index n = symmetric.rows();
  const double scale = n == 0 ? 0 : symmetric.cwiseAbs().maxCoeff();
  if (scale == 0) return Vector::Zero(n);
  symmetric /= scale;
  Vector diagonal(n);
  Vector beside(n - 1);
  Vector v = Vector::Zero(n);  // The matrix has yet to lose v w' + w v'.
  Vector w = v;
  for (Eigen::Index k = n - 1; k >= 0; --k) {
    Vector u = symmetric.col(k).head(k + 1) - v.head(k + 1) * w[k] - w.head(k + 1) * v[k];
    diagonal[k] = u[k];
    if (k == 0) break;
    u.conservativeResize(k);
    beside[k - 1] = -std::copysign(u.stableNorm(), u[k - 1]);
    u[k - 1] -= beside[k - 1];
    u.stableNormalize();
    Vector product = Vector::Zero(k);
    simd::with_best_instructions(
        [k, n, a = symmetric.data(), v = v.data(), w = w.data(), u = u.data(), p = product.data()] {
          for (Eigen::Index j = 0; j < k; ++j) {
            double* column = a + j * n;
            const double v_j = v[j], w_j = w[j], u_j = u[j];
            Lanes total = 0.0;
            Eigen::Index i = 0;
            for (; i + 4 <= j; i += 4) {
              const Lanes x = Lanes::load(column + i) - Lanes::load(v + i) * w_j - Lanes::load(w + i) * v_j;
              x.store(column + i);
              total += x * Lanes::load(u + i);
              (Lanes::load(p + i) + x * u_j).store(p + i);
            }
            double rest = 0;
            for (; i <= j; ++i) {
              column[i] -= v[i] * w_j + w[i] * v_j;
              rest += column[i] * u[i];
              if (i < j) p[i] += column[i] * u_j;
            }
            p[j] += total.sum() + rest;
          }
        });
    w = 2 * (product - product.dot(u) * u);
    v = u;
  }
  return scale * Eigen::SelfAdjointEigenSolver<Matrix>()
                     .computeFromTridiagonal(diagonal, beside, Eigen::EigenvaluesOnly)
                     .eigenvalues();
}

}  // namespace admb
