// Banded, triangular and sparse matrices against the dense functions, which are Eigen's.
#include "fvar.hpp"
#include "tests/support/derivatives.hpp"
#include "tests/support/helpers.hpp"

namespace {

/// Positive definite, with rows 0..4 and two diagonals beside the main one, from 12 elements.
banded_symmetric_dvar_matrix band_from(const dvar_vector& x) {
  const banded_symmetric_dvar_matrix m(0, 4, 3);
  int next = 1;
  for (int i = 0; i <= 4; ++i) {
    for (int j = max(0, i - 2); j <= i; ++j) m(i, j) = x(next++) + (i == j ? 4.0 : 0.0);
  }
  return m;
}

dvector rising(int first, int last) {
  dvector v(first, last);
  v.fill_seqadd(0.2, 0.05);
  return v;
}

/// An arrow, whose factor is full unless it is reordered.
template <class Triplets, class Vector>
Triplets arrow_from(const Vector& x) {
  Triplets m(1, 9, 5, 5);
  for (int k = 1; k <= 9; ++k) {
    m(1, k) = k <= 5 ? k : 1;
    m(2, k) = k <= 5 ? k : k - 4;
    m(k) = x(k) + (k <= 5 ? 4.0 : 0.0);
  }
  return m;
}

}  // namespace

TEST_CASE("a banded matrix has the factor, solves and determinant of its full form") {
  const banded_symmetric_dmatrix m = value(band_from(rising(1, 12)));
  const dmatrix full = m;
  const dvector b = rising(0, 4);
  CHECK(full(1, 3) == m(3, 1));
  CHECK(full(0, 3) == 0);
  const dmatrix lower = choleski_decomp(m);
  CHECK(norm(lower - choleski_decomp(full)) < 1e-14);
  CHECK(norm(solve(m, b) - solve(full, b)) < 1e-14);
  CHECK(norm(solve(m, full) - identity_matrix(0, 4)) < 1e-14);
  CHECK(norm2(m) == near(norm2(full)));
  CHECK(norm(eigenvalues(m) - eigenvalues(full)) == 0);
  int failed = 1;
  CHECK(ln_det_choleski(m, failed) == near(ln_det(full)));
  CHECK(failed == 0);
  m(2, 2) = -1;
  ln_det_choleski(m, failed);
  CHECK(failed == 1);
}

TEST_CASE("banded and sparse factors have exact derivatives") {
  check_derivatives("banded", 12, [](const dvar_vector& x) {
    dvariable penalty;
    const banded_lower_triangular_dvar_matrix lower = choleski_decomp_positive(band_from(x), 4.3, penalty);
    return digest(solve_trans(lower, solve(lower, dvar_vector(rising(0, 4))))) + penalty;
  });
  check_derivatives("sparse", 9, [](const dvar_vector& x) { return ln_det(arrow_from<dvar_compressed_triplet>(x)); });
}

TEST_CASE("a sparse matrix has the solves and determinant of its full form") {
  const auto m = arrow_from<dcompressed_triplet>(rising(1, 9));
  dmatrix full = make_dmatrix(m) + trans(make_dmatrix(m));
  for (int i = 1; i <= 5; ++i) full(i, i) /= 2;
  CHECK(ln_det(m) == near(ln_det(full)));
  CHECK(value(ln_det(arrow_from<dvar_compressed_triplet>(rising(1, 9)))) == near(ln_det(full)));
  CHECK(norm(solve(m, rising(1, 5), hs_symbolic(m, 1)) - solve(full, rising(1, 5))) < 1e-14);
  m(3) = -1;
  const Warnings warnings;
  CHECK(std::isnan(ln_det(m)));
  CHECK_CONTAINS(warnings.text(), "not positive definite");
  m(2, 3) = 6;
  CHECK_REFUSED(ln_det(m), "element 3 of a sparse matrix is placed at (3,6)");
}

TEST_CASE("ludcmp's factors multiply back to the reordered rows") {
  const dmatrix a("{0,2,1}{1,1,3}{4,-1,2}");
  const dmatrix packed = 1.0 * a;
  const ivector order(1, 3);
  double sign = 0;
  ludcmp_index(packed, order, sign);
  const dmatrix lower = identity_matrix(1, 3);
  const dmatrix upper(1, 3, 1, 3);
  for (int i = 1; i <= 3; ++i) {
    lower(i)(1, i - 1) = packed(i)(1, i - 1);
    upper(i)(i, 3) = packed(i)(i, 3);
  }
  for (int i = 1; i <= 3; ++i) CHECK(norm(lower(i) * upper - a(order(i))) < 1e-14);
  CHECK(sign * upper(1, 1) * upper(2, 2) * upper(3, 3) == near(15));
}

TEST_CASE("the other orthogonal polynomials are orthonormal, and level where they should be") {
  const dmatrix basis = orthpoly_constant_begin_end(12, 3, 3, 1, 2);
  CHECK(norm(trans(basis) * basis - identity_matrix(0, 3)) < 1e-10);
  CHECK(norm(basis(1) - basis(3)) + norm(basis(11) - basis(12)) == 0);
  const d4_array surfaces = orthpoly2(1, 2, 4, 5);
  CHECK(dot(surfaces(1, 2), surfaces(1, 2)) == near(1));
  CHECK(dot(surfaces(1, 2), surfaces(0, 1)) == near(0, 1e-13, 1));
}
