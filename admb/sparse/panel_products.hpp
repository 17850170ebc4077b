#pragma once

#include <array>

#include "admb/sparse/pattern.hpp"

/// The arithmetic of a supernodal factor, on rows of 8 or 16 numbers.
///
/// These stand in for BLAS. They reach rows through lists, so nothing is gathered or scattered, and most panels are too
/// small for a general matrix product to repay its packing. hessian/dense.hpp says what linking OpenBLAS would cost.
namespace admb {

constexpr Index half_panel = 8, widest_panel = 16;

struct alignas(64) PanelRow : std::array<double, widest_panel> {};
/// Rows with the stride of the panel that they are used with.
struct alignas(64) PanelSquare : std::array<double, std::size_t{widest_panel} * widest_panel> {};

/// The offsets (list[i] - origin) * stride.
struct Offsets {
  const Index* list;
  Index origin, stride;

  [[nodiscard]] std::size_t operator[](std::size_t i) const { return std::size_t{list[i] - origin} * stride; }
};

/// For each r, takes the sum over k of factors[factor_rows[r] + factor_terms[k]] * (row k of `terms`) from the row of
/// `results` at result_rows[r]. The rows of `terms` have the stride of the results.
struct PanelProduct {
  double* results;
  Offsets result_rows;
  const double* factors;
  Offsets factor_rows, factor_terms;
  const double* terms;
  Index row_count, term_count;
  Index columns;  ///< 8 or 16.
};
void subtract(const PanelProduct& product);

/// `height` rows of `width` numbers, each padded to `stride`. The first `width` of them make a square on the diagonal.
struct PanelShape {
  Index width, height, stride;
};

/// Turns a panel of A, less its updates, into one of L. A pivot whose square is not above its floor is given as 0, and
/// its column becomes that of the identity.
void factorise_panel(PanelShape shape, double* rows, const PanelRow& floors, double* pivots);

/// Multiplies the adjoints below the square, from the right, by the inverse of the factor's square.
void divide_by_square(PanelShape shape, const double* factor, double* adjoints);
/// Replaces a square G by the whole symmetric Z for which Z L equals G on and below the diagonal.
void pass_back_in_square(PanelShape shape, const double* factor, double* adjoints);

/// Solves with the square for x, in place, and puts the product of each lower row i with that in products[i].
void solve_panel_forward(PanelShape shape, const double* factor, double* x, double* products);
/// The sum of y[numbers[i]] * (row i).
[[nodiscard]] PanelRow combine_rows(const double* rows, Index stride, std::span<const Index> numbers, const double* y);

/// These solve with the square, or with its transpose, for 16 vectors at once.
void solve_square_forward(PanelShape shape, const double* factor, PanelRow* x);
void solve_square_backward(PanelShape shape, const double* factor, PanelRow* x);

}  // namespace admb
