#include "admb/hessian/covariance.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <limits>
#include <numeric>
#include <random>

namespace admb {
namespace {

constexpr double unused_curvature = 1e-20;

/// A singular matrix's least eigenvalue lies so far below the rest that a few iterations find it.
constexpr int iterations_for_verdict = 6;

/// How far from 0 rounding can move an eigenvalue of a matrix with a unit diagonal. The first term is for the sums over
/// the data that make each element, and the second for the factorisation.
double rounding_in_eigenvalues(Eigen::Index size) {
  return 1e-12 + 2 * std::numeric_limits<double>::epsilon() * static_cast<double>(size);
}

/// How far the errors of differences can move the eigenvalue of `direction`, in a matrix with a unit diagonal.
double differencing_error(const Matrix& asymmetry, const Vector& direction) {
  constexpr double least = 1e-9;  // A small matrix can be symmetric by chance.
  constexpr double most = 1e-6;   // More asymmetry comes from corners or from a value(), not from errors.
  constexpr double margin = 10;
  const Vector weights = direction.cwiseAbs();
  return std::clamp(margin * weights.dot(asymmetry * weights), least, most);
}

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

/// For a symmetric matrix with a unit diagonal that has no Cholesky factor.
void invert_indefinite(const Matrix& scaled, Curvature& result) {
  const double rounding = rounding_in_eigenvalues(scaled.rows());
  // One that is merely singular has a factor once it is shifted, which costs far less than its eigenvectors.
  if (const auto factor = CholeskyFactor::of(scaled + rounding * Matrix::Identity(scaled.rows(), scaled.cols()))) {
    result.flat = heaviest(least_eigenpair(*factor, iterations_for_verdict).vector);
    return;
  }
  const Eigen::SelfAdjointEigenSolver<Matrix> spectrum(scaled);
  result.flat = heaviest(spectrum.eigenvectors().col(0));
  if (spectrum.eigenvalues().cwiseAbs().minCoeff() < rounding) return;
  result.covariance = spectrum.eigenvectors() * spectrum.eigenvalues().cwiseInverse().asDiagonal() *
                      spectrum.eigenvectors().transpose();
  result.log_determinant = spectrum.eigenvalues().array().abs().log().sum();
}

}  // namespace

Eigenpair least_eigenpair(const CholeskyFactor& factor, int iterations) {
  // A start with no pattern is not at right angles to the eigenvector of any model.
  std::mt19937 random(1);
  Eigenpair pair{HUGE_VAL, factor.pivots()};
  for (double& component : pair.vector) component = std::ldexp(static_cast<double>(random()), -32) - 0.5;
  pair.vector.normalize();
  for (int i = 0; i < iterations; ++i) {
    pair.vector = factor.solve(pair.vector);
    pair.value = 1 / pair.vector.stableNorm();
    pair.vector *= pair.value;
  }
  return pair;
}

Curvature invert_hessian(const Matrix& hessian, bool is_exact) {
  Curvature result;
  const Eigen::Index n = hessian.rows();
  Matrix asymmetry;
  if (!is_exact) asymmetry = (hessian - hessian.transpose()).cwiseAbs() / 2;
  Matrix symmetric = hessian;
  symmetrise(symmetric);
  for (Eigen::Index i = 0; i < n; ++i) {
    if (!symmetric.col(i).allFinite()) result.flat.push_back(i);
    if (!symmetric.col(i).isZero(0)) continue;
    result.unused.push_back(i);
    symmetric(i, i) = unused_curvature;
  }
  if (!result.flat.empty()) return result;

  const Vector diagonal = symmetric.diagonal();
  const Vector unit = diagonal.unaryExpr([](double d) { return d == 0 ? 1 : 1 / std::sqrt(std::fabs(d)); });
  symmetric = unit.asDiagonal() * symmetric * unit.asDiagonal();
  if (auto factor = CholeskyFactor::of(std::move(symmetric))) {
    const Eigenpair least = least_eigenpair(*factor, iterations_for_verdict);
    const bool is_singular = !(least.value > rounding_in_eigenvalues(n));
    const bool may_be_singular =
        !is_exact && least.value < differencing_error(unit.asDiagonal() * asymmetry * unit.asDiagonal(), least.vector);
    if (is_singular || may_be_singular) result.flat = heaviest(least.vector);
    if (is_singular) return result;
    result.log_determinant = 2 * factor->pivots().array().log().sum();
    result.covariance = std::move(*factor).inverse();
  } else {
    // The attempt has used up the matrix, which is quicker to make again than always to copy.
    symmetric = (hessian + hessian.transpose()) / 2;
    symmetric.diagonal() = diagonal;
    invert_indefinite(unit.asDiagonal() * symmetric * unit.asDiagonal(), result);
    if (!result.covariance) return result;
  }
  *result.covariance = unit.asDiagonal() * *result.covariance * unit.asDiagonal();
  result.log_determinant -= 2 * unit.array().log().sum();
  return result;
}

void symmetrise(Matrix& square) {
  constexpr Eigen::Index tile = 32;  // A square of this size and its mirror image stay in the cache.
  for (Eigen::Index left = 0; left < square.cols(); left += tile) {
    for (Eigen::Index top = 0; top <= left; top += tile) {
      for (Eigen::Index j = left; j < std::min(left + tile, square.cols()); ++j) {
        for (Eigen::Index i = top; i < std::min(top + tile, j); ++i)
          square(i, j) = square(j, i) = (square(i, j) + square(j, i)) / 2;
      }
    }
  }
}

}  // namespace admb
