// Reduces a symmetric matrix to a band by matrix products, and then the band to three diagonals within the cache
// (Bischof, Lang and Sun 2000). One reflection at a time would read the whole matrix for each column.
#include <Eigen/Eigenvalues>
#include <array>
#include <cfloat>
#include <utility>

#include "admb/hessian/dense.hpp"
#include "admb/hessian/panels.hpp"
#include "admb/simd/lane_sums.hpp"

namespace admb {
namespace {

/// How many diagonals the first stage leaves below the main one. More make that stage faster, and the second slower.
constexpr std::size_t band = 24;

/// Householder's reflection I - weight * v v', where v starts with 1.
struct Reflection {
  /// The one that leaves only the first of these elements, to which it is applied. `v` is room for as many.
  ADMB_INLINE Reflection(double* x, std::size_t size, double* v) : v(v), size(size) {
    const double rest = simd::dot(x + 1, x + 1, size - 1);
    const double first = -std::copysign(std::sqrt(x[0] * x[0] + rest), x[0]);
    const bool is_needed = rest > DBL_MIN;  // The matrix is scaled, so anything less is far below its rounding.
    const double scale = is_needed ? 1 / (x[0] - first) : 0;
    v[0] = 1;
    for (std::size_t i = 1; i < size; ++i) v[i] = scale * std::exchange(x[i], 0);
    if (!is_needed) return;
    weight = (first - x[0]) / first;
    x[0] = first;
  }

  ADMB_INLINE void apply_to(double* column) const {
    simd::add_scaled(column, -weight * simd::dot(v, column, size), v, size);
  }

  const double* v;
  std::size_t size;
  double weight = 0;
};

/// The product I - Y V' of the reflections that make `band` columns upper triangular.
struct BlockReflection {
  Matrix v, y;
};

/// Applies it to those columns. Nothing if they are triangular already.
std::optional<BlockReflection> triangulate(double* columns, std::size_t rows, std::size_t stride) {
  const auto height = static_cast<Eigen::Index>(rows);
  Matrix v = Matrix::Zero(height, band);
  Vector weights = Vector::Zero(band);
  simd::with_best_instructions([=, v = v.data(), weights = weights.data()] {
    for (std::size_t j = 0; j < std::min(band, rows); ++j) {
      const Reflection reflection(columns + j * stride + j, rows - j, v + j * rows + j);
      weights[j] = reflection.weight;
      for (std::size_t k = j + 1; reflection.weight != 0 && k < band; ++k)
        reflection.apply_to(columns + k * stride + j);
    }
  });
  if (weights.isZero(0)) return std::nullopt;
  // Y = V T, where each column of the triangle T follows from those before (Schreiber and Van Loan 1989).
  const Matrix overlaps = transposed_product(v, v);
  Matrix t = weights.asDiagonal();
  for (Eigen::Index j = 1; j < t.cols(); ++j) {
    for (Eigen::Index k = 0; k < j; ++k) t.col(j) -= weights[j] * overlaps(k, j) * t.col(k);
  }
  Matrix y = Matrix::Zero(height, band);
  add_matrix_product(1, dense::view_of(v), dense::view_of(t), {rows, band, band}, y.data(), rows);
  return BlockReflection{std::move(v), std::move(y)};
}

/// Reflects the rows and the columns from `start` on. Of the upper triangle, it keeps only each panel's own square.
void reflect_both_sides(Matrix& symmetric, std::size_t start, const BlockReflection& reflection) {
  const std::size_t n = symmetric.rows();
  const std::size_t rows = n - start;
  const MatrixView a = dense::view_of(symmetric);
  const MatrixView y = dense::view_of(reflection.y);
  const Matrix y_transposed = reflection.y.transpose();
  Matrix w = Matrix::Zero(reflection.y.rows(), band);
  dense::for_each_panel(start, n, [&](std::size_t first, std::size_t last) {
    add_matrix_product(1, a.from(first, start), y, {last - first, first - start, band}, w.data() + first - start, rows);
    Matrix from_below = Matrix::Zero(band, static_cast<Eigen::Index>(last - first));
    add_matrix_product(1, dense::view_of(y_transposed).from(0, first - start), a.from(first, first),
                       {band, n - first, last - first}, from_below.data(), band);
    w.middleRows(static_cast<Eigen::Index>(first - start), from_below.cols()) += from_below.transpose();
  });
  // With W = AY - V (Y'AY) / 2, the matrix loses V W' + W V'.
  const Matrix projected = transposed_product(reflection.y, w);
  add_matrix_product(-0.5, dense::view_of(reflection.v), dense::view_of(projected), {rows, band, band}, w.data(), rows);
  Matrix left(w.rows(), 2 * band);
  Matrix right(2 * band, w.rows());
  left << reflection.v, w;
  right << w.transpose(), reflection.v.transpose();
  dense::for_each_panel(start, n, [&](std::size_t first, std::size_t last) {
    add_matrix_product(-1, dense::view_of(left).from(first - start, 0), dense::view_of(right).from(0, first - start),
                       {n - first, 2 * band, last - first}, symmetric.data() + first * n + first, n);
  });
}

/// The lower half of a symmetric band matrix, with room for the bulges that reflections make below it.
class Band {
 public:
  /// Takes the diagonal and the `band` below it.
  explicit Band(const Matrix& matrix) : n_(matrix.rows()), diagonals_(Matrix::Zero(2 * band, matrix.cols())) {
    for (Eigen::Index j = 0; j < matrix.cols(); ++j) {
      const Eigen::Index count = std::min<Eigen::Index>(band + 1, matrix.rows() - j);
      diagonals_.col(j).head(count) = matrix.col(j).segment(j, count);
    }
    while (width_ > 1 && diagonals_.row(static_cast<Eigen::Index>(width_)).isZero(0)) --width_;
  }

