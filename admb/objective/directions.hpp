#pragma once

#include <random>

#include "admb/objective/objective.hpp"

namespace admb {

/// Components of either sign and of a size from 1/2 to 1: the same ones, for a seed, on every platform.
[[nodiscard]] inline Vector random_direction(Eigen::Index n, unsigned seed) {
  std::mt19937 random(seed);
  Vector direction(n);
  for (double& component : direction) {
    const double u = std::ldexp(static_cast<double>(random()), -32);
    component = u < 0.5 ? u - 1 : u;
  }
  return direction;
}

/// A length for each parameter over which the objective changes markedly: its own size, at least 1, but no more than
/// a hundred standard errors where the Hessian's diagonal is known. `curvatures` may be empty.
[[nodiscard]] inline Vector natural_scales(const Vector& x, const Vector& curvatures) {
  Vector scales = x.cwiseAbs().cwiseMax(1.0);
  if (curvatures.size() == 0 || !curvatures.allFinite()) return scales;
  return scales.cwiseMin(100 * curvatures.cwiseAbs().cwiseSqrt().cwiseInverse());
}

}  // namespace admb
