#pragma once

#include <optional>
#include <vector>

#include "admb/base/matrix.hpp"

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

/// Inverts a symmetric Hessian, scaled to a unit diagonal so that the verdict does not depend on the parameters' units.
[[nodiscard]] Curvature invert_hessian(Matrix hessian);

}  // namespace admb
