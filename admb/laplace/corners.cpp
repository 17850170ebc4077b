#include "admb/laplace/corners.hpp"

namespace admb {

Corners::Corners(std::vector<Corner> corners, const SparseCholesky& factor)
    : lower_(Matrix::Zero(std::ssize(corners), std::ssize(corners))) {
  constexpr double least_share = 1e-8;  // Of a jump's square that must lie outside the span of the others.
  for (Corner& corner : corners) {
    const Eigen::Index k = size();
    const Vector solved = factor.solve(corner.in_effects.toDense());
    const double whole = corner.in_effects.dot(solved);
    const Vector row = lower_.topLeftCorner(k, k).triangularView<Eigen::Lower>().solve(crossing_of(solved));
    const double own = whole - row.squaredNorm();
    if (!(own > least_share * whole)) continue;
    lower_.row(k).head(k) = row;
    lower_(k, k) = std::sqrt(own);
    list_.push_back(std::move(corner));
  }
  lower_.conservativeResize(size(), size());
}

Corners::Solution Corners::solve(const SparseCholesky& factor, const Vector& force, const Vector& crossing) const {
  Vector free_move = factor.solve(force);
  if (list_.empty()) return {std::move(free_move), {}};
  const Vector halfway = lower_.triangularView<Eigen::Lower>().solve(crossing_of(free_move) - crossing);
  const Vector multipliers = lower_.transpose().triangularView<Eigen::Upper>().solve(halfway);
  return {factor.solve(force - in_effects(multipliers, force.size())), multipliers};
}

Vector Corners::crossing_of(const Vector& move) const {
  return Vector::NullaryExpr(size(), [&](Eigen::Index k) { return list_[k].in_effects.dot(move); });
}

Vector Corners::crossing_for(const Vector& change) const {
  return Vector::NullaryExpr(size(), [&](Eigen::Index k) { return -list_[k].in_parameters.dot(change); });
}

Vector Corners::in_effects(const Vector& weights, Eigen::Index effects) const {
  Vector total = Vector::Zero(effects);
  for (Eigen::Index k = 0; k < size(); ++k) total += weights[k] * list_[k].in_effects;
  return total;
}

Vector Corners::in_parameters(const Vector& weights, Eigen::Index parameters) const {
  Vector total = Vector::Zero(parameters);
  for (Eigen::Index k = 0; k < size(); ++k) total += weights[k] * list_[k].in_parameters;
  return total;
}

}  // namespace admb
