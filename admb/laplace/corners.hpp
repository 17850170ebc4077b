#pragma once

#include <Eigen/SparseCore>
#include <vector>

#include "admb/sparse/sparse_cholesky.hpp"

namespace admb {

/// A crease in the joint objective, such as fabs, max or a branch makes, known by how the gradient jumps across it.
/// The jump is normal to the crease, and points from the side on which the effects stand to the other.
struct Corner {
  Eigen::SparseVector<double> in_effects;
  Vector in_parameters;
};

/// Corners that the effects are held on. With D the matrix whose rows are their jumps in the effects, a move v keeps to
/// them if D v = 0.
class Corners {
 public:
  Corners() = default;
  /// `factor` is that of the Hessian H. A corner that those before it imply is left out.
  Corners(std::vector<Corner> corners, const SparseCholesky& factor);

  [[nodiscard]] const std::vector<Corner>& list() const { return list_; }
  [[nodiscard]] Eigen::Index size() const { return std::ssize(list_); }

  struct Solution {
    Vector move;         ///< v, by effect.
    Vector multipliers;  ///< m, by corner.
  };
  /// Solves H v + D'm = force and D v = crossing, with the same factor. Without corners, v is H^-1 force.
  [[nodiscard]] Solution solve(const SparseCholesky& factor, const Vector& force, const Vector& crossing) const;
  [[nodiscard]] Solution solve(const SparseCholesky& factor, const Vector& force) const {
    return solve(factor, force, Vector::Zero(size()));
  }

  /// The crossing by which the effects keep to the corners when the parameters change by this much.
  [[nodiscard]] Vector crossing_for(const Vector& change) const;
  /// The weighted sums of the jumps, in so many effects or parameters.
  [[nodiscard]] Vector in_effects(const Vector& weights, Eigen::Index effects) const;
  [[nodiscard]] Vector in_parameters(const Vector& weights, Eigen::Index parameters) const;

 private:
  /// D move
  [[nodiscard]] Vector crossing_of(const Vector& move) const;

  std::vector<Corner> list_;
  Matrix lower_;  ///< The Cholesky factor of D H^-1 D'.
};

}  // namespace admb
