#pragma once

#include <optional>

#include "admb/base/matrix.hpp"

/// The dense algebra of a large Hessian. Eigen's is compiled for the baseline processor and one thread, and takes
/// several times as long.
namespace admb {

/// A symmetric matrix as U'U, with U upper triangular.
class CholeskyFactor {
 public:
  /// Reads the upper triangle. Nothing unless the matrix is positive definite.
  [[nodiscard]] static std::optional<CholeskyFactor> of(Matrix symmetric);

  [[nodiscard]] Vector pivots() const { return upper_.diagonal(); }
  [[nodiscard]] Matrix upper() const { return upper_.triangularView<Eigen::Upper>(); }
  [[nodiscard]] Vector solve(const Vector& right_side) const;
  [[nodiscard]] Matrix inverse() const;

 private:
  explicit CholeskyFactor(Matrix upper) : upper_(std::move(upper)) {}

  Matrix upper_;  ///< What lies below the diagonal has no meaning.
};

/// a' b
[[nodiscard]] Matrix transposed_product(const Matrix& a, const Matrix& b);

/// Of a symmetric matrix, from the least.
[[nodiscard]] Vector eigenvalues_of(Matrix symmetric);

}  // namespace admb
