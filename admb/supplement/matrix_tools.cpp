#include "admb/supplement/matrix_tools.hpp"

#include <algorithm>
#include <vector>

#include "admb/base/replaceable.hpp"
#include "admb/math/splines.hpp"

namespace {

constexpr double natural_end = 1e30;

/// Gram and Schmidt's method, in place.
void orthonormalise(const std::vector<dvector>& basis) {
  for (std::size_t k = 0; k < basis.size(); ++k) {
    for (std::size_t j = 0; j < k; ++j) basis[k] -= basis[k] * basis[j] * basis[j];
    basis[k] /= norm(basis[k]);
  }
}

dvar_matrix tridiagonal(const dvar_vector& diagonal, const dvar_vector& beside) {
  dvar_matrix m(diagonal.indexmin(), diagonal.indexmax(), diagonal.indexmin(), diagonal.indexmax());
  for (int i = m.rowmin(); i <= m.rowmax(); ++i) {
    m(i, i) = diagonal(i);
    if (i == m.rowmin()) continue;
    m(i, i - 1) = beside(i);
    m(i - 1, i) = beside(i);
  }
  return m;
}

}  // namespace

// ADMB passes these results by const reference.

ADMB_REPLACEABLE dvector solve(const dmatrix& a, const dvector& b, const double& log_det, double& sign) {
  int whole_sign = 0;
  const_cast<double&>(log_det) = ln_det(a, whole_sign);
  sign = whole_sign;
  return solve(a, b);
}

ADMB_REPLACEABLE dvar_vector solve(const dvar_matrix& a, const dvar_vector& b, const prevariable& log_det,
                                   const int& sign) {
  log_det.cell() = ln_det(a, const_cast<int&>(sign)).cell();
  return solve(a, b);
}

ADMB_REPLACEABLE dvar_matrix solve(const dvar_matrix& a, const dvar_matrix& b, const prevariable& log_det,
                                   const prevariable& sign) {
  int whole_sign = 0;
  log_det.cell() = ln_det(a, whole_sign).cell();
  sign.cell() = {static_cast<double>(whole_sign), 0};
  return solve(a, b);
}

ADMB_REPLACEABLE dmatrix inv(const dmatrix& a, const double& log_det, const int& sign) {
  const_cast<double&>(log_det) = ln_det(a, const_cast<int&>(sign));
  return inv(a);
}

ADMB_REPLACEABLE dvector csolve(const dmatrix& a, const dvector& b) { return solve(a, b); }

// Models pass the result to their own back substitution, so this is not Eigen's: the pivots are ADMB's, each the
// largest relative to the largest element of its row.
ADMB_REPLACEABLE void ludcmp(const dmatrix& a, const ivector& exchanges, const double& sign) {
  admb::require_square("ludcmp", a);
  dvector row_sizes(a.rowmin(), a.rowmax());
  for (int i = a.rowmin(); i <= a.rowmax(); ++i) row_sizes(i) = max(fabs(a(i)));
  const_cast<double&>(sign) = 1;
  for (int k = a.rowmin(); k <= a.rowmax(); ++k) {
    int best = k;
    for (int i = k; i <= a.rowmax(); ++i) {
      if (std::fabs(a(i, k)) / row_sizes(i) >= std::fabs(a(best, k)) / row_sizes(best)) best = i;
    }
    exchanges(k) = best;
    if (best != k) {
      std::swap_ranges(a(k).begin(), a(k).end(), a(best).begin());
      std::swap(row_sizes(k), row_sizes(best));
      const_cast<double&>(sign) *= -1;
    }
    for (int i = k + 1; i <= a.rowmax() && a(k, k) != 0; ++i) {
      a(i, k) /= a(k, k);
      for (int j = k + 1; j <= a.rowmax(); ++j) a(i, j) -= a(i, k) * a(k, j);
    }
  }
}

ADMB_REPLACEABLE void ludcmp_index(const dmatrix& a, const ivector& order, const double& sign) {
  const ivector exchanges(a.rowmin(), a.rowmax());
  ludcmp(a, exchanges, sign);
  order.fill_seqadd(a.rowmin(), 1);
  for (int k = a.rowmin(); k <= a.rowmax(); ++k) std::swap(order(k), order(exchanges(k)));
}

ADMB_REPLACEABLE dmatrix eigenvectors(const dmatrix& a, const dvector& values) {
  values.self().shift(1) = eigenvalues(a);
  return eigenvectors(a);
}

ADMB_REPLACEABLE dvar_vector get_eigen_values(const dvar_vector& diagonal, const dvar_vector& beside) {
  return eigenvalues(tridiagonal(diagonal, beside));
}

