#pragma once

#include "admb/arrays/array.hpp"

/// Sparse symmetric matrices, given as lists of their elements.
namespace admb {

/// Element k of the list is (*this)(k), in row (*this)(1, k) and column (*this)(2, k), both counted from 1. As in ADMB,
/// determinants and solves read only the elements on and above the diagonal.
template <class T>
class Triplets {
 public:
  Triplets(int first, int last, int rows, int columns) { allocate(first, last, rows, columns); }
  void allocate(int first, int last, int rows, int columns) {
    places_.allocate(1, 2, first, last);
    elements_.allocate(first, last);
    rows_ = rows;
    columns_ = columns;
  }
  void deallocate() { allocate(1, 0, 0, 0); }
  void initialize() const { elements_.initialize(); }

  decltype(auto) operator()(int k) const { return elements_(k); }
  decltype(auto) operator[](int k) const { return elements_(k); }
  int& operator()(int row_or_column, int k) const { return places_(row_or_column, k); }

  [[nodiscard]] int indexmin() const { return elements_.indexmin(); }
  [[nodiscard]] int indexmax() const { return elements_.indexmax(); }
  [[nodiscard]] imatrix& get_coords() const { return places_.self(); }
  [[nodiscard]] ArrayOf<T, 1>& get_x() const { return elements_.self(); }
  [[nodiscard]] int get_n() const { return rows_; }
  [[nodiscard]] int get_m() const { return columns_; }

 private:
  imatrix places_;
  ArrayOf<T, 1> elements_;
  int rows_ = 0, columns_ = 0;
};

}  // namespace admb

using dcompressed_triplet = admb::Triplets<double>;
using dvar_compressed_triplet = admb::Triplets<admb::Cell>;

/// In ADMB, a saved analysis of where a factor's elements lie. Here each call works that out itself.
class hs_symbolic {
 public:
  hs_symbolic() = default;
  template <class T>
  hs_symbolic(const admb::Triplets<T>& matrix, int /*ordering*/) : n(matrix.get_n()), m(matrix.get_m()) {}
  [[nodiscard]] int is_null() const { return n == 0 ? 1 : 0; }

  int n = 0, m = 0;
};

template <class T>
int allocated(const admb::Triplets<T>& m) {
  return allocated(m.get_x());
}

/// The listed elements, and zeros elsewhere.
dmatrix make_dmatrix(const dcompressed_triplet& m);

/// A matrix that is not positive definite gives NaN and a message.
double ln_det(const dcompressed_triplet& m);
dvariable ln_det(const dvar_compressed_triplet& m);
template <class T, class... Hints>
admb::ArrayOf<T, 0> ln_det(const admb::Triplets<T>& m, const hs_symbolic& /*analysis*/, const Hints&... /*unused*/) {
  return ln_det(m);
}

dvector solve(const dcompressed_triplet& m, const dvector& b, const hs_symbolic& analysis);
/// Sets `succeeded` to 0, and gives zeros, if the matrix is not positive definite.
dvector solve(const dcompressed_triplet& m, const dvector& b, const hs_symbolic& analysis, int& succeeded);
/// First takes the values of the listed elements from `dense`.
dvector solve(const dcompressed_triplet& m, const dmatrix& dense, const dvector& b, const hs_symbolic& analysis = {});
