#include "admb/hessian/dense.hpp"

#include <Eigen/Eigenvalues>

#include "admb/objective/directions.hpp"
#include "tests/support/helpers.hpp"

using admb::Matrix;

TEST_CASE("dense algebra agrees with Eigen at sizes that split a block, a panel and the threads") {
  for (const int n : {1, 2, 5, 47, 49, 101, 530}) {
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

TEST_CASE("a matrix that is diagonal already keeps its eigenvalues") {
  CHECK(admb::eigenvalues_of(admb::Vector{{4.0, 0.0, -2.0}}.asDiagonal()) == admb::Vector{{-2.0, 0.0, 4.0}});
  CHECK(admb::eigenvalues_of(Matrix::Zero(2, 2)).isZero(0));
}
