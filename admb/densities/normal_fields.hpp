#pragma once

#include "admb/densities/sparse_matrix.hpp"

/// Normal densities of correlated values. Each returns the negative logarithm with all its constants, as statsLib's do,
/// and links no random effects that its precision matrix does not. Every argument may be data or variable.
///
/// They yield to a model's own functions and variables of the same names, as those of rows.hpp do.
namespace admb {

/// `x` is a vector, or a matrix whose rows are independent. `mean` is one value, one row, or has the shape of `x`.
template <class = void>
dvariable dmvnorm(const Value& x, const Value& mean, const Value& covariance);

/// A stationary AR(1) process with mean 0, along a vector or along each row of a matrix. `sd` is that of a value, not
/// of a step.
template <class = void>
dvariable dar1(const Value& x, const Scalar& correlation, const Scalar& sd);
/// The separable product of two over a matrix: x(i,j) and x(k,l) have the correlation
/// between_rows^|i-k| between_columns^|j-l|.
template <class = void>
dvariable dar1(const Value& x, const Scalar& between_rows, const Scalar& between_columns, const Scalar& sd);

/// A Gaussian Markov random field with mean 0. `x` is a vector, or a matrix each of whose rows is such a field; those
/// follow one another as a stationary AR(1) process. `precision` lists both its triangles.
template <class = void>
dvariable dgmrf(const Value& x, const SparseList& precision, const Scalar& between_rows = 0.0);

}  // namespace admb
