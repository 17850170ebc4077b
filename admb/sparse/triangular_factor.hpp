#pragma once

#include <memory>
#include <optional>

#include "admb/sparse/elimination.hpp"
#include "admb/sparse/panel_products.hpp"

namespace admb {

/// The numbers of L in A = L L', for matrices of one pattern. Vectors and indices are in L's own order.
///
/// It also takes derivatives back through the factorisation (Smith 1995). If a function of L has the derivatives 2 G,
/// those in A form the symmetric Z for which Z L equals G on L's pattern. That is solved from the last column back. For
/// the log-determinant Z is the inverse of A, and these are Takahashi's equations.
class TriangularFactor {
 public:
  /// What a pattern's factor costs. Times are in nanoseconds, and counted.
  struct Costs {
    std::size_t fill;  ///< The numbers that it holds.
    double factorising, solving;
  };

  virtual ~TriangularFactor() = default;
  [[nodiscard]] virtual std::unique_ptr<TriangularFactor> copy() const = 0;

  /// By row of the pattern, its row of L.
  [[nodiscard]] virtual std::span<const Index> places() const = 0;
  [[nodiscard]] virtual Costs costs() const = 0;

  /// `entries` are in the pattern's order. `shift`, unless empty, is added to the diagonal. A pivot fails unless its
  /// square is above `least_share` of its diagonal entry; it is then given as 0, and its row and column of A are left
  /// out from there on.
  virtual void factorise(const double* entries, std::span<const double> shift, double least_share,
                         std::span<double> pivots) = 0;

  /// These replace y by L^-1 y, L^-T y and L' y.
  virtual void solve_forward(std::span<double> y) const = 0;
  virtual void solve_backward(std::span<double> y) const = 0;
  virtual void multiply_transposed(std::span<double> y) const = 0;
  /// Replaces each of the 16 columns of y by A^-1 times it.
  virtual void solve_together(std::span<PanelRow> y) const = 0;

  /// Makes G 0.
  virtual void clear_seeds() = 0;
  /// Adds left * right' to G.
  virtual void add_seeds(std::span<const double> left, std::span<const double> right) = 0;
  /// Adds a diagonal to G, and finds Z. G is then 0 again.
  virtual void pass_back(std::span<const double> diagonal_seeds) = 0;
  /// Z at each of the pattern's entries.
  virtual void read_adjoints(double* by_entry) const = 0;
  /// Z at one place; nothing if L has no entry there.
  [[nodiscard]] virtual std::optional<double> adjoint(Position position) const = 0;
};

/// A pointer that copies what it points to.
struct OwnedFactor : std::unique_ptr<TriangularFactor> {
  OwnedFactor() = default;
  explicit OwnedFactor(std::unique_ptr<TriangularFactor> factor) : unique_ptr(std::move(factor)) {}
  OwnedFactor(const OwnedFactor& other) : unique_ptr(other ? other->copy() : nullptr) {}
  OwnedFactor(OwnedFactor&&) = default;
  OwnedFactor& operator=(const OwnedFactor& other) { return *this = OwnedFactor(other); }
  OwnedFactor& operator=(OwnedFactor&&) = default;
  ~OwnedFactor() = default;
};

/// In the best order that is found, and in the cheaper of the forms below. Throws std::length_error if L would have
/// more than `most_fill` entries.
[[nodiscard]] std::unique_ptr<TriangularFactor> cheapest_factor(Index size, std::span<const Position> pattern,
                                                                std::size_t most_fill);

/// Works on the first `count` columns one at a time, which is best if they are short, as for groups and time series.
/// Any others go into panels.
[[nodiscard]] std::unique_ptr<TriangularFactor> factor_by_columns(const Adjacency& graph,
                                                                  std::span<const Position> pattern,
                                                                  const Elimination& elimination, Index count);
/// What columns with so many entries below the diagonal cost in that form.
[[nodiscard]] TriangularFactor::Costs costs_by_columns(std::span<const Index> heights);

/// Works on dense panels of columns, with matrix products and threads. Throws std::length_error if L is too large.
[[nodiscard]] std::unique_ptr<TriangularFactor> factor_by_panels(const Adjacency& graph,
                                                                 std::span<const Position> pattern,
                                                                 const Elimination& elimination);

}  // namespace admb
