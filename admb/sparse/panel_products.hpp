#pragma once

#include <array>

#include "admb/sparse/pattern.hpp"

/// The arithmetic of a supernodal factor, on rows of 8 or 16 numbers.
///
/// These stand in for BLAS. They reach rows through lists, so nothing is gathered or scattered, and most panels are too
/// small for a general matrix product to repay its packing. hessian/dense.hpp says what linking OpenBLAS would cost.
namespace admb {

constexpr Index half_panel = 8, widest_panel = 16;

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

/// Substitution in a triangle, for each of many rows: for each c below `width`, in turn, takes row[c] times row c of
/// the multipliers from the row. Then it multiplies the row by `scales`.
struct PanelSubstitution {
  PanelSquare multipliers{};
  std::array<double, widest_panel> scales{};
  Index width, stride;
  bool is_forward;  ///< c rises, and each row of multipliers is 0 up to its diagonal. Otherwise both are reversed.
};
void substitute(const PanelSubstitution& substitution, double* rows, Index count);

}  // namespace admb
