#pragma once

#include "admb/arrays/array.hpp"

/// Densities of compositions, such as catches at age. Each returns the negative logarithm with all its constants. It
/// takes one composition as vectors, or one in each row of two matrices; the next argument is then one value, or one
/// for each row. Shares need not add up to 1.
///
/// They yield to a model's own functions and variables of the same names, as those of rows.hpp do.
namespace admb {

/// Multinomial counts whose chances have a Dirichlet distribution, with parameters concentration * shares.
template <class = void>
dvariable ddirmultinom(const Value& counts, const Value& shares, const Value& concentration);

/// Observed shares that are in proportion to predicted * exp(e), where e is a stationary AR(1) process over the classes
/// (Francis 2014, Fisheries Research 151). It is the density of all the observed shares but one.
template <class = void>
dvariable dlogistic_normal(const Value& observed, const Value& predicted, const Value& sd,
                           const Scalar& correlation = 0.0);

}  // namespace admb
