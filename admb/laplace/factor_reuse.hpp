#pragma once

#include "admb/laplace/inner_problem.hpp"

/// Steps towards a mode with the factor of an earlier Hessian, which cost only a gradient and a solve.
namespace admb {

/// Weighs such steps against a new factor, by counted costs. A step's *promise* is the square of its largest part in
/// standard errors. With an old factor each promise is a steady share of the last.
class ReuseRule {
 public:
  /// A step that promises less would pass for convergence with the Hessian's own factor too.
  static constexpr double close_enough = 2e-22;

  explicit ReuseRule(const InnerProblem& problem);

  /// Whether to spend a solve on seeing what an old factor promises, after a step with this promise that took it.
  [[nodiscard]] bool is_worth_a_look(double last_promise) const;
  /// Whether to take a step. `first` is the promise of the first step with this factor, and `last` that of the latest.
  [[nodiscard]] bool pays_to_go_on(double first, double last, double promise) const;
  /// Whether a step is so likely to have ended the search that it does not pay to look.
  [[nodiscard]] bool is_last(double last, double promise) const;

 private:
  double solving_time_, step_time_, factor_time_;
};

/// What the steps with one factor have shown of the Hessian's change since, by the BFGS formula (Nocedal 1980).
class StepHistory {
 public:
  void add(Vector move, Vector change_in_gradient);
  [[nodiscard]] Vector step(const SparseCholesky& factor, const Vector& gradient) const;

 private:
  struct Step {
    Vector move, change;
    double curvature;
  };
  std::vector<Step> steps_;
};

}  // namespace admb
