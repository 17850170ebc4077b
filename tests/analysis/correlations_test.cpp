#include "admb/analysis/correlations.hpp"

#include "admb/objective/directions.hpp"
#include "tests/support/helpers.hpp"

TEST_CASE("correlations that are worked out row by row, on threads, are those of the whole matrix") {
  using admb::Matrix;
  // Past one block of rows among the parameters, and past one thread's share among the derived values.
  constexpr int parameters = 70, derived = 600;
  const Matrix root = admb::random_direction(parameters * parameters, 1).reshaped(parameters, parameters);
  const Matrix covariance = root.lazyProduct(root.transpose());
  const admb::Vector slopes = admb::random_direction(parameters, 2);
  Matrix whole = Matrix::Zero(parameters + derived, parameters);
  whole.diagonal() = slopes;
  whole.bottomRows(derived) = admb::random_direction(derived * parameters, 3).reshaped(derived, parameters);
  whole.row(parameters + 5).setZero();  // A constant.
  const Matrix half = whole.lazyProduct(covariance);

  const admb::Correlations correlations(covariance, slopes, whole.bottomRows(derived));
  const admb::Vector errors = half.cwiseProduct(whole).rowwise().sum().cwiseSqrt();
  CHECK(correlations.errors().isApprox(errors, 1e-13));
  Eigen::Index rows = 0;
  double largest_gap = 0;
  correlations.for_each_row(correlations.size(), [&](Eigen::Index i, std::span<const double> row) {
    REQUIRE((i == rows++ && std::ssize(row) == i + 1));
    for (Eigen::Index j = i % 7; j <= i; j += 7) {
      const double scale = errors[i] * errors[j];
      largest_gap = std::max(largest_gap, std::fabs(row[j] - (scale == 0 ? 0 : half.row(i).dot(whole.row(j)) / scale)));
    }
  });
  CHECK(rows == parameters + derived);
  CHECK(largest_gap < 1e-13);
}
