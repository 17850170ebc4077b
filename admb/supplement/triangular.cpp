#include "admb/supplement/triangular.hpp"

#include "admb/base/replaceable.hpp"
#include "admb/math/linear_algebra.hpp"
#include "admb/supplement/cholesky_by_rows.hpp"

namespace {

/// The factor in the shape of m, whose columns may be numbered differently from its rows.
template <class Matrix, class Accept>
Matrix dense_factor(const Matrix& m, const Accept& accept, int& failed) {
  admb::require_square("choleski_decomp", m);
  Matrix square(m.rowmin(), m.rowmax(), m.rowmin(), m.rowmax());
  fill(square, VEC(m));
  Matrix lower(m.rowmin(), m.rowmax(), m.rowmin(), m.rowmax());
  failed = admb::cholesky_by_rows(square, lower, m.rowsize(), accept) ? 0 : 1;
  lower.colshift(m.colmin());
  return lower;
}

}  // namespace

lower_triangular_dmatrix::lower_triangular_dmatrix(int first, int last) : dmatrix(first, last) {
  for (int i = first; i <= last; ++i) (*this)(i).allocate(first, i);
}

ADMB_REPLACEABLE dmatrix choleski_decomp_error(const dmatrix& m, int& failed) {
  return dense_factor(m, admb::if_positive, failed);
}

ADMB_REPLACEABLE dmatrix choleski_decomp_positive(const dmatrix& m, const int& failed) {
  return choleski_decomp_error(m, const_cast<int&>(failed));
}

ADMB_REPLACEABLE lower_triangular_dmatrix lower_triangular_choleski_decomp_positive(const dmatrix& m,
                                                                                    const int& failed) {
  const dmatrix square = choleski_decomp_positive(m, failed);
  lower_triangular_dmatrix lower(m.rowmin(), m.rowmax());
  for (int i = m.rowmin(); i <= m.rowmax(); ++i) std::copy_n(square(i).begin(), lower(i).size(), lower(i).begin());
  return lower;
}

// NOLINTBEGIN(performance-unnecessary-value-param): ADMB's signatures.
ADMB_REPLACEABLE dvector choleski_solve_error(dmatrix m, dvector& b, int& failed) {
  const dmatrix lower = choleski_decomp_error(m, failed);
  return failed != 0 ? b : lower_triangular_solve_trans(lower, lower_triangular_solve(lower, b));
}

ADMB_REPLACEABLE dvector choleski_solve_neghess_error(dmatrix m, dvector& b, int& failed) {
  return choleski_solve_error(-m, b, failed);
}
// NOLINTEND(performance-unnecessary-value-param)

ADMB_REPLACEABLE dmatrix choleski_decomp_neghess_error(const dmatrix& m, int& failed) {
  return choleski_decomp_error(-m, failed);
}

ADMB_REPLACEABLE dvariable ln_det_choleski_error(const dvar_matrix& m, int& failed) {
  dvar_matrix lower = dense_factor(m, admb::if_positive, failed);
  lower.colshift(lower.rowmin());
  return failed != 0 ? dvariable(0) : 2.0 * sum(log(diagonal(lower)));
}

ADMB_REPLACEABLE dmatrix choleski_decomp_positive(const dmatrix& m, double floor) {
  int failed = 0;
  return dense_factor(
      m, [&](double pivot) { return std::max(pivot, floor); }, failed);
}

ADMB_REPLACEABLE dvar_matrix choleski_decomp_positive(const dvar_matrix& m, double floor, dvariable& penalty) {
  int failed = 0;
  penalty = 0;
  return dense_factor(
      m, [&](const dvariable& pivot) { return posfun(pivot, floor, penalty); }, failed);
}

ADMB_REPLACEABLE dvar_matrix positive_definite_matrix(const dvar_matrix& m, double floor, dvariable& penalty) {
  const dvar_matrix lower = choleski_decomp_positive(m, floor, penalty);
  return lower * trans(lower);
}

ADMB_REPLACEABLE dvector solve(const lower_triangular_dmatrix& lower, const dvector& b) {
  return admb::forward_substitute<dvector>(lower, lower.rowsize(), b);
}

ADMB_REPLACEABLE dvector solve_trans(const lower_triangular_dmatrix& lower, const dvector& b) {
  return lower_triangular_solve_trans(lower, b);
}

ADMB_REPLACEABLE dvector lower_triangular_solve_trans(const dmatrix& lower, const dvector& b) {
  return admb::back_substitute<dvector>(lower, lower.rowsize(), b);
}

ADMB_REPLACEABLE dvar_vector lower_triangular_solve_trans(const dvar_matrix& lower, const dvar_vector& b) {
  return admb::back_substitute<dvar_vector>(lower, lower.rowsize(), b);
}

ADMB_REPLACEABLE dvariable lower_triangular_ln_det(const dvar_matrix& lower, int& sign) {
  sign = 1;
  for (int i = lower.rowmin(); i <= lower.rowmax(); ++i) sign *= lower(i, i) > 0 ? 1 : -1;
  return sum(log(fabs(diagonal(lower))));
}

ADMB_REPLACEABLE double lower_triangular_ln_det(const dmatrix& lower, int& sign) {
  return value(lower_triangular_ln_det(dvar_matrix(lower), sign));
}

ADMB_REPLACEABLE dmatrix fillout(const lower_triangular_dmatrix& lower) {
  dmatrix square(lower.rowmin(), lower.rowmax(), lower.rowmin(), lower.rowmax());
  for (int i = lower.rowmin(); i <= lower.rowmax(); ++i) square(i).sub(lower.rowmin(), i) = lower(i);
  return square;
}

ADMB_REPLACEABLE dmatrix fillout_trans(const lower_triangular_dmatrix& lower) { return trans(fillout(lower)); }

ADMB_REPLACEABLE dmatrix symmetrize(const lower_triangular_dmatrix& lower) {
  dmatrix square = fillout(lower) + fillout_trans(lower);
  for (int i = lower.rowmin(); i <= lower.rowmax(); ++i) square(i, i) = lower(i, i);
  return square;
}
