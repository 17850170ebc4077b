#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

#include "admb/math/eigen_bridge.hpp"
#include "admb/math/linear_algebra.hpp"

namespace admb {
namespace {

/// The eigenvectors of the symmetric matrix s. They are found from its values, and then refined on the tape by steps of
/// Newton's method (Ogita and Aishima 2018). These change no value, but k steps make the derivatives exact to order
/// 2^k - 1. Between equal eigenvalues the vectors have no derivative, and are only kept orthogonal.
dvar_matrix refined_eigenvectors(const dvar_matrix& s, int steps) {
  const int first = s.rowmin();
  const int last = s.rowmax();
  const Eigen::SelfAdjointEigenSolver<RowMatrix> solver(to_eigen(value(s)));
  const Eigen::VectorXd& values = solver.eigenvalues();
  const double least_gap = 1e-9 * values.cwiseAbs().maxCoeff();
  dvar_matrix vectors = from_eigen(solver.eigenvectors(), first, first);
  for (int step = 0; step < steps; ++step) {
    const dvar_matrix defect = identity_matrix(first, last) - trans(vectors) * vectors;
    const dvar_matrix rotated = trans(vectors) * (s * vectors);
    const dvar_vector estimates = elem_div(diagonal(rotated), 1.0 - diagonal(defect));
    dvar_matrix correction = 0.5 * defect;
    for (int i = first; i <= last; ++i) {
      for (int j = first; j <= last; ++j) {
        if (std::fabs(values[j - first] - values[i - first]) <= least_gap) continue;
        correction(i, j) = (rotated(i, j) + estimates(j) * defect(i, j)) / (estimates(j) - estimates(i));
      }
    }
    vectors += vectors * correction;
  }
  return vectors;
}

}  // namespace

dvar_matrix symmetric_eigenvectors(const dvar_matrix& a) {
  require_square("eigenvectors", a);
  return refined_eigenvectors(symmetrize(a), 2);
}

dvar_vector symmetric_eigenvalues(const dvar_matrix& a) {
  require_square("eigenvalues", a);
  const dvar_matrix s = symmetrize(a);
  const dvar_matrix vectors = refined_eigenvectors(s, 1);  // The Rayleigh quotient squares their error.
  return elem_div(colsum(elem_prod(vectors, s * vectors)), colsum(square(vectors)));
}

/// Halves the matrix until it is small, takes a Pade approximant, and squares back (Moler and Van Loan 2003).
dvar_matrix exponential(const dvar_matrix& a) {
  require_square("expm", a);
  constexpr int degree = 8;
  const dvariable size = max(rowsum(fabs(a)));
  int halvings = 0;
  while (std::isfinite(value(size)) && size >= std::ldexp(1.0, halvings)) ++halvings;  // A replay keeps these tests.
  const dvar_matrix small = a * std::ldexp(1.0, -halvings);
  dvar_matrix term = identity_matrix(a.rowmin(), a.rowmax());
  const dvar_matrix even = 1.0 * term;
  const dvar_matrix odd = 0.0 * term;
  for (int k = 1; k <= degree; ++k) {
    term = term * small * ((degree + 1.0 - k) / (k * (2 * degree + 1 - k)));
    (k % 2 == 0 ? even : odd) += term;
  }
  dvar_matrix result = solve(even - odd, even + odd);
  for (int i = 0; i < halvings; ++i) result = result * result;
  return result;
}

}  // namespace admb

sing_val_decomp::sing_val_decomp(const dmatrix& a) {
  admb::require_rectangle("singval_decomp", a);
  const Eigen::JacobiSVD<admb::RowMatrix> svd(admb::to_eigen(a), Eigen::ComputeThinU | Eigen::ComputeThinV);
  u_ = admb::from_eigen(svd.matrixU(), a.rowmin(), a.colmin());
  v_ = admb::from_eigen(svd.matrixV(), a.colmin(), a.colmin());
  w_ = admb::from_eigen(svd.singularValues().transpose(), 1, a.colmin())(1);
}
