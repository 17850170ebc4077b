#pragma once

#include <iosfwd>

#include "admb/arrays/adjoint_code.hpp"

/// Square matrices that are zero beyond a band around the diagonal. A factor or a solve costs n * bandwidth^2.
namespace admb {

enum class BandShape { symmetric, lower_triangular };

/// Keeps the diagonal and the bandwidth - 1 below it, so an element (i, j) needs j <= i < j + bandwidth. Copy
/// construction shares the elements; assignment copies them.
template <class T, BandShape shape>
class Band {
 public:
  Band() = default;
  Band(int first, int last, int bandwidth) : bw(bandwidth), d(0, bandwidth - 1) {
    for (int k = 0; k < bw; ++k) d(k).allocate(first + k, last);
  }
  /// Zeros in a shape that adjoint code saved.
  explicit Band(const dmatrix_position& saved) : Band(saved.lb(0), saved.ub(0), saved.row_max + 1) {}
  /// A copy of rows and columns first..last.
  Band(const Band& whole, int first, int last) : Band(first, last, whole.bw) {
    for (int k = 0; k < bw; ++k) d(k) = whole.d(k).sub(first + k, last);
  }

  decltype(auto) operator()(int i, int j) const { return d(i - j, i); }
  [[nodiscard]] double& elem_value(int i, int j) const { return d.elem_value(i - j, i); }
  /// The diagonal that lies k below the main one, indexed by row.
  ArrayOf<T, 1> operator()(int k) const { return d(k); }

  [[nodiscard]] int bandwidth() const { return bw; }
  [[nodiscard]] int indexmin() const { return d(0).indexmin(); }
  [[nodiscard]] int indexmax() const { return d(0).indexmax(); }
  /// As in ADMB, these number the diagonals.
  [[nodiscard]] int rowmin() const { return d.rowmin(); }
  [[nodiscard]] int rowmax() const { return d.rowmax(); }
  [[nodiscard]] ArrayOf<T, 2>& get_dmatrix() const { return d.self(); }

  void initialize() const { d.initialize(); }
  [[nodiscard]] Band sub(int first, int last) const { return {*this, first, last}; }
  void shift(int first) const {
    for (int k = 0; k < bw; ++k) d(k).shift(first + k);
  }

  /// A copy as a full matrix.
  operator ArrayOf<T, 2>() const {
    ArrayOf<T, 2> full(indexmin(), indexmax(), indexmin(), indexmax());
    for (int k = 0; k < bw; ++k) {
      for (int i = indexmin() + k; i <= indexmax(); ++i) {
        full(i, i - k) = d(k, i);
        if (shape == BandShape::symmetric) full(i - k, i) = d(k, i);
      }
    }
    return full;
  }

  void save_dmatrix_value() const { save_values(d); }
  void save_dmatrix_position() const { save_shape(d); }
  void save_dmatrix_derivatives(const dvar_matrix_position& position) const { d.save_dmatrix_derivatives(position); }
  void save_dvar_matrix_value() const { save_values(d); }
  void save_dvar_matrix_position() const { save_position(d); }

  int bw = 0;
  ArrayOf<T, 2> d;  ///< Row k is the diagonal that lies k below the main one.
};

}  // namespace admb

using banded_symmetric_dmatrix = admb::Band<double, admb::BandShape::symmetric>;
using banded_symmetric_dvar_matrix = admb::Band<admb::Cell, admb::BandShape::symmetric>;
using banded_lower_triangular_dmatrix = admb::Band<double, admb::BandShape::lower_triangular>;
using banded_lower_triangular_dvar_matrix = admb::Band<admb::Cell, admb::BandShape::lower_triangular>;

banded_symmetric_dmatrix value(const banded_symmetric_dvar_matrix& m);
banded_lower_triangular_dmatrix value(const banded_lower_triangular_dvar_matrix& m);

/// These print the full matrix.
std::ostream& operator<<(std::ostream& out, const banded_symmetric_dmatrix& m);
std::ostream& operator<<(std::ostream& out, const banded_symmetric_dvar_matrix& m);
std::ostream& operator<<(std::ostream& out, const banded_lower_triangular_dmatrix& m);
std::ostream& operator<<(std::ostream& out, const banded_lower_triangular_dvar_matrix& m);

double norm2(const banded_symmetric_dmatrix& m);
double sumsq(const banded_symmetric_dmatrix& m);
double norm(const banded_symmetric_dmatrix& m);
dvariable norm2(const banded_symmetric_dvar_matrix& m);
dvariable sumsq(const banded_symmetric_dvar_matrix& m);
dvariable norm(const banded_symmetric_dvar_matrix& m);

/// If the matrix is not positive definite, these set `failed` to 1; the forms without it give NaN and a message.
banded_lower_triangular_dmatrix choleski_decomp(const banded_symmetric_dmatrix& m);
banded_lower_triangular_dmatrix choleski_decomp(const banded_symmetric_dmatrix& m, int& failed);
banded_lower_triangular_dvar_matrix choleski_decomp(const banded_symmetric_dvar_matrix& m);
banded_lower_triangular_dvar_matrix choleski_decomp(const banded_symmetric_dvar_matrix& m, int& failed);
void check_choleski_decomp(const banded_symmetric_dvar_matrix& m, int& failed);
double ln_det_choleski(const banded_symmetric_dmatrix& m, int& failed);
dvariable ln_det_choleski(const banded_symmetric_dvar_matrix& m, int& failed);
/// Passes each squared pivot through posfun, and sets `penalty` to the sum of its penalties.
banded_lower_triangular_dvar_matrix choleski_decomp_positive(const banded_symmetric_dvar_matrix& m, double floor,
                                                             dvariable& penalty);

dvector solve(const banded_symmetric_dmatrix& m, const dvector& b);
dmatrix solve(const banded_symmetric_dmatrix& m, const dmatrix& b);
dvector solve(const banded_lower_triangular_dmatrix& lower, const dvector& b);
dvar_vector solve(const banded_lower_triangular_dvar_matrix& lower, const dvar_vector& b);
dvector solve_trans(const banded_lower_triangular_dmatrix& lower, const dvector& b);
dvar_vector solve_trans(const banded_lower_triangular_dvar_matrix& lower, const dvar_vector& b);

dvector eigenvalues(const banded_symmetric_dmatrix& m);
dmatrix eigenvectors(const banded_symmetric_dmatrix& m, const dvector& values);

banded_symmetric_dmatrix restore_banded_symmetric_dvar_matrix_value(const dvar_matrix_position& position);
banded_symmetric_dmatrix restore_bounded_symmetric_dvar_matrix_derivatives(const dvar_matrix_position& position);
banded_lower_triangular_dmatrix restore_banded_lower_triangular_dvar_matrix_value(const dvar_matrix_position& position);
banded_lower_triangular_dmatrix restore_banded_lower_triangular_dvar_matrix_derivatives(
    const dvar_matrix_position& position);
