#pragma once

#include <functional>
#include <span>
#include <vector>

#include "admb/base/matrix.hpp"

namespace admb {

/// The correlations of some estimates. Those of values that are derived from parameters are worked out when they are
/// asked for, so that memory grows only in step with their number.
class Correlations {
 public:
  Correlations() = default;
  /// From the upper triangle of a covariance matrix, and the standard errors of its rows.
  Correlations(Matrix covariance, const Vector& errors);
  /// Of parameters and then derived values, by the delta method. `covariance` is that of the internal values x,
  /// `slopes` holds the parameters' derivatives in x, and `jacobian` a row of derivatives for each derived value.
  Correlations(const Matrix& covariance, const Vector& slopes, const Matrix& jacobian);

  [[nodiscard]] Eigen::Index size() const { return errors_.size(); }
  [[nodiscard]] const Vector& errors() const { return errors_; }

  /// Calls visit(i, row) for each i below `count`, where `row` holds the correlations of i with 0, 1, ... i. An
  /// estimate whose error is 0 has correlations of 0.
  void for_each_row(Eigen::Index count,
                    const std::function<void(Eigen::Index i, std::span<const double> row)>& visit) const;

 private:
  /// The covariances of `count` estimates from `first`, each with all those up to the last of them, by columns.
  [[nodiscard]] Matrix covariances(Eigen::Index first, Eigen::Index count) const;

  Matrix leading_;  ///< The covariance of the first estimates.
  Vector slopes_, errors_;
  Matrix derivatives_;  ///< In x: a column for each of the others.
  Matrix with_x_;       ///< Their covariances with x, likewise.
};

}  // namespace admb
