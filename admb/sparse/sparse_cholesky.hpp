#pragma once

#include <memory>
#include <optional>

#include "admb/sparse/low_rank_update.hpp"

namespace admb {

/// A = L L' for symmetric matrices of one pattern. All vectors are in A's own order, and no result depends on the
/// number of threads.
///
/// A may have a few *dense rows*, the columns of V in A = S + B V' + V B' + V W V'. That is the Hessian of a function
/// of some variables and of a few long sums of them, where V holds the slopes of the sums. Only S is then factorised,
/// and L stands for its factor with a low-rank update, which is not triangular. S need not be positive definite.
class SparseCholesky {
 public:
  static constexpr std::size_t most_fill_of_all = 1'000'000'000;

  /// `pattern` names each entry of S once, and its whole diagonal. After those it may name entries of `dense_rows` more
  /// rows, which hold B' and then W, and of as many again, which hold V'. Throws std::length_error if L would hold more
  /// than `most_fill` numbers.
  SparseCholesky(Index size, std::span<const Position> pattern, Index dense_rows = 0,
                 std::size_t most_fill = most_fill_of_all);

  /// Factorises the matrix with these entries, in the pattern's order, and `shift` added to its diagonal. Returns the
  /// rows whose pivots were not positive; the factor is good for the rows that are not linked to those. The same
  /// matrix as last time costs almost nothing.
  std::vector<Index> factorise(const Vector& entries, const Vector& shift);
  /// Whether the last matrix was positive definite. False before the first.
  [[nodiscard]] bool is_positive() const { return entries_.size() > 0 && failures_.empty(); }

  /// L's diagonal, or with dense rows some numbers with the same product.
  [[nodiscard]] const Vector& pivots() const { return pivots_; }
  [[nodiscard]] double pivot(Index row) const { return pivots_[row]; }
  [[nodiscard]] double log_determinant() const { return 2 * pivots_.array().log().sum(); }
  [[nodiscard]] Vector solve(const Vector& b) const;
  /// For each column. With 16 or more, that takes a fraction of as many solves.
  [[nodiscard]] Matrix solve_each(Matrix columns) const;
  /// L^-T z, which has covariance A^-1 if z is white.
  [[nodiscard]] Vector colour(const Vector& z) const;
  /// L^-1 b, which turns a gradient in colour(z) into one in z.
  [[nodiscard]] Vector colour_transposed(const Vector& b) const;
  /// L' x, the inverse of colour().
  [[nodiscard]] Vector whiten(const Vector& x) const;

  // Derivatives in A of a function of L.

  /// Starts with the sum of weights[row] * log(pivot(row)). With dense rows, the weights must be equal.
  void seed_log_pivots(const Vector& weights);
  /// Adds the product of `slopes` with `coloured`, which came from colour(). Not with dense rows.
  void seed_coloured(const Vector& coloured, const Vector& slopes);
  /// The derivative in each of the pattern's entries, where one off the diagonal stands for both.
  [[nodiscard]] Vector entry_slopes();

  /// A^-1 at each of the entries of S.
  [[nodiscard]] Vector inverse_entries();
  /// Computes A^-1 on L's pattern, for the next two.
  void invert();
  /// Nothing if L has no entry for that pair.
  [[nodiscard]] std::optional<double> inverse_at(Index row, Index column) const;
  /// a' A^-1 a for a sparse vector that names no row twice. It takes a solve unless L has each pair of those rows.
  [[nodiscard]] double inverse_form(std::span<const Index> rows, std::span<const double> a) const;
  /// The factor of the same matrix, on a pattern that also has these entries. Nothing if it would hold more than
  /// `most_fill` numbers.
  [[nodiscard]] std::optional<SparseCholesky> widened(std::vector<Position> more, std::size_t most_fill) const;

  /// How many numbers L holds.
  [[nodiscard]] std::size_t fill() const { return triangle_->costs().fill; }
  [[nodiscard]] Index dense_rows() const { return update_.dense_rows(); }
  /// How many matrices have been factorised.
  [[nodiscard]] std::size_t factorisations() const { return factorisations_; }
  /// Roughly how many nanoseconds these take.
  [[nodiscard]] double factorising_time() const;
  [[nodiscard]] double solving_time() const { return triangle_->costs().solving; }

 private:
  [[nodiscard]] std::span<const Position> pattern_of_sparse() const { return {pattern_->data(), sparse_entries_}; }
  /// Of S with a shift. Returns the rows that failed.
  std::vector<Index> factorise_sparse(const Vector& shift, double least_share);
  std::vector<Index> factorise_with_update(double least_share);
  /// The derivatives of the seeds in A, at the entries of S, where one off the diagonal stands for itself alone.
  [[nodiscard]] Vector adjoints();
  void pass_back();

  [[nodiscard]] Vector permuted(const Vector& b) const;
  [[nodiscard]] Vector unpermuted(const Vector& y) const;
  [[nodiscard]] Vector solved_forward(const Vector& b) const;
  [[nodiscard]] Vector solved_backward(Vector y) const;

  Index size_;
  std::shared_ptr<const std::vector<Position>> pattern_;
  std::size_t sparse_entries_;
  OwnedFactor triangle_;
  LowRankUpdate update_;
  Vector entries_, shift_;  ///< Of the last matrix.
  std::vector<Index> failures_;
  std::size_t factorisations_ = 0;
  Vector pivots_;
  Vector triangle_pivots_, diagonal_seeds_;  ///< In L's order.
  double half_weight_ = 0;                   ///< Of the first pivot, which dense rows need.
};

}  // namespace admb
