#include <Eigen/Cholesky>

#include "tests/sparse/patterns.hpp"
#include "tests/support/helpers.hpp"

using namespace admb;

namespace {

/// A = S + B V' + V B' + V W V', with every entry of B, W and V in the pattern.
struct WithDenseRows {
  SparseProblem sparse;
  Matrix b, w, v;

  [[nodiscard]] Index size() const { return static_cast<Index>(v.rows()); }
  [[nodiscard]] Index count() const { return static_cast<Index>(v.cols()); }
  [[nodiscard]] Matrix whole() const {
    const Matrix half = (b + v.lazyProduct(w) / 2).eval().lazyProduct(v.transpose());
    return sparse.dense + half + half.transpose();
  }
  [[nodiscard]] std::vector<Position> pattern() const {
    std::vector<Position> all = sparse.pattern;
    for (Index k = 0; k < count(); ++k) {
      for (Index column = 0; column <= size() + k; ++column) all.push_back({size() + k, column});
      for (Index column = 0; column < size(); ++column) all.push_back({size() + count() + k, column});
    }
    return all;
  }
  /// Of these, which may stand for S, B, W and V or for derivatives in them.
  [[nodiscard]] Vector entries_of(const Matrix& of_s, const Matrix& of_b, const Matrix& of_w,
                                  const Matrix& of_v) const {
    Matrix all = Matrix::Zero(size() + 2 * count(), size() + count());
    all.topLeftCorner(size(), size()) = of_s;
    all.block(size(), 0, count(), size()) = of_b.transpose();
    all.block(size(), size(), count(), count()) = of_w;
    all.bottomLeftCorner(count(), size()) = of_v.transpose();
    SparseProblem places = sparse;
    places.pattern = pattern();
    return places.entries_of(all);
  }
  [[nodiscard]] Vector entries() const { return entries_of(sparse.dense, b, w, v); }
};

Matrix waves(Index rows, Index columns, double speed) {
  Matrix result(rows, columns);
  for (Eigen::Index i = 0; i < result.size(); ++i) result(i) = std::sin(speed * static_cast<double>(i * i + 1));
  return result;
}

Matrix counted_twice_off_diagonal(Matrix square) {
  square.diagonal() /= 2;
  return 2 * square;
}

void check_against_whole(const WithDenseRows& problem, double tolerance) {
  const Index size = problem.size();
  const Matrix whole = problem.whole();
  const Eigen::LLT<Matrix> reference(whole);
  REQUIRE(reference.info() == Eigen::Success);
  const Matrix inverse = reference.solve(Matrix::Identity(size, size));
  SparseCholesky factor(size, problem.pattern(), problem.count());
  REQUIRE(factor.factorise(problem.entries(), {}).empty());
  CHECK(factor.log_determinant() == near(2 * reference.matrixLLT().diagonal().array().log().sum(), tolerance, 1));

  const Vector x = waves(size, 1, 0.3);
  CHECK(factor.solve(x).isApprox(inverse.lazyProduct(x), tolerance));
  CHECK(factor.whiten(factor.colour(x)).isApprox(x, tolerance));
  CHECK(factor.whiten(x).squaredNorm() == near(x.dot(whole.lazyProduct(x)), tolerance));
  CHECK(factor.colour_transposed(x).dot(x.reverse()) == near(x.dot(factor.colour(x.reverse())), tolerance, 1));
  CHECK(factor.inverse_entries().isApprox(problem.sparse.entries_of(inverse), tolerance));
  factor.invert();
  CHECK(factor.inverse_at(3, 3).value_or(NAN) == near(inverse(3, 3), tolerance));

  factor.seed_log_pivots(Vector::Constant(size, 2));
  const Matrix solved_v = inverse.lazyProduct(problem.v);
  const Vector expected = problem.entries_of(counted_twice_off_diagonal(inverse), 2 * solved_v,
                                             counted_twice_off_diagonal(problem.v.transpose().lazyProduct(solved_v)),
                                             2 * (inverse.lazyProduct(problem.b) + solved_v.lazyProduct(problem.w)));
  CHECK(factor.entry_slopes().isApprox(expected, tolerance));
}

/// Random walks of one length, which leave S singular, each with a penalty on its sum.
WithDenseRows centred_walks(Index count, Index length, double weight) {
  const Index size = count * length;
  WithDenseRows problem{SparseProblem(size, [&](Index i, Index j) { return i == j + 1 && i % length > 0; }),
                        Matrix::Zero(size, count), weight * Matrix::Identity(count, count), Matrix::Zero(size, count)};
  Matrix& s = problem.sparse.dense;
  s = -s.cwiseAbs().cwiseSign();
  s.diagonal().setZero();
  s.diagonal() = -s.rowwise().sum().eval();
  for (Index i = 0; i < size; ++i) problem.v(i, i / length) = 1;
  return problem;
}

}  // namespace

TEST_CASE("dense rows give the factor of the whole matrix") {
  for (const Index band : {0, 2, 30}) {
    for (const Index count : {1, 3}) {
      CAPTURE(band);
      CAPTURE(count);
      WithDenseRows problem{SparseProblem(90, [&](Index i, Index j) { return i - j <= band; }),
                            waves(90, count, 0.7) / 100, Matrix::Identity(count, count).array() + 0.5,
                            waves(90, count, 1.1)};
      check_against_whole(problem, 1e-11);
      problem.b = problem.v / -10;  // As for deviations from a mean. The update's rank is then half of what it may be.
      check_against_whole(problem, 1e-11);
    }
  }
}

TEST_CASE("the sparse part may be singular, nearly so or indefinite, if the whole is positive definite") {
  // The reference itself has a condition number of up to 1e8.
  for (const double weight : {0.01, 1.0, 1e4}) {
    for (const double added : {0.0, 1e-13, 1e-9, 1e-6, -1e-4}) {
      CAPTURE(weight);
      CAPTURE(added);
      WithDenseRows problem = centred_walks(2, 40, weight);
      problem.sparse.dense.diagonal().array() += added;
      check_against_whole(problem, 1e-7);
    }
  }
}

TEST_CASE("a matrix that its dense rows leave singular, or make indefinite, is refused with a row that is at fault") {
  const auto first_failure = [](const WithDenseRows& problem) {
    SparseCholesky factor(problem.size(), problem.pattern(), problem.count());
    const std::vector<Index> failures = factor.factorise(problem.entries(), {});
    CHECK(factor.solve(Vector::Ones(problem.size())).allFinite());
    return failures.empty() ? no_index : failures[0];
  };
  for (const double weight : {0.0, -1.0, double{NAN}}) {
    WithDenseRows problem = centred_walks(2, 40, 1);
    problem.w(1, 1) = weight;
    CHECK(first_failure(problem) / 40 <= 1);
    if (!std::isnan(weight)) CHECK(first_failure(problem) / 40 == 1);
  }
  WithDenseRows with_unused{SparseProblem(50, [](Index, Index) { return false; }), Matrix::Zero(50, 1),
                            Matrix::Ones(1, 1), Matrix::Ones(50, 1)};
  with_unused.sparse.dense(7, 7) = with_unused.v(7) = 0;
  CHECK(first_failure(with_unused) == 7);
}