  [[nodiscard]] Vector eigenvalues() {
    simd::with_best_instructions([this] {
      for (std::size_t column = 0; width_ > 1 && column + 2 < n_; ++column) clear_column(column);
    });
    const Vector diagonal = diagonals_.row(0);
    const Vector beside = diagonals_.row(1).head(diagonal.size() - 1);
    return Eigen::SelfAdjointEigenSolver<Matrix>()
        .computeFromTridiagonal(diagonal, beside, Eigen::EigenvaluesOnly)
        .eigenvalues();
  }

 private:
  using Short = std::array<double, band>;

  [[nodiscard]] double* at(std::size_t i, std::size_t j) { return diagonals_.data() + j * 2 * band + (i - j); }

  /// Leaves one element below the diagonal. That makes a bulge further down, whose first column is cleared in turn.
  void clear_column(std::size_t column) {
    Short v{};
    for (std::size_t start = column + 1; start + 1 < n_; column = std::exchange(start, start + width_)) {
      const Reflection reflection(at(start, column), std::min(width_, n_ - start), v.data());
      if (reflection.weight == 0) continue;
      for (std::size_t j = column + 1; j < start; ++j) reflection.apply_to(at(start, j));
      reflect_square(reflection, start);
      reflect_rows_below(reflection, start);
    }
  }

  void reflect_square(const Reflection& reflection, std::size_t start) {
    const auto& [v, size, weight] = reflection;
    Short w{};
    for (std::size_t j = 0; j < size; ++j) {
      const double* column = at(start + j, start + j);
      w[j] += weight * simd::dot(column, v + j, size - j);
      simd::add_scaled(w.data() + j + 1, weight * v[j], column + 1, size - j - 1);
    }
    simd::add_scaled(w.data(), -0.5 * weight * simd::dot(w.data(), v, size), v, size);
    for (std::size_t j = 0; j < size; ++j) {
      double* column = at(start + j, start + j);
      simd::add_scaled(column, -w[j], v + j, size - j);
      simd::add_scaled(column, -v[j], w.data() + j, size - j);
    }
  }

  void reflect_rows_below(const Reflection& reflection, std::size_t start) {
    const auto& [v, size, weight] = reflection;
    const std::size_t end = start + size;
    const std::size_t rows = std::min(width_, n_ - end);
    Short product{};
    for (std::size_t j = 0; j < size; ++j) simd::add_scaled(product.data(), v[j], at(end, start + j), rows);
    for (std::size_t j = 0; j < size; ++j) simd::add_scaled(at(end, start + j), -weight * v[j], product.data(), rows);
  }

  std::size_t n_;
  std::size_t width_ = band;
  Matrix diagonals_;  ///< A row for each, from the main one down.
};

}  // namespace

Vector eigenvalues_of(Matrix symmetric) {
  const std::size_t n = symmetric.rows();
  const double scale = n == 0 ? 0 : symmetric.cwiseAbs().maxCoeff();
  if (scale == 0) return Vector::Zero(symmetric.rows());
  symmetric /= scale;
  for (std::size_t start = band; start + 1 < n; start += band) {
    if (const auto reflection = triangulate(symmetric.data() + (start - band) * n + start, n - start, n))
      reflect_both_sides(symmetric, start, *reflection);
  }
  return scale * Band(symmetric).eigenvalues();
}

}  // namespace admb
