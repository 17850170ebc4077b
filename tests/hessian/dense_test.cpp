#include "admb/hessian/dense.hpp"

#include <Eigen/Eigenvalues>

#include "admb/objective/directions.hpp"
#include "admb/simd/wide_lanes.hpp"
#include "tests/support/helpers.hpp"

using admb::Matrix;

TEST_CASE("dense algebra agrees with Eigen at sizes that split a block, a panel and the threads") {
  for (const int n : {1, 2, 5, 25, 26, 49, 97, 430}) {
    CAPTURE(n);
    Matrix a(n + 3, n);
    for (int j = 0; j < n; ++j) a.col(j) = admb::random_direction(n + 3, j);
    Matrix symmetric = admb::transposed_product(a, a);
    CHECK(symmetric.isApprox(a.transpose() * a, 1e-14));
    symmetric.diagonal().array() += n;  // The condition number is then under 5.
    const auto factor = admb::CholeskyFactor::of(symmetric);
    REQUIRE(factor);
    const admb::Vector b = admb::random_direction(n, 999);
    CHECK((symmetric * factor->solve(b)).isApprox(b, 1e-13));
    CHECK((symmetric * factor->inverse()).isIdentity(1e-13));
    symmetric(n / 2, n / 2) = -1;
    CHECK(!admb::CholeskyFactor::of(symmetric));
    CHECK(admb::eigenvalues_of(symmetric).isApprox(symmetric.selfadjointView<Eigen::Lower>().eigenvalues(), 1e-13));
  }
}

TEST_CASE("dense algebra agrees with Eigen on bands and arrows, in every width of lanes") {
  const int n = 230;
  const int widest = admb::simd::widest_lanes;
  for (const int band : {1, 7, 24, 40, 120}) {
    for (const bool has_full_column : {false, true}) {
      CAPTURE(band);
      CAPTURE(has_full_column);
      admb::simd::widest_lanes = std::min(widest, band == 7 ? 2 : band == 40 ? 4 : 8);
      Matrix upper = Matrix::Zero(n, n);
      for (int j = 0; j < n; ++j) {
        const int count = has_full_column && j == 200 ? j : std::min(j, band);
        upper.col(j).segment(j - count, count) = admb::random_direction(n, j).head(count);
      }
      Matrix symmetric = upper + upper.transpose();
      symmetric.diagonal() = symmetric.cwiseAbs().colwise().sum().array() + 1;  // Dominant, so well conditioned.
      const auto factor = admb::CholeskyFactor::of(symmetric);
      REQUIRE(factor);
      const admb::Vector b = admb::random_direction(n, 999);
      CHECK((symmetric * factor->solve(b)).isApprox(b, 1e-13));
      CHECK((symmetric * factor->inverse()).isIdentity(1e-13));
      CHECK(admb::eigenvalues_of(symmetric).isApprox(symmetric.selfadjointView<Eigen::Lower>().eigenvalues(), 1e-13));
    }
  }
  admb::simd::widest_lanes = widest;
}

TEST_CASE("the inverse of an ill-conditioned matrix loses no more digits than its condition implies") {
  // The second differences of a walk from 0 have the inverse min(i, j), and so their square has its square.
  const int n = 300;
  const Matrix steps = Matrix::NullaryExpr(n, n, [](Eigen::Index i, Eigen::Index j) {
    return i == j ? (i == n - 1 ? 1.0 : 2.0) : std::abs(i - j) == 1 ? -1.0 : 0.0;
  });
  const Matrix walk = Matrix::NullaryExpr(
      n, n, [](Eigen::Index i, Eigen::Index j) { return 1.0 + static_cast<double>(std::min(i, j)); });
  const Matrix inverse = admb::CholeskyFactor::of(steps * steps)->inverse();
  // The condition number is 2e10, which allows a relative error of 4e-6.
  CHECK((inverse.array() / (walk * walk).array() - 1).abs().maxCoeff() < 4e-6);
}

TEST_CASE("a matrix that is diagonal already keeps its eigenvalues") {
  CHECK(admb::eigenvalues_of(admb::Vector{{4.0, 0.0, -2.0}}.asDiagonal()) == admb::Vector{{-2.0, 0.0, 4.0}});
  CHECK(admb::eigenvalues_of(Matrix::Zero(2, 2)).isZero(0));
}
