#include "admb/supplement/banded.hpp"

#include <ostream>

#include "admb/math/linear_algebra.hpp"
#include "admb/supplement/cholesky_by_rows.hpp"
#include "admb/supplement/matrix_tools.hpp"
#include "admb/tape/domain_fault.hpp"

using admb::Band;
using admb::BandShape;

namespace {

template <BandShape shape>
Band<double, shape> from_diagonals(const dmatrix& diagonals) {
  Band<double, shape> band;
  band.bw = diagonals.rowsize();
  band.d = diagonals;
  return band;
}

template <class T>
Band<T, BandShape::lower_triangular> band_factor(const Band<T, BandShape::symmetric>& m, int& failed) {
  const Band<T, BandShape::lower_triangular> lower(m.indexmin(), m.indexmax(), m.bw);
  failed = admb::cholesky_by_rows(m, lower, m.bw, admb::if_positive) ? 0 : 1;
  return lower;
}

template <class T>
Band<T, BandShape::lower_triangular> band_factor(const Band<T, BandShape::symmetric>& m) {
  int failed = 0;
  Band<T, BandShape::lower_triangular> lower = band_factor(m, failed);
  if (failed != 0) {
    admb::report_domain_fault("choleski_decomp: the banded matrix is not positive definite");
    lower.d = NAN;
  }
  return lower;
}

template <class T>
admb::ArrayOf<T, 0> band_log_determinant(const Band<T, BandShape::symmetric>& m, int& failed) {
  const auto lower = band_factor(m, failed);
  if (failed != 0) return 0.0;
  return 2.0 * sum(log(lower(0)));
}

/// ADMB puts a blank after each element here, not before.
template <BandShape shape>
std::ostream& print_band(std::ostream& out, const Band<double, shape>& band) {
  const std::streamsize width = out.width(0);
  const dmatrix full = band;
  for (int i = full.rowmin(); i <= full.rowmax(); ++i) {
    for (const double element : full(i)) {
      out.width(width);
      out << element << ' ';
    }
    if (shape == BandShape::symmetric || i < full.rowmax()) out << '\n';
  }
  return out;
}

}  // namespace

banded_symmetric_dmatrix value(const banded_symmetric_dvar_matrix& m) {
  return from_diagonals<BandShape::symmetric>(value(m.d));
}
banded_lower_triangular_dmatrix value(const banded_lower_triangular_dvar_matrix& m) {
  return from_diagonals<BandShape::lower_triangular>(value(m.d));
}

std::ostream& operator<<(std::ostream& out, const banded_symmetric_dmatrix& m) { return print_band(out, m); }
std::ostream& operator<<(std::ostream& out, const banded_symmetric_dvar_matrix& m) { return out << value(m); }
std::ostream& operator<<(std::ostream& out, const banded_lower_triangular_dmatrix& m) { return print_band(out, m); }
std::ostream& operator<<(std::ostream& out, const banded_lower_triangular_dvar_matrix& m) { return out << value(m); }

double norm2(const banded_symmetric_dmatrix& m) { return 2 * norm2(m.d) - norm2(m(0)); }
double sumsq(const banded_symmetric_dmatrix& m) { return norm2(m); }
double norm(const banded_symmetric_dmatrix& m) { return std::sqrt(norm2(m)); }
dvariable norm2(const banded_symmetric_dvar_matrix& m) { return 2.0 * norm2(m.d) - norm2(m(0)); }
dvariable sumsq(const banded_symmetric_dvar_matrix& m) { return norm2(m); }
dvariable norm(const banded_symmetric_dvar_matrix& m) { return admb::root_of_squares(norm2(m)); }

banded_lower_triangular_dmatrix choleski_decomp(const banded_symmetric_dmatrix& m) { return band_factor(m); }
banded_lower_triangular_dmatrix choleski_decomp(const banded_symmetric_dmatrix& m, int& failed) {
  return band_factor(m, failed);
}
banded_lower_triangular_dvar_matrix choleski_decomp(const banded_symmetric_dvar_matrix& m) { return band_factor(m); }
banded_lower_triangular_dvar_matrix choleski_decomp(const banded_symmetric_dvar_matrix& m, int& failed) {
  return band_factor(m, failed);
}
void check_choleski_decomp(const banded_symmetric_dvar_matrix& m, int& failed) { band_factor(m, failed); }
double ln_det_choleski(const banded_symmetric_dmatrix& m, int& failed) { return band_log_determinant(m, failed); }
dvariable ln_det_choleski(const banded_symmetric_dvar_matrix& m, int& failed) {
  return band_log_determinant(m, failed);
}

banded_lower_triangular_dvar_matrix choleski_decomp_positive(const banded_symmetric_dvar_matrix& m, double floor,
                                                             dvariable& penalty) {
  const banded_lower_triangular_dvar_matrix lower(m.indexmin(), m.indexmax(), m.bw);
  penalty = 0;
  admb::cholesky_by_rows(m, lower, m.bw, [&](const dvariable& pivot) { return posfun(pivot, floor, penalty); });
  return lower;
}

dvector solve(const banded_symmetric_dmatrix& m, const dvector& b) {
  const banded_lower_triangular_dmatrix lower = band_factor(m);
  return solve_trans(lower, solve(lower, b));
}

dmatrix solve(const banded_symmetric_dmatrix& m, const dmatrix& b) {
  const banded_lower_triangular_dmatrix lower = band_factor(m);
  const dmatrix columns = trans(b);
  for (dvector& each : columns) each = solve_trans(lower, solve(lower, each));
  return trans(columns);
}

dvector solve(const banded_lower_triangular_dmatrix& lower, const dvector& b) {
  return admb::forward_substitute<dvector>(lower, lower.bw, b);
}
dvar_vector solve(const banded_lower_triangular_dvar_matrix& lower, const dvar_vector& b) {
  return admb::forward_substitute<dvar_vector>(lower, lower.bw, b);
}
dvector solve_trans(const banded_lower_triangular_dmatrix& lower, const dvector& b) {
  return admb::back_substitute<dvector>(lower, lower.bw, b);
}
dvar_vector solve_trans(const banded_lower_triangular_dvar_matrix& lower, const dvar_vector& b) {
  return admb::back_substitute<dvar_vector>(lower, lower.bw, b);
}

dvector eigenvalues(const banded_symmetric_dmatrix& m) {
  const dmatrix full = m;
  return eigenvalues(full);
}
dmatrix eigenvectors(const banded_symmetric_dmatrix& m, const dvector& values) {
  const dmatrix full = m;
  return eigenvectors(full, values);
}

banded_symmetric_dmatrix restore_banded_symmetric_dvar_matrix_value(const dvar_matrix_position& position) {
  return from_diagonals<BandShape::symmetric>(restore_dvar_matrix_value(position));
}
banded_symmetric_dmatrix restore_bounded_symmetric_dvar_matrix_derivatives(const dvar_matrix_position& position) {
  return from_diagonals<BandShape::symmetric>(restore_dvar_matrix_derivatives(position));
}
banded_lower_triangular_dmatrix restore_banded_lower_triangular_dvar_matrix_value(
    const dvar_matrix_position& position) {
  return from_diagonals<BandShape::lower_triangular>(restore_dvar_matrix_value(position));
}
banded_lower_triangular_dmatrix restore_banded_lower_triangular_dvar_matrix_derivatives(
    const dvar_matrix_position& position) {
  return from_diagonals<BandShape::lower_triangular>(restore_dvar_matrix_derivatives(position));
}
