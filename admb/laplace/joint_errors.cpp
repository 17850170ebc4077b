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
  sparse_.of_sums = std::move(in_effects.of_sums);
  sparse_.in_sums.setZero(n + effects_ + derived, sparse_.of_sums.cols());
  sparse_.in_sums.bottomRows(derived) = in_effects.in_sums;

  through_parameters_.setZero(n, n + effects_ + derived);  // T, transposed.
  through_parameters_.diagonal() = slopes;
  through_parameters_.rightCols(derived) = in_parameters.transpose();
  for (Eigen::Index i = n; i < through_parameters_.cols(); ++i) {
    const double* value = values_of(i);
    for (const Index effect : effects_of(i))
      through_parameters_.col(i) += *value++ * spread.slopes.row(effect).transpose();
  }
  through_parameters_ += transposed_product(spread.slopes, sparse_.of_sums) * sparse_.in_sums.transpose();
  factor_.invert();
  widen_factor();
}

/// A value takes a solve unless the factor has each pair of its effects. If many do not, as with contrasts against one
/// effect, it is cheaper to factorise again with those pairs in the pattern.
void JointErrors::widen_factor() {
  constexpr std::size_t most_effects = 32;  // Of a value whose pairs are worth adding.
  constexpr double analysis_in_factorisations = 30;
  constexpr std::size_t most_growth = 4;
  std::vector<Position> pairs;
  double time_of_solves = 0;
  for (Eigen::Index i = 0; i < through_parameters_.cols(); ++i) {
    const std::span<const Index> effects = effects_of(i);
    bool is_known = true;
    for (std::size_t a = 0; effects.size() <= most_effects && a < effects.size(); ++a) {
      for (const Index earlier : effects.first(a)) {
        pairs.push_back({effects[a], earlier});
        is_known = is_known && factor_.inverse_at(effects[a], earlier).has_value();
      }
    }
    if (!is_known) time_of_solves += factor_.solving_time() / 2;
  }
  if (time_of_solves <= analysis_in_factorisations * factor_.factorising_time()) return;
  const std::size_t most_fill = most_growth * (factor_.fill() + pairs.size());
  if (std::optional<SparseCholesky> wider = factor_.widened(std::move(pairs), most_fill)) {
    factor_ = std::move(*wider);
    factor_.invert();
  }
}

double JointErrors::product(Eigen::Index i, const double* by_effect) const {
  double total = 0;
  for (const double* value = values_of(i); const Index effect : effects_of(i)) total += *value++ * by_effect[effect];
  return total;
}

std::span<const Index> JointErrors::effects_of(Eigen::Index i) const {
  return {sparse_.effects.data() + sparse_.starts[i], sparse_.effects.data() + sparse_.starts[i + 1]};
}

Vector JointErrors::errors() const {
  Vector variances =
      transposed_product(covariance_, through_parameters_).cwiseProduct(through_parameters_).colwise().sum();
  for (Eigen::Index i = 0; i < variances.size(); ++i)
    variances[i] += factor_.inverse_form(effects_of(i), {values_of(i), effects_of(i).size()});
  for (Eigen::Index k = 0; k < sparse_.of_sums.cols(); ++k) {
    const Vector with_effects = factor_.solve(sparse_.of_sums.col(k));  // The covariances of one long sum.
    const Vector with_sums = sparse_.of_sums.transpose() * with_effects;
    for (Eigen::Index i = 0; i < variances.size(); ++i) {
      if (const double slope = sparse_.in_sums(i, k); slope != 0)
        variances[i] += slope * (2 * product(i, with_effects.data()) + sparse_.in_sums.row(i).dot(with_sums));
    }
  }
  return variances.cwiseMax(0.0).cwiseSqrt();
}

Matrix JointErrors::covariance(const std::vector<Eigen::Index>& chosen) const {
  const Matrix through = through_parameters_(Eigen::indexing::all, chosen);
  Matrix result = transposed_product(through, transposed_product(covariance_, through));
  const Matrix in_sums = sparse_.in_sums(chosen, Eigen::indexing::all);
  std::vector<Eigen::Index> with_effects;
  for (Eigen::Index j = 0; j < result.cols(); ++j) {
    if (!effects_of(chosen[j]).empty() || !in_sums.row(j).isZero(0)) with_effects.push_back(j);
  }
  for (std::span<const Eigen::Index> left = with_effects; !left.empty();) {
    const std::span<const Eigen::Index> some = left.first(std::min<std::size_t>(left.size(), widest_panel));
    left = left.subspan(some.size());
    Matrix solved(effects_, some.size());
    for (Eigen::Index k = 0; k < solved.cols(); ++k) solved.col(k) = sparse_.row(chosen[some[k]]);
    solved = factor_.solve_each(std::move(solved));
    for (Eigen::Index k = 0; k < solved.cols(); ++k) {
      auto column = result.col(some[k]);
      if (in_sums.cols() > 0) column += in_sums * (sparse_.of_sums.transpose() * solved.col(k));
      for (const Eigen::Index i : with_effects) column[i] += product(chosen[i], solved.col(k).data());
    }
  }
  return result;
}

}  // namespace admb
