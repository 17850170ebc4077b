#include "admb/analysis/correlations.hpp"

#include "admb/hessian/dense.hpp"
#include "admb/simd/dot_products.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

/// Rounding can leave a variance just below 0. NaN stays NaN.
double error_of(double variance) { return variance < 0 ? 0 : std::sqrt(variance); }

}  // namespace

Correlations::Correlations(Matrix covariance, const Vector& errors)
    : leading_(std::move(covariance)), errors_(errors) {}

Correlations::Correlations(const Matrix& covariance, const Vector& slopes, const Matrix& jacobian)
    : leading_(slopes.asDiagonal() * covariance * slopes.asDiagonal()),
      slopes_(slopes),
      errors_(slopes.size() + jacobian.rows()),
      derivatives_(jacobian.transpose()),
      with_x_(transposed_product(covariance, derivatives_)) {
  const Eigen::Index n = slopes.size();
  for (Eigen::Index i = 0; i < n; ++i) errors_[i] = error_of(leading_(i, i));
  for (Eigen::Index i = 0; i < jacobian.rows(); ++i) errors_[n + i] = error_of(derivatives_.col(i).dot(with_x_.col(i)));
}

Matrix Correlations::covariances(Eigen::Index first, Eigen::Index count) const {
  const Eigen::Index n = leading_.rows();
  const Eigen::Index end = first + count;
  if (first < n) return leading_.block(0, first, end, count);

  Matrix block = Matrix::Zero(end, count);
  block.topRows(n) = slopes_.asDiagonal() * with_x_.middleCols(first - n, count);
  constexpr Eigen::Index rows_a_task = 512;
  const auto length = static_cast<std::size_t>(n);
  const Runs columns{with_x_.col(first - n).data(), static_cast<std::size_t>(count), length};
  const auto fill_rows = [&](std::size_t task, int /*thread*/) {
    const auto top = static_cast<Eigen::Index>(task) * rows_a_task;
    const Runs rows{derivatives_.col(top).data(), static_cast<std::size_t>(std::min(rows_a_task, end - n - top)),
                    length};
    add_dot_products(1, columns, rows, length, &block(n + top, 0), end);
  };
  run_in_parallel((end - n + rows_a_task - 1) / rows_a_task, fill_rows);
  return block;
}

void Correlations::for_each_row(Eigen::Index count,
                                const std::function<void(Eigen::Index, std::span<const double>)>& visit) const {
  constexpr Eigen::Index rows_a_block = 64;
  const Vector unit = errors_.head(count).unaryExpr([](double error) { return error > 0 ? 1 / error : 0; });
  Vector row(count);
  for (Eigen::Index first = 0; first < count;) {
    const Eigen::Index end = first < leading_.rows() ? std::min(count, leading_.rows()) : count;
    const Matrix block = covariances(first, std::min(rows_a_block, end - first));
    for (Eigen::Index k = 0; k < block.cols(); ++k) {
      const Eigen::Index i = first + k;
      // The sum turns -0 into 0.
      row.head(i + 1) = (unit.head(i + 1).cwiseProduct(block.col(k).head(i + 1)) * unit[i]).array() + 0.0;
      visit(i, {row.data(), static_cast<std::size_t>(i + 1)});
    }
    first += block.cols();
  }
}

}  // namespace admb
