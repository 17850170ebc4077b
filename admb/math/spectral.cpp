#include <Eigen/Eigenvalues>
#include <Eigen/SVD>
#include <algorithm>

#include "admb/base/side_effects.hpp"
#include "admb/math/eigen_bridge.hpp"
#include "admb/math/linear_algebra.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

/// Whether two eigenvalues are equal but for rounding, in a matrix whose eigenvalues reach `largest` in size.
bool are_tied(double a, double b, double largest) {
  constexpr double own_share = 1e-9;
  constexpr double rounding_share = 1e-14;
  return std::fabs(a - b) <= own_share * std::max(std::fabs(a), std::fabs(b)) + rounding_share * largest;
}

/// The largest derivative of x in any input of the recording so far. The inputs are the slots before the first entry's.
double steepest_slope(const prevariable& x) {
  if (!tape.is_live(x.cell()) || tape.entries().empty()) return 0;
  const Entry& first = tape.entries().front();
  Index end = first.result;
  if (first.count == 0 && left_of(first).constant) end = first.left;
  if (first.count == 0 && right_of(first).constant && first.right != 0) end = first.right;
  tape.differentiate(x.cell());
  double steepest = 0;
  for (Index slot = 1; slot < end; ++slot) steepest = std::max(steepest, std::fabs(tape.adjoints()[slot]));
  return steepest;
}

/// ADMB numbers eigenvalues and eigenvectors from 1, whatever the matrix's ranges.
dvar_matrix symmetric_part_from_one(const dvar_matrix& a) { return symmetrize(MAT(VEC(a), a.rowsize(), a.colsize())); }

/// The eigenvalues and eigenvectors of a symmetric matrix of variables.
///
/// Between equal eigenvalues the vectors have no derivative, though a smooth objective may use them. If the values stay
/// equal however the parameters move, as under compound symmetry, nothing is lost by only keeping the vectors
/// orthogonal. If a move would part them, as at a start from the identity, the gradient would miss that move. Then they
/// are first moved a little apart, and all derivatives are those of that neighbouring matrix.
class SymmetricSpectrum {
 public:
  explicit SymmetricSpectrum(const dvar_matrix& a) : matrix_(symmetric_part_from_one(a)) {
    const Eigen::SelfAdjointEigenSolver<RowMatrix> solver(to_eigen(value(matrix_)));
    values_ = solver.eigenvalues();
    vectors_ = solver.eigenvectors();
    largest_ = values_.cwiseAbs().maxCoeff();
    const auto varies = [](const dvar_vector& row) {
      return std::ranges::any_of(row, [](Cell x) { return tape.is_live(x); });
    };
    if (std::ranges::none_of(matrix_, varies)) return;
    note_unrepeatable("finds the eigenvalues of a matrix that depends on a parameter");
    const dmatrix axes = as_matrix(vectors_);
    change_ = trans(axes) * (matrix_ * axes) - as_matrix(values_.asDiagonal());
    if (can_ties_part()) part_ties();
  }

  [[nodiscard]] dvar_matrix vectors() const {
    if (!change_) return as_matrix(vectors_);
    const dvar_matrix rotation = rotation_to_order(highest_order);
    // The columns are orthonormal to first order, so one step of Bjorck's iteration makes them so to the third.
    const dvar_matrix defect = identity_matrix(matrix_.rowmin(), matrix_.rowmax()) - trans(rotation) * rotation;
    return as_matrix(vectors_) * (rotation + 0.5 * (rotation * defect));
  }

  [[nodiscard]] dvar_vector values() const {
    const dvector known = from_eigen(values_.transpose(), 1, matrix_.rowmin())(1);
    if (!change_) return known;
    return known + diagonal(change_ * rotation_to_order(highest_order - 1));
  }

 private:
  static constexpr int highest_order = 3;  // The Laplace approximation needs third derivatives.

