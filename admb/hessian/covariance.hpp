#pragma once

#include <optional>
#include <vector>

#include "admb/hessian/dense.hpp"

namespace admb {

/// What a Hessian says about the estimates.
struct Curvature {
  /// Its inverse; nothing if it is singular. It may hold negative variances.
  std::optional<Matrix> covariance;
  double log_determinant = NAN;
  /// Parameters that the objective does not depend on. As in ADMB, they are given a variance of 1e20.
  std::vector<Eigen::Index> unused;
  /// If it is not positive definite, the parameters that weigh most in the flattest direction, heaviest first.
  std::vector<Eigen::Index> flat;
};

/// Inverts a Hessian, scaled to a unit diagonal so that the verdict does not depend on the parameters' units. It counts
/// as positive definite only if its least eigenvalue then stands out from its errors. Pass one that was made from
/// differences as it is, not symmetrised: its asymmetry shows how large those errors are.
[[nodiscard]] Curvature invert_hessian(const Matrix& hessian, bool is_exact = true);

/// Replaces a matrix with the mean of itself and its transpose.
void symmetrise(Matrix& square);

struct Eigenpair {
  double value;
  Vector vector;  ///< Of length 1.
};

/// The least eigenvalue of the matrix that was factorised, by inverse iteration. The estimate errs upwards, and is
/// close once `iterations` powers of its ratio to the next eigenvalue are small.
[[nodiscard]] Eigenpair least_eigenpair(const CholeskyFactor& factor, int iterations);

}  // namespace admb
