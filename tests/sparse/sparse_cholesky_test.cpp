#include "admb/sparse/sparse_cholesky.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "admb/simd/threads.hpp"
#include "tests/support/helpers.hpp"

using namespace admb;

namespace {

using Linked = std::function<bool(Index row, Index column)>;

/// Diagonally dominant, so that rounding stays near 1e-14.
struct SparseProblem {
  SparseProblem(Index size, const Linked& is_linked) : dense(Matrix::Zero(size, size)) {
    std::mt19937 random(size);
    for (Index i = 0; i < size; ++i) pattern.push_back({i, i});
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j < i; ++j) {
        if (!is_linked(i, j)) continue;
        pattern.push_back({i, j});
        dense(i, j) = dense(j, i) = std::uniform_real_distribution(-1.0, 1.0)(random);
      }
    }
    dense.diagonal() = dense.cwiseAbs().rowwise().sum().array() + 0.5;
  }

  [[nodiscard]] Vector entries() const {
    return Vector::NullaryExpr(std::ssize(pattern),
                               [&](Eigen::Index k) { return dense(pattern[k].row, pattern[k].column); });
  }

  std::vector<Position> pattern;
  Matrix dense;
};

/// Returns the size of the factor.
std::size_t check_against_dense(Index size, const Linked& is_linked) {
  const SparseProblem problem(size, is_linked);
  const Eigen::LLT<Matrix> reference(problem.dense);
  const Matrix inverse = reference.solve(Matrix::Identity(size, size));
  SparseCholesky factor(size, problem.pattern);
  REQUIRE(factor.factorise(problem.entries(), {}).empty());

  double half_log_determinant = 0;
  Matrix coloured(size, size);
  for (Index i = 0; i < size; ++i) {
    half_log_determinant += std::log(factor.pivot(i));
    coloured.col(i) = factor.colour(Vector::Unit(size, i));
  }
  CHECK(half_log_determinant == near(reference.matrixLLT().diagonal().array().log().sum(), 1e-12, 1));
  CHECK((coloured * coloured.transpose() - inverse).norm() < 1e-12);
  const Vector b = Vector::LinSpaced(size, -1, 2);
  CHECK((factor.solve(b) - inverse * b).norm() < 1e-12);
  CHECK(factor.log_determinant() == near(2 * half_log_determinant, 1e-12, 1));
  CHECK((factor.colour_transposed(b) - coloured.transpose() * b).norm() < 1e-12);
  CHECK((factor.whiten(coloured * b) - b).norm() < 1e-12);
  const Vector of_inverse = Vector::NullaryExpr(std::ssize(problem.pattern), [&](Eigen::Index k) {
    return inverse(problem.pattern[k].row, problem.pattern[k].column);
  });
  CHECK((factor.inverse_entries() - of_inverse).norm() < 1e-12);

  factor.seed_log_pivots(Vector::Ones(size));
  const Vector slopes = factor.entry_slopes();
  const Vector expected = Vector::NullaryExpr(slopes.size(), [&](Eigen::Index k) {
    const auto [row, column] = problem.pattern[k];
    return (row == column ? 0.5 : 1) * inverse(row, column);
  });
  CHECK((slopes - expected).norm() < 1e-12);

  factor.invert();
  std::vector<Index> all(size);
  std::iota(all.begin(), all.end(), 0);
  CHECK(factor.inverse_form(all, {b.data(), size}) == near(b.dot(inverse * b), 1e-12));
  CHECK(factor.inverse_form(std::span(all).last(1), std::array{2.0}) == near(4 * inverse(size - 1, size - 1), 1e-12));
  return factor.fill();
}

}  // namespace

TEST_CASE("blocks, bands and an arrow are factorised with no fill") {
  CHECK(check_against_dense(1, [](Index, Index) { return false; }) == 1);
  CHECK(check_against_dense(60, [](Index i, Index j) { return i / 3 == j / 3; }) == 120);
  CHECK(check_against_dense(60, [](Index i, Index j) { return i - j <= 2; }) == 177);
  CHECK(check_against_dense(60, [](Index, Index j) { return j == 0; }) == 119);
}

TEST_CASE("crossed, dense and random patterns agree with a dense factorisation") {
  check_against_dense(90, [](Index i, Index j) { return j < 20 && i >= 20 && (i + j) % 3 != 0; });
  check_against_dense(150, [](Index, Index) { return true; });
  for (Index size = 5; size < 100; size += 9) {
    CAPTURE(size);
    check_against_dense(size, [random = std::mt19937(size)](Index, Index) mutable { return random() % 12 == 0; });
  }
}

TEST_CASE("a large dense factor is shared among threads") {
  set_thread_count(3);
  const SparseProblem problem(330, [](Index, Index) { return true; });
  SparseCholesky factor(330, problem.pattern);
  REQUIRE(factor.factorise(problem.entries(), {}).empty());
  factor.invert();
  set_thread_count(0);
  const Vector column = factor.solve(Vector::Unit(330, 0));
  CHECK((problem.dense * column - Vector::Unit(330, 0)).norm() < 1e-13);
  CHECK(factor.inverse_form(std::array<Index, 1>{0}, std::array{1.0}) == near(column[0], 1e-12));
}

TEST_CASE("a pivot that is not positive is named, and spoils only its own block") {
  SparseProblem problem(9, [](Index i, Index j) { return i / 3 == j / 3; });
  const Matrix first = problem.dense.topLeftCorner(3, 3);
  problem.dense(4, 4) = -1;
  SparseCholesky factor(9, problem.pattern);
  const std::vector<Index> failures = factor.factorise(problem.entries(), {});
  REQUIRE(!failures.empty());
  CHECK(failures[0] == 4);
  CHECK((first * factor.solve(Vector::Ones(9)).head(3) - Vector::Ones(3)).norm() < 1e-13);
  CHECK(factor.factorise(problem.entries(), 10 * Vector::Unit(9, 4)).empty());
}