ADMB_REPLACEABLE dvector get_eigen_values(const dvector& diagonal, const dvector& beside) {
  return value(eigenvalues(tridiagonal(diagonal, beside)));
}

ADMB_REPLACEABLE dvector get_eigen_values(const dvector& diagonal, const dvector& beside, const dmatrix& axes) {
  axes.self() = axes * value(eigenvectors(tridiagonal(diagonal, beside)));
  return get_eigen_values(diagonal, beside);
}

ADMB_REPLACEABLE double dot(const dmatrix& a, const dmatrix& b) { return sum(elem_prod(a, b)); }

ADMB_REPLACEABLE dvar_matrix empirical_covariance(const dvar_matrix& x, const imatrix& is_missing) {
  const dvar_matrix known = use_shape(x);
  for (int i = x.rowmin(); i <= x.rowmax(); ++i) {
    for (int j = x.colmin(); j <= x.colmax(); ++j) {
      if (is_missing(i, j) == 0) known(i, j) = x(i, j);
    }
  }
  return empirical_covariance(known);
}

ADMB_REPLACEABLE dmatrix use_shape(const dmatrix& m) {
  dmatrix zeros;
  zeros.allocate(m);
  return zeros;
}

ADMB_REPLACEABLE dvar_matrix use_shape(const dvar_matrix& m) {
  dvar_matrix zeros;
  zeros.allocate(m);
  return zeros;
}

ADMB_REPLACEABLE imatrix operator*(const imatrix& a, const imatrix& b) {
  imatrix product;
  product = value(a) * value(b);
  return product;
}

ADMB_REPLACEABLE dmatrix operator*(const d3_array& a, const dvector& v) {
  dmatrix products(a.indexmin(), a.indexmax());
  for (int i = a.indexmin(); i <= a.indexmax(); ++i) products(i) = a(i) * v;
  return products;
}

ADMB_REPLACEABLE dmatrix orthpoly_constant_begin(int n, int degree, int level_at_start) {
  return orthpoly_constant_begin_end(n, degree, level_at_start, degree + 1, 1);
}

ADMB_REPLACEABLE dmatrix orthpoly_constant_begin_end(int n, int degree, int level_at_start, int end_degree,
                                                     int level_at_end) {
  const int start = max(level_at_start, 1);
  const dmatrix powers(0, degree, 1, n);
  for (int k = 0; k <= degree; ++k) {
    const int end = k >= end_degree ? n - level_at_end + 1 : n;
    for (int j = 1; j <= n; ++j) powers(k, j) = std::pow((max(min(j, end), start) - start + 1.0) / n, k);
    // With a level end, ADMB sets the level start to 1, not to where the rest begins.
    if (end_degree <= degree && start > 1) powers(k).sub(1, start) = 1;
  }
  orthonormalise({powers.begin(), powers.end()});
  return trans(powers);
}

ADMB_REPLACEABLE d4_array orthpoly2(int row_degree, int column_degree, int rows, int columns) {
  dvector y(1, rows);
  dvector x(1, columns);
  y.fill_seqadd(0, 1.0 / (rows - 1));
  x.fill_seqadd(0, 1.0 / (columns - 1));
  std::vector<dvector> basis;
  for (int a = 0; a <= row_degree; ++a) {
    for (int b = 0; b <= column_degree; ++b) basis.push_back(VEC(outer_prod(pow(y, a), pow(x, b))));
  }
  orthonormalise(basis);
  d4_array surfaces(0, row_degree, 0, column_degree, 1, rows, 1, columns);
  for (int a = 0; a <= row_degree; ++a) {
    for (int b = 0; b <= column_degree; ++b) fill(surfaces(a, b), basis[a * (column_degree + 1) + b]);
  }
  return surfaces;
}

ADMB_REPLACEABLE dvar_matrix splie2(const dvector& x, const dvector& /*y*/, const dvar_matrix& heights) {
  dvar_matrix second(heights.rowmin(), heights.rowmax());
  for (int i = heights.rowmin(); i <= heights.rowmax(); ++i)
    second(i) = spline(x, heights(i), natural_end, natural_end);
  return second;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): ADMB's signature.
ADMB_REPLACEABLE dvariable splin2(const dvector& x, const dvector& y, dvar_matrix heights, dvar_matrix& second,
                                  const double& at_y, const double& at_x) {
  const dvar_vector across(heights.rowmin(), heights.rowmax());
  for (int i = heights.rowmin(); i <= heights.rowmax(); ++i) across(i) = splint(x, heights(i), second(i), at_x);
  return splint(y, across, spline(y, across, natural_end, natural_end), at_y);
}
