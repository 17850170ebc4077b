#include "admb/hessian/covariance.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>

#include "admb/hessian/dense.hpp"

namespace admb {
namespace {

constexpr double singular = 1e-13;  // An eigenvalue or pivot below this is rounding error.

std::vector<Eigen::Index> heaviest(const Vector& direction) {
  constexpr std::size_t most_named = 8;
  const Vector weights = direction.cwiseAbs();
  std::vector<Eigen::Index> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&, least = 0.1 * weights.maxCoeff()](Eigen::Index i) { return weights[i] < least; });
  std::ranges::stable_sort(order, std::greater(), [&](Eigen::Index i) { return weights[i]; });
  order.resize(std::min(order.size(), most_named));
  return order;
}

}  // namespace

Curvature invert_hessian(Matrix hessian) {
  Curvature result;
  const Eigen::Index n = hessian.rows();
  for (Eigen::Index i = 0; i < n; ++i) {
    if (!hessian.col(i).allFinite()) result.flat.push_back(i);
    if (!hessian.col(i).isZero(0)) continue;
    result.unused.push_back(i);
    hessian(i, i) = 1e-20;
  }
  if (!result.flat.empty()) return result;

  const Vector unit = hessian.diagonal().unaryExpr([](double d) { return d == 0 ? 1 : 1 / std::sqrt(std::fabs(d)); });
  hessian = unit.asDiagonal() * hessian * unit.asDiagonal();
  Matrix inverse;
  if (const auto factor = CholeskyFactor::of(hessian); factor && factor->pivots().minCoeff() > std::sqrt(singular)) {
    inverse = factor->inverse();
    result.log_determinant = 2 * factor->pivots().array().log().sum();
  } else {
    const Eigen::SelfAdjointEigenSolver<Matrix> spectrum(hessian);
    result.flat = heaviest(spectrum.eigenvectors().col(0));
    if (spectrum.eigenvalues().cwiseAbs().minCoeff() < singular) return result;
    inverse = spectrum.eigenvectors() * spectrum.eigenvalues().cwiseInverse().asDiagonal() *
              spectrum.eigenvectors().transpose();
    result.log_determinant = spectrum.eigenvalues().array().abs().log().sum();
  }
  result.covariance = unit.asDiagonal() * inverse * unit.asDiagonal();
  result.log_determinant -= 2 * unit.array().log().sum();
  return result;
}

}  // namespace admb
