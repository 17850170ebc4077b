#pragma once

#include "admb/math/matrices.hpp"

/// Dense linear algebra. A matrix that is singular, or not positive definite where it must be, gives NaN and a message.
namespace admb {

/// a^-1 b, for a vector or a matrix b.
void solve_into(const Value& a, const Value& b, Storage& result);
/// log |det(a)|, and the determinant's sign.
[[nodiscard]] dvariable log_determinant(const Value& a, int& sign);
[[nodiscard]] dvar_matrix cholesky(const Value& a);
[[nodiscard]] dvariable log_determinant_by_cholesky(const Value& a);
[[nodiscard]] dvar_vector symmetric_eigenvalues(const dvar_matrix& a);
[[nodiscard]] dvar_matrix symmetric_eigenvectors(const dvar_matrix& a);
[[nodiscard]] dvar_matrix exponential(const dvar_matrix& a);
[[nodiscard]] dvariable determinant(const dvar_matrix& a);

}  // namespace admb

template <class T, class U, int R, admb::If<R <= 2> = 0>
admb::ArrayOf<admb::Promoted<T, U>, R> solve(const admb::Array<T, 2>& a, const admb::Array<U, R>& b) {
  admb::ArrayOf<admb::Cell, R> result;
  admb::solve_into(a, b, result);
  return admb::narrow<admb::Promoted<T, U>>(result);
}

/// Also sets log |det(a)| and the determinant's sign.
dvar_vector solve(const dvar_matrix& a, const dvar_vector& b, const prevariable& log_det, const prevariable& sign);

template <class T>
admb::ArrayOf<T, 2> inv(const admb::Array<T, 2>& a) {
  return solve(a, identity_matrix(a.rowmin(), a.rowmax()));
}

template <class T>
admb::ArrayOf<T, 0> ln_det(const admb::Array<T, 2>& a, int& sign) {
  return admb::narrow<T>(admb::log_determinant(a, sign));
}
template <class T>
admb::ArrayOf<T, 0> ln_det(const admb::Array<T, 2>& a) {
  int sign = 0;
  return ln_det(a, sign);
}

#define ADMB_OF_MATRIX(name, rank, result)                  \
  template <class T>                                        \
  admb::ArrayOf<T, rank> name(const admb::Array<T, 2>& a) { \
    return admb::narrow<T>(result);                         \
  }
ADMB_OF_MATRIX(det, 0, admb::determinant(a.self()))
/// The lower triangular L with L L' = a. It reads only the lower triangle of a.
ADMB_OF_MATRIX(choleski_decomp, 2, admb::cholesky(a))
ADMB_OF_MATRIX(ln_det_choleski, 0, admb::log_determinant_by_cholesky(a))
/// Of the symmetric part of a, in rising order and numbered from 1. The eigenvectors are the columns.
ADMB_OF_MATRIX(eigenvalues, 1, admb::symmetric_eigenvalues(a.self()))
ADMB_OF_MATRIX(eigenvectors, 2, admb::symmetric_eigenvectors(a.self()))
ADMB_OF_MATRIX(expm, 2, admb::exponential(a.self()))
ADMB_OF_MATRIX(lower_triangular_ln_det, 0, sum(log(diagonal(a))))
#undef ADMB_OF_MATRIX

template <class T, class U>
admb::ArrayOf<admb::Promoted<T, U>, 1> lower_triangular_solve(const admb::Array<T, 2>& lower,
                                                              const admb::Array<U, 1>& b) {
  admb::ArrayOf<admb::Promoted<T, U>, 1> x(b.indexmin(), b.indexmax());
  const int first = b.indexmin();
  for (int i = first; i <= b.indexmax(); ++i)
    x(i) = (b(i) - lower(i).sub(first, i - 1) * x.sub(first, i - 1)) / lower(i, i);
  return x;
}

/// a = u diag(w) v'
class sing_val_decomp {
 public:
  sing_val_decomp() = default;
  explicit sing_val_decomp(const dmatrix& a);
  sing_val_decomp(const dmatrix& u, const dvector& w, const dmatrix& v) : u_(u), v_(v), w_(w) {}
  [[nodiscard]] dmatrix get_u() const { return u_; }
  [[nodiscard]] dvector get_w() const { return w_; }
  [[nodiscard]] dmatrix get_v() const { return v_; }

 private:
  dmatrix u_, v_;
  dvector w_;
};
inline sing_val_decomp singval_decomp(const dmatrix& a) { return sing_val_decomp(a); }
