#pragma once

#include "admb/laplace/laplace.hpp"

namespace admb {

/// The uncertainty of parameters, random effects and values derived from both, which are numbered in that order.
///
/// Each moves with the parameters through the mode, by a row of T, and with the effects about their mode, by a sparse
/// row of A. Their covariance is T S T' + A H^-1 A', where S is that of the parameters (Kass and Steffey 1989).
class JointErrors {
 public:
  /// `slopes` holds those of the parameters in their internal values, whose covariance is given. The last two hold the
  /// partial derivatives of the derived values.
  JointErrors(Laplace::Spread spread, const Matrix& covariance, const Vector& slopes, const Matrix& in_parameters,
              SparseRows in_effects);

  /// Of all. No dense matrix over the effects is formed.
  [[nodiscard]] Vector errors() const;
  /// Of those chosen.
  [[nodiscard]] Matrix covariance(const std::vector<Eigen::Index>& chosen) const;

 private:
  void widen_factor();
  /// Of the sparse part of a row of A with a vector.
  [[nodiscard]] double product(Eigen::Index i, const double* by_effect) const;
  [[nodiscard]] std::span<const Index> effects_of(Eigen::Index i) const;
  [[nodiscard]] const double* values_of(Eigen::Index i) const { return sparse_.values.data() + sparse_.starts[i]; }

  SparseCholesky factor_;
  Eigen::Index effects_;
  Matrix covariance_, through_parameters_;
  SparseRows sparse_;
};

}  // namespace admb
