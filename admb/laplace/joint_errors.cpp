#include "admb/laplace/joint_errors.hpp"

#include "admb/hessian/dense.hpp"

namespace admb {

JointErrors::JointErrors(Laplace::Spread spread, const Matrix& covariance, const Vector& slopes,
                         const Matrix& in_parameters, SparseRows in_effects)
    : factor_(std::move(spread.factor)), effects_(spread.mode.size()), covariance_(covariance) {
  const Eigen::Index n = slopes.size();
  const Eigen::Index derived = in_parameters.rows();
  sparse_.starts.resize(n + 1);
  for (Index effect = 0; effect < effects_; ++effect) {
    sparse_.effects.push_back(effect);
    sparse_.starts.push_back(effect + 1);
  }
  for (Eigen::Index i = 1; i <= derived; ++i) sparse_.starts.push_back(effects_ + in_effects.starts[i]);
  sparse_.effects.insert(sparse_.effects.end(), in_effects.effects.begin(), in_effects.effects.end());
  sparse_.values = Vector::Ones(effects_ + in_effects.values.size());
  sparse_.values.tail(in_effects.values.size()) = in_effects.values;

  through_parameters_.setZero(n, n + effects_ + derived);  // T, transposed.
  through_parameters_.diagonal() = slopes;
  through_parameters_.rightCols(derived) = in_parameters.transpose();
  for (Eigen::Index i = n; i < through_parameters_.cols(); ++i) {
    const double* value = values_of(i);
    for (const Index effect : effects_of(i))
      through_parameters_.col(i) += *value++ * spread.slopes.row(effect).transpose();
  }
  factor_.invert();
}

std::span<const Index> JointErrors::effects_of(Eigen::Index i) const {
  return {sparse_.effects.data() + sparse_.starts[i], sparse_.effects.data() + sparse_.starts[i + 1]};
}

Vector JointErrors::errors() const {
  Vector variances =
      transposed_product(covariance_, through_parameters_).cwiseProduct(through_parameters_).colwise().sum();
  for (Eigen::Index i = 0; i < variances.size(); ++i)
    variances[i] += factor_.inverse_form(effects_of(i), {values_of(i), effects_of(i).size()});
  return variances.cwiseMax(0.0).cwiseSqrt();
}

Matrix JointErrors::covariance(const std::vector<Eigen::Index>& chosen) const {
  const Matrix through = through_parameters_(Eigen::indexing::all, chosen);
  Matrix result = transposed_product(through, transposed_product(covariance_, through));
  for (Eigen::Index j = 0; j < result.cols(); ++j) {
    if (effects_of(chosen[j]).empty()) continue;
    Vector row = Vector::Zero(effects_);
    const double* value = values_of(chosen[j]);
    for (const Index effect : effects_of(chosen[j])) row[effect] = *value++;
    const Vector solved = factor_.solve(row);
    for (Eigen::Index i = 0; i < result.rows(); ++i) {
      value = values_of(chosen[i]);
      for (const Index effect : effects_of(chosen[i])) result(i, j) += *value++ * solved[effect];
    }
  }
  return result;
}

}  // namespace admb
