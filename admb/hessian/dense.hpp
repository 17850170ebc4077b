#pragma once

#include <optional>
#include <vector>

#include "admb/base/matrix.hpp"

/// The dense algebra of a large Hessian, on all threads, with results that do not depend on their number.
///
/// Eigen's is compiled for the baseline processor and one thread, and takes several times as long. OpenBLAS's results
/// change with the number of threads; and linked statically it adds 26 MB to every model, and a second to every build.
namespace admb {

/// A symmetric matrix as U'U, with U upper triangular. The zeros outside a band cost almost nothing.
class CholeskyFactor {
 public:
  /// Reads the upper triangle. Nothing unless the matrix is positive definite.
  [[nodiscard]] static std::optional<CholeskyFactor> of(Matrix symmetric);

  [[nodiscard]] Vector pivots() const { return upper_.diagonal(); }
  [[nodiscard]] Matrix upper() const { return upper_.triangularView<Eigen::Upper>(); }
  [[nodiscard]] Vector solve(const Vector& right_side) const;
  [[nodiscard]] Matrix inverse() const& { return CholeskyFactor(*this).inverse(); }
  /// In the place of the factor.
  [[nodiscard]] Matrix inverse() &&;

 private:
  explicit CholeskyFactor(Matrix symmetric);

  Matrix upper_;                         ///< What lies below the diagonal has no meaning.
  std::vector<std::size_t> first_rows_;  ///< Each column is 0 above its own.
};

/// a' b
[[nodiscard]] Matrix transposed_product(const Matrix& a, const Matrix& b);

/// Of a symmetric matrix, from the least.
[[nodiscard]] Vector eigenvalues_of(Matrix symmetric);

}  // namespace admb
