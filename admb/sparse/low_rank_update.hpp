#pragma once

#include "admb/base/matrix.hpp"
#include "admb/sparse/triangular_factor.hpp"

namespace admb {

[[nodiscard]] inline std::span<double> numbers_of(Vector& x) { return {x.data(), static_cast<std::size_t>(x.size())}; }
[[nodiscard]] inline std::span<const double> numbers_of(const Vector& x) {
  return {x.data(), static_cast<std::size_t>(x.size())};
}

/// What turns the factor L of a sparse matrix S into one of S + U C U', where U has few columns and C is symmetric.
///
/// With L^-1 U = Q R for an orthonormal Q, and I + R C R' = N N', that factor is L F with F = I + Q (N - I) Q'.
/// For the dense rows of SparseCholesky, U is [V B] and C is [W I; I 0]. Vectors and rows are in L's order. Before
/// factorise(), and without dense rows, F is I.
class LowRankUpdate {
 public:
  /// `pattern` holds the entries of B, W and V as SparseCholesky takes them, and `places` gives each row's row of L.
  LowRankUpdate(std::span<const Index> places, Index dense_rows, std::span<const Position> pattern);

  /// An amount that was added to the diagonal of S, and is to be taken off again.
  struct Raise {
    Index row;
    double amount;
  };
  /// If the whole is not positive definite, this returns a row with a large part in a direction that shows it.
  [[nodiscard]] std::optional<Index> factorise(const double* entries, const TriangularFactor& triangle,
                                               std::span<const Raise> raises);
  /// Makes F the identity.
  void clear() { basis_.resize(size_, 0); }

  [[nodiscard]] Index dense_rows() const { return dense_rows_; }
  [[nodiscard]] Eigen::Index rank() const { return basis_.cols(); }
  /// Their product is the determinant of F.
  [[nodiscard]] Vector pivots() const { return root_.diagonal(); }

  /// These replace y by F^-1 y, F^-T y and F' y.
  void solve_forward(Vector& y) const;
  void solve_backward(Vector& y) const;
  void multiply_transposed(Vector& y) const;

  /// Prepares for the next two.
  void invert(const TriangularFactor& triangle);
  /// What the inverse of the whole has more than that of S.
  [[nodiscard]] double change_in_inverse(Index row, Index column) const {
    return weighted_.col(row).dot(coloured_.col(column));
  }
  /// The derivatives of the whole's log-determinant in the pattern's entries.
  [[nodiscard]] Vector entry_slopes() const;

 private:
  /// Makes `basis_` orthonormal, without the columns that add nothing, and gives `coordinates_` what undoes that.
  void orthonormalise();

  Index size_, dense_rows_;
  /// Those of U by its row and column. Those of W have `size_` added to their rows.
  std::vector<Position> entries_;
  Matrix basis_, coordinates_, middle_, root_, root_inverse_;  ///< Q, R, C, N and N^-1.
  Matrix coloured_, weighted_;                                 ///< P' and (N^-T N^-1 - I) P', where P = L^-T Q.
};

}  // namespace admb
