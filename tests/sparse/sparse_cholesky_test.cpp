#include "admb/sparse/sparse_cholesky.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "admb/simd/threads.hpp"
#include "admb/simd/wide_lanes.hpp"
#include "tests/sparse/patterns.hpp"
#include "tests/support/helpers.hpp"

using namespace admb;

namespace {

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
  CHECK((factor.solve_each(Matrix::Identity(size, size)) - inverse).norm() < 1e-12);
  CHECK(factor.log_determinant() == near(2 * half_log_determinant, 1e-12, 1));
  CHECK((factor.colour_transposed(b) - coloured.transpose() * b).norm() < 1e-12);
  CHECK((factor.whiten(coloured * b) - b).norm() < 1e-12);
  CHECK((factor.inverse_entries() - problem.entries_of(inverse)).norm() < 1e-12);

  factor.seed_log_pivots(Vector::Ones(size));
  const Vector slopes = factor.entry_slopes();
  const Vector expected = Vector::NullaryExpr(slopes.size(), [&](Eigen::Index k) {
    const auto [row, column] = problem.pattern[k];
    return (row == column ? 0.5 : 1) * inverse(row, column);
  });
  CHECK((slopes - expected).norm() < 1e-12);

  // The derivative of b' colour(z) along one direction, by central differences, whose error is about 1e-10.
  const Vector direction = Vector::LinSpaced(slopes.size(), 1, 1000).array().sin();
  const auto moved = [&](double distance) {
    SparseCholesky other = factor;
    other.factorise(problem.entries() + distance * direction, {});
    return b.dot(other.colour(b.reverse()));
  };
  factor.seed_log_pivots(Vector::Zero(size));
  factor.seed_coloured(factor.colour(b.reverse()), b);
  CHECK(factor.entry_slopes().dot(direction) == near((moved(1e-5) - moved(-1e-5)) / 2e-5, 1e-7, 1));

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
  // Pairs of short columns that are scattered over a dense block, and a few that stand alone.
  check_against_dense(
      260, [](Index i, Index j) { return i < 100 || (i < 250 && (j < 100 ? i * (j + 3) % 37 == 1 : i / 2 == j / 2)); });
  for (Index size = 5; size < 100; size += 9) {
    CAPTURE(size);
    check_against_dense(size, [random = std::mt19937(size)](Index, Index) mutable { return random() % 12 == 0; });
  }
}

TEST_CASE("seeded patterns of wide bands, clusters and scattered links agree with a dense factorisation") {
  const int widest = simd::widest_lanes;
  for (unsigned seed = 1; seed <= 24; ++seed) {
    CAPTURE(seed);
    simd::widest_lanes = std::min(widest, 2 << (seed - 1) / 8);
    std::mt19937 random(seed);
    const Index size = 60 + random() % 140;
    const Index band = seed % 2 * (random() % 30);
    const Index cluster = 1 + random() % 40;
    const Index rarity = 20 + random() % 2000;
    const Index shuffle = seed % 3 == 0 ? 211 : 1;  // A prime above any size.
    check_against_dense(size, [&](Index i, Index j) {
      const Index a = i * shuffle % size;
      const Index b = j * shuffle % size;
      return std::max(a, b) - std::min(a, b) <= band || a / cluster == b / cluster || random() % rarity == 0;
    });
  }
  simd::widest_lanes = widest;
}

TEST_CASE("a dissected lattice is factorised and inverted with the same bits on any number of threads") {
  constexpr Index side = 100;
  constexpr Index size = side * side;
  const std::vector<Position> pattern = lattice_pattern(side);
  Vector entries = Vector::LinSpaced(std::ssize(pattern), 1, 1e5).array().sin();
  for (double* entry = entries.data(); const auto [row, column] : pattern) *entry++ += row == column ? 14 : 0;
  const Vector b = Vector::Unit(size, 1000);
  const auto results_with = [&](int threads) {
    set_thread_count(threads);
    SparseCholesky factor(size, pattern);
    REQUIRE(factor.factorise(entries, {}).empty());
    std::array results{factor.pivots(), factor.solve(b), factor.inverse_entries()};
    set_thread_count(0);
    return results;
  };
  const auto results = results_with(1);
  CHECK((results_with(2) == results));
  CHECK((results_with(5) == results));

  const auto& [pivots, column_of_inverse, inverse] = results;
  Vector product = Vector::Zero(size);
  Vector diagonal_of_identity = Vector::Zero(size);
  for (Eigen::Index k = 0; const auto [row, column] : pattern) {
    product[row] += entries[k] * column_of_inverse[column];
    diagonal_of_identity[row] += entries[k] * inverse[k];
    if (row != column) {
      product[column] += entries[k] * column_of_inverse[row];
      diagonal_of_identity[column] += entries[k] * inverse[k];
    }
    ++k;
  }
  CHECK((product - b).norm() < 1e-14);
  CHECK((diagonal_of_identity.array() - 1).abs().maxCoeff() < 1e-14);
}

TEST_CASE("a wider pattern has the inverse at more pairs, unless it fills in too much") {
  const SparseProblem problem(80, [](Index i, Index j) { return i - j == 1; });
  SparseCholesky factor(80, problem.pattern);
  REQUIRE(factor.factorise(problem.entries(), {}).empty());
  factor.invert();
  CHECK(!factor.inverse_at(5, 0));
  std::vector<Position> more(160);
  for (Index row = 0; row < 160; ++row) more[row] = {row % 80, row % 80 / 3};
  CHECK(!factor.widened(more, 100));
  SparseCholesky wider = factor.widened(more, 10'000).value_or(factor);
  wider.invert();
  const Matrix inverse = problem.dense.llt().solve(Matrix::Identity(80, 80));
  for (const auto [row, column] : more)
    CHECK(wider.inverse_at(row, column).value_or(NAN) == near(inverse(row, column), 1e-12));
}

TEST_CASE("a pivot that is not positive is named, and spoils only its own block") {
  for (const Index block : {3, 60}) {
    for (const double fault : {-1.0, double{NAN}, HUGE_VAL}) {
      CAPTURE(block);
      CAPTURE(fault);
      const Index size = 3 * block;
      const Index faulty = block + 1;
      SparseProblem problem(size, [&](Index i, Index j) { return i / block == j / block; });
      const Matrix first = problem.dense.topLeftCorner(block, block);
      problem.dense(faulty, faulty) = fault;
      SparseCholesky factor(size, problem.pattern);
      CHECK(factor.factorise(problem.entries(), {}) == std::vector{faulty});
      CHECK(!factor.is_positive());
      CHECK((first * factor.solve(Vector::Ones(size)).head(block) - Vector::Ones(block)).norm() < 1e-13);
      CHECK(factor.factorise(problem.entries(), 100 * Vector::Unit(size, faulty)).empty() == (fault == -1));
    }
  }
}