  [[nodiscard]] bool is_tie(Eigen::Index i, Eigen::Index j) const { return are_tied(values_[i], values_[j], largest_); }

  [[nodiscard]] dmatrix as_matrix(const RowMatrix& m) const {
    return from_eigen(m, matrix_.rowmin(), matrix_.rowmin());
  }

  /// Differentiates one sum, with arbitrary weights, of all that must stay 0 for the ties to hold: in the axes of the
  /// eigenvectors, the elements that join two tied values, and the differences of those values.
  [[nodiscard]] bool can_ties_part() const {
    RowMatrix weights = RowMatrix::Zero(values_.size(), values_.size());
    int terms = 0;
    for (Eigen::Index i = 0; i < values_.size(); ++i) {
      for (Eigen::Index j = i + 1; j < values_.size() && is_tie(i, j); ++j) {
        ++terms;
        weights(i, j) = std::sin(terms);
        weights(i, i) += std::cos(terms);
        weights(j, j) -= std::cos(terms);
      }
    }
    constexpr double beyond_rounding = 1e-8;
    return terms > 0 && steepest_slope(sum(elem_prod(as_matrix(weights), change_))) > beyond_rounding * largest_;
  }

  /// Spreads each run of equal values around their mean, or upwards from 0 so that none turns negative.
  void part_ties() {
    // Values change by this share. Rounding in second derivatives is 1e-16 over its square.
    constexpr double relative_gap = 1e-6;
    double unit_for_zeros = 1;
    for (const double each : values_) {
      if (!are_tied(each, 0, largest_)) unit_for_zeros = std::min(unit_for_zeros, std::fabs(each));
    }
    Eigen::VectorXd moves = Eigen::VectorXd::Zero(values_.size());
    for (Eigen::Index first = 0, end = 0; first < values_.size(); first = end) {
      for (end = first + 1; end < values_.size() && is_tie(first, end);) ++end;
      const bool is_zero = are_tied(values_[first], 0, largest_);
      const double gap = relative_gap * (is_zero ? unit_for_zeros : std::fabs(values_[first]));
      const double centre = is_zero ? first : 0.5 * (first + end - 1);
      for (Eigen::Index i = first; i < end; ++i) moves[i] = gap * (i - centre);
    }
    values_ += moves;
  }

  /// The eigenvectors of the changed matrix in the axes of the present ones, each with 1 as its own element, by the
  /// perturbation series of Rayleigh and Schroedinger. Each pass makes the derivatives exact to one more order.
  [[nodiscard]] dvar_matrix rotation_to_order(int order) const {
    const int first = matrix_.rowmin();
    const int last = matrix_.rowmax();
    const dvar_matrix rotation = identity_matrix(first, last);
    for (int pass = 1; pass <= order; ++pass) {
      const dvar_matrix pushed = pass == 1 ? change_ : change_ * rotation;
      for (int i = first; i <= last; ++i) {
        for (int j = first; j <= last; ++j) {
          if (is_tie(i - first, j - first)) continue;
          rotation(i, j) = (pushed(i, j) - pushed(j, j) * rotation(i, j)) / (values_[j - first] - values_[i - first]);
        }
      }
    }
    return rotation;
  }

  dvar_matrix matrix_;
  Eigen::VectorXd values_;
  RowMatrix vectors_;
  double largest_ = 0;
  /// How the matrix differs from its present value, in the axes of the eigenvectors: zeros, but with derivatives. Empty
  /// for a constant matrix.
  dvar_matrix change_;
};

}  // namespace

dvar_matrix symmetric_eigenvectors(const dvar_matrix& a) {
  require_square("eigenvectors", a);
  return SymmetricSpectrum(a).vectors();
}

dvar_vector symmetric_eigenvalues(const dvar_matrix& a) {
  require_square("eigenvalues", a);
  return SymmetricSpectrum(a).values();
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
    if (k % 2 == 0) {
      even += term;
    } else {
      odd += term;
    }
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
