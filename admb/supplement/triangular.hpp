#pragma once

#include "admb/arrays/array.hpp"

/// Cholesky factors of matrices that may not be positive definite, and solves with triangular matrices.

/// Row i has the columns from the first to i.
class lower_triangular_dmatrix : public dmatrix {
 public:
  lower_triangular_dmatrix(int first, int last);
};

/// If the matrix is not positive definite, these set `failed` to 1, and the result means nothing.
dmatrix choleski_decomp_positive(const dmatrix& m, const int& failed);
dmatrix choleski_decomp_error(const dmatrix& m, int& failed);
lower_triangular_dmatrix lower_triangular_choleski_decomp_positive(const dmatrix& m, const int& failed);
dvector choleski_solve_error(dmatrix m, dvector& b, int& failed);
dvariable ln_det_choleski_error(const dvar_matrix& m, int& failed);
/// The same for -m.
dmatrix choleski_decomp_neghess_error(const dmatrix& m, int& failed);
dvector choleski_solve_neghess_error(dmatrix m, dvector& b, int& failed);

/// Raises each squared pivot to at least `floor`.
dmatrix choleski_decomp_positive(const dmatrix& m, double floor);
/// Passes each squared pivot through posfun, and sets `penalty` to the sum of its penalties.
dvar_matrix choleski_decomp_positive(const dvar_matrix& m, double floor, dvariable& penalty);
/// The matrix that has that factor.
dvar_matrix positive_definite_matrix(const dvar_matrix& m, double floor, dvariable& penalty);

dvector solve(const lower_triangular_dmatrix& lower, const dvector& b);
dvector solve_trans(const lower_triangular_dmatrix& lower, const dvector& b);
dvector lower_triangular_solve_trans(const dmatrix& lower, const dvector& b);
dvar_vector lower_triangular_solve_trans(const dvar_matrix& lower, const dvar_vector& b);
/// log |det|, and the determinant's sign.
double lower_triangular_ln_det(const dmatrix& lower, int& sign);
dvariable lower_triangular_ln_det(const dvar_matrix& lower, int& sign);

/// As a square matrix: with zeros above the diagonal, transposed, or mirrored.
dmatrix fillout(const lower_triangular_dmatrix& lower);
dmatrix fillout_trans(const lower_triangular_dmatrix& lower);
dmatrix symmetrize(const lower_triangular_dmatrix& lower);
