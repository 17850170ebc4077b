#pragma once

#include <optional>

#include "admb/base/matrix.hpp"

/// The dense algebra of a large Hessian, on all threads, with results that do not depend on their number.
///
/// Eigen's is compiled for the baseline processor and one thread, and takes several times as long. OpenBLAS is 1.5 to
/// 2.5 times as fast on one thread. But with more, its results change with their number; and linked statically it adds
/// 26 MB to every model, and a second to every build, which is more than it saves on a thousand parameters.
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
