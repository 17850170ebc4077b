#include "admb/math/quadrature.hpp"

#include <Eigen/Eigenvalues>
#include <map>
#include <numbers>

#include "admb/base/never_destroyed.hpp"
#include "admb/base/replaceable.hpp"
#include "admb/math/matrices.hpp"

namespace {

/// The rule for a symmetric weight function of this total mass, whose orthonormal polynomials obey
/// x p[k] = link(k + 1) p[k + 1] + link(k) p[k - 1]. The nodes are eigenvalues (Golub and Welsch 1969), and rise.
void gauss_rule(double (*link)(int), double mass, const dvector& nodes, const dvector& weights) {
  admb::require_same_range("a quadrature rule", nodes, weights);
  const int n = nodes.size();
  if (n == 0) return;
  thread_local auto& known = admb::never_destroyed<std::map<std::pair<double, int>, Eigen::VectorXd>>();
  Eigen::VectorXd& roots = known[{mass, n}];
  if (roots.size() == 0) {
    Eigen::VectorXd links(n - 1);
    for (int k = 1; k < n; ++k) links[k - 1] = link(k);
    roots = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>()
                .computeFromTridiagonal(Eigen::VectorXd::Zero(n), links, Eigen::EigenvaluesOnly)
                .eigenvalues();
  }
  for (int i = 0; i < n; ++i) {
    double before = 0;
    double p = 1;
    double squares = 1;
    for (int k = 1; k < n; ++k) {
      before = std::exchange(p, (roots[i] * p - (k > 1 ? link(k - 1) : 0) * before) / link(k));
      squares += p * p;
    }
    nodes.begin()[i] = roots[i];
    weights.begin()[i] = mass / squares;
  }
}

}  // namespace

ADMB_REPLACEABLE void gauss_legendre(double from, double to, const dvector& nodes, const dvector& weights) {
  gauss_rule([](int k) { return k / std::sqrt(4.0 * k * k - 1); }, 2, nodes, weights);
  nodes.self() = (from + to) / 2 + (to - from) / 2 * nodes;
  weights *= (to - from) / 2;
}

ADMB_REPLACEABLE void gauss_hermite(const dvector& nodes, const dvector& weights) {
  gauss_rule([](int k) { return std::sqrt(k / 2.0); }, std::sqrt(std::numbers::pi), nodes, weights);
  nodes *= -1;
}

ADMB_REPLACEABLE void normalized_gauss_hermite(const dvector& nodes, const dvector& weights) {
  gauss_hermite(nodes, weights);
  weights *= std::numbers::sqrt2 * exp(square(nodes));
  nodes *= std::numbers::sqrt2;
}

ADMB_REPLACEABLE dmatrix orthpoly(int n, int degree, int skip) {
  const dvector points(1, n);
  points.fill_seqadd(1, 1);
  const dmatrix basis(0, degree, 1, n);
  for (int k = 0; k <= degree; ++k) {
    basis(k) = k == 0 ? pow(points, 0) : elem_prod(points, basis(k - 1));
    for (int j = 0; j < k; ++j) basis(k) -= basis(k) * basis(j) * basis(j);
    basis(k) /= norm(basis(k));
  }
  return trans(basis.sub(skip, degree));
}
