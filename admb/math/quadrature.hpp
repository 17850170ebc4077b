#pragma once

#include "admb/math/summaries.hpp"

/// Each of these fills the nodes and the weights of a rule with as many points as they have elements.
void gauss_legendre(double from, double to, const dvector& nodes, const dvector& weights);
template <class = void>
void gauss_legendre(const dvector& nodes, const dvector& weights) {
  gauss_legendre(0, 1, nodes, weights);
}
/// For the integral of f(x) exp(-x^2). The nodes fall.
void gauss_hermite(const dvector& nodes, const dvector& weights);
/// For the integral of f(x) itself, where f is like a standard normal density.
void normalized_gauss_hermite(const dvector& nodes, const dvector& weights);

/// Columns `skip` to `degree` are the orthonormal polynomials on the points 1..n.
dmatrix orthpoly(int n, int degree, int skip = 0);

namespace admb {

/// Romberg's integral of f, from 2^halvings + 1 points.
template <class Function>
dvariable romberg(const Function& f, const prevariable& from, const prevariable& to, int halvings) {
  const dvariable width = to - from;
  const dvar_vector estimates(0, halvings);
  dvariable heights = 0.5 * (f(from) + f(to));
  estimates(0) = width * heights;
  for (int level = 1; level <= halvings; ++level) {
    const long intervals = 1L << level;
    for (long i = 1; i < intervals; i += 2) heights += f(from + width * std::ldexp(static_cast<double>(i), -level));
    estimates(level) = width * heights / static_cast<double>(intervals);
    for (int k = level - 1; k >= 0; --k) {
      estimates(k) = estimates(k + 1) + (estimates(k + 1) - estimates(k)) / (std::ldexp(1.0, 2 * (level - k)) - 1);
    }
  }
  return estimates(0);
}

}  // namespace admb
