#pragma once

#include "admb/math/linear_algebra.hpp"

/// The less common forms of the functions of matrices.

/// These also set log |det(a)| and the determinant's sign.
dvector solve(const dmatrix& a, const dvector& b, const double& log_det, double& sign);
dvar_vector solve(const dvar_matrix& a, const dvar_vector& b, const prevariable& log_det, const int& sign = 0);
dvar_matrix solve(const dvar_matrix& a, const dvar_matrix& b, const prevariable& log_det, const prevariable& sign);
dmatrix inv(const dmatrix& a, const double& log_det, const int& sign);
dvector csolve(const dmatrix& a, const dvector& b);

/// Overwrites `a` with L - I + U, for its rows in the order that `order` is given, and sets `sign` to that order's.
void ludcmp_index(const dmatrix& a, const ivector& order, const double& sign);
/// The same, where `exchanges` tells for each row in turn which other it changed places with.
void ludcmp(const dmatrix& a, const ivector& exchanges, const double& sign);

/// Also fills `values`, which is renumbered from 1.
dmatrix eigenvectors(const dmatrix& a, const dvector& values);
/// The eigenvalues of a tridiagonal matrix, where beside(i) joins rows i - 1 and i.
dvar_vector get_eigen_values(const dvar_vector& diagonal, const dvar_vector& beside);
dvector get_eigen_values(const dvector& diagonal, const dvector& beside);
/// Also multiplies `axes` by the eigenvectors.
dvector get_eigen_values(const dvector& diagonal, const dvector& beside, const dmatrix& axes);

/// The sum of the products of their elements.
double dot(const dmatrix& a, const dmatrix& b);
/// X'X / n, where the elements that `is_missing` marks count as 0.
dvar_matrix empirical_covariance(const dvar_matrix& x, const imatrix& is_missing);
/// Zeros in the shape of m.
dmatrix use_shape(const dmatrix& m);
dvar_matrix use_shape(const dvar_matrix& m);
imatrix operator*(const imatrix& a, const imatrix& b);
/// Each slice times v.
dmatrix operator*(const d3_array& a, const dvector& v);

/// As orthpoly, for polynomials that are level over the first `level_at_start` points, and from degree `end_degree` up
/// over the last `level_at_end` too.
dmatrix orthpoly_constant_begin(int n, int degree, int level_at_start);
dmatrix orthpoly_constant_begin_end(int n, int degree, int level_at_start, int end_degree, int level_at_end);
/// Element (a, b) is the orthonormal polynomial of degrees a and b on a grid.
d4_array orthpoly2(int row_degree, int column_degree, int rows, int columns);

/// The two steps of a natural bicubic spline through heights(i, j) at column x(j) and row y(i): the second derivatives
/// along each row, and then the value at a point.
dvar_matrix splie2(const dvector& x, const dvector& y, const dvar_matrix& heights);
dvariable splin2(const dvector& x, const dvector& y, dvar_matrix heights, dvar_matrix& second, const double& at_y,
                 const double& at_x);
