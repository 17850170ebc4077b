#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "admb/base/matrix.hpp"

namespace admb {

using Index = std::uint32_t;

/// An entry of a symmetric matrix, with row >= column.
struct Position {
  Index row, column;
};

/// A = L L' for symmetric matrices of one pattern. Rows and columns keep their order unless a minimum-degree one fills
/// in much less, so blocks and bands cost what they must; neighbouring columns of one pattern, as crossed and dense
/// problems have, are worked on together with matrix products. All vectors are in A's own order.
class SparseCholesky {
 public:
  /// `pattern` names each entry once, and the whole diagonal. Throws std::length_error if L is too large.
  SparseCholesky(Index size, std::span<const Position> pattern);

  /// Factorises the matrix with these entries, in the pattern's order, and `shift` added to its diagonal. Returns the
  /// rows whose pivots were not positive; the factor is good for the rows that are not linked to those.
  std::vector<Index> factorise(const Vector& entries, const Vector& shift);

  /// L's diagonal.
  [[nodiscard]] double pivot(Index row) const { return factor_[starts_[places_[row]]]; }
  [[nodiscard]] Vector pivots() const {
    return Vector::NullaryExpr(size_, [this](Eigen::Index row) { return pivot(row); });
  }
  [[nodiscard]] double log_determinant() const { return 2 * pivots().array().log().sum(); }
  [[nodiscard]] Vector solve(const Vector& b) const;
  /// L^-T z, which has covariance A^-1 if z is white.
  [[nodiscard]] Vector colour(const Vector& z) const;
  /// L^-1 b, which turns a gradient in colour(z) into one in z.
  [[nodiscard]] Vector colour_transposed(const Vector& b) const;
  /// L' x, the inverse of colour().
  [[nodiscard]] Vector whiten(const Vector& x) const;

  // Derivatives in A of a function of L.

  /// Starts with the sum of weights[row] * log(pivot(row)).
  void seed_log_pivots(const Vector& weights);
  /// Adds the product of `slopes` with `coloured`, which came from colour().
  void seed_coloured(const Vector& coloured, const Vector& slopes);
  /// The derivative in each of the pattern's entries, where one off the diagonal stands for both.
  [[nodiscard]] Vector entry_slopes();

  /// A^-1 at each of the pattern's entries.
  [[nodiscard]] Vector inverse_entries();
  /// Computes A^-1 on L's pattern, for inverse_form().
  void invert();
  /// a' A^-1 a for a sparse vector that names no row twice.
  [[nodiscard]] double inverse_form(std::span<const Index> rows, std::span<const double> a) const;

  /// How many numbers L holds.
  [[nodiscard]] std::size_t fill() const { return rows_.size(); }

 private:
  /// Neighbouring columns that are dense among themselves, and have the same rows below.
  struct Panel {
    Index first, width;
  };

  [[nodiscard]] bool analyse(std::span<const Position> pattern, std::size_t most_fill);
  void find_panels();
  /// Where L holds an entry, or would; in L's own order.
  [[nodiscard]] std::size_t find(Index row, Index column) const;

  [[nodiscard]] std::span<const Index> rows_below(Panel panel) const;
  /// Where a panel's column number k holds those rows.
  [[nodiscard]] std::size_t start_below(Panel panel, Index k) const {
    return starts_[panel.first + k] + panel.width - k;
  }
  template <class Visit>
  void for_each_pair(std::span<const Index> rows, const Visit& visit) const;
  void update_below(Panel panel);
  /// Turns the adjoints of L into those of A.
  void pass_back();
  void pull_from_below(Panel panel);
  void pull_within(Panel panel);

  [[nodiscard]] Vector permuted(const Vector& b) const;
  [[nodiscard]] Vector unpermuted(const Vector& y) const;
  [[nodiscard]] Vector solved_forward(const Vector& b) const;
  [[nodiscard]] Vector solved_backward(Vector y) const;

  Index size_;
  std::vector<Index> places_;        ///< By row of A, its row of L.
  std::vector<std::size_t> starts_;  ///< By column of L; the diagonal comes first.
  std::vector<Index> rows_;
  std::vector<Index> entry_places_;  ///< By entry of the pattern.
  std::vector<Panel> panels_;
  std::vector<double> factor_, adjoints_;
  std::vector<double> square_, by_rows_;  ///< Work space.
};

}  // namespace admb
