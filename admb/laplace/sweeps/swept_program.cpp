#include "admb/laplace/sweeps/swept_program.hpp"

#include "admb/laplace/inner_problem.hpp"

namespace admb {

SweptProgram::SweptProgram(Algebra& algebra, Ref objective, std::span<const Ref> guards)
    : sweeps_(EffectSteps(algebra, objective, guards)), hessian_(sweeps_), fixed_(algebra, {&sweeps_.fixed, 1}) {}

Eigen::Map<Vector> SweptProgram::of_effects(std::vector<double>& by_slot) const {
  return {by_slot.data() + EffectSteps::first_effect, sweeps_.effects};
}

void SweptProgram::set_parameters(const Vector& x) {
  fixed_.set_parameters(x);
  sweeps_.set_fixed(fixed_.compute(0));
}

void SweptProgram::set_effects(const Vector& u) { of_effects(sweeps_.values) = u; }

const Vector& SweptProgram::compute(std::size_t stage) {
  Vector& result = results_[stage];
  if (stage == InnerProblem::block_terms) {
    sweeps_.forward();
    result = Vector::Constant(1, sweeps_.values[sweeps_.objective_slot]);
  } else if (stage == InnerProblem::gradient) {
    sweeps_.backward();
    result = of_effects(sweeps_.adjoints);
  } else if (stage == InnerProblem::hessian) {
    result = hessian_.entries();
  } else {
    result = Vector::Zero(InnerProblem::broken_shortcuts + 1);
    result[InnerProblem::objective] = sweeps_.values[sweeps_.objective_slot];
    for (const Index guard : sweeps_.guard_slots) result[InnerProblem::guards] += sweeps_.values[guard];
  }
  return result;
}

/// By a sweep for each parameter or for each effect, whichever are fewer.
Matrix SweptProgram::jacobian(std::size_t stage, Eigen::Index parameters) {
  if (stage != InnerProblem::gradient) throw std::logic_error("a swept program has the Jacobian only of its gradient");
  constexpr Eigen::Index most_fixed_slopes = 20'000'000;
  const Eigen::Index effects = sweeps_.effects;
  Matrix result(effects, parameters);
  if (effects <= parameters || std::ssize(sweeps_.fixed) * parameters > most_fixed_slopes) {
    for (Eigen::Index effect = 0; effect < effects; ++effect) {
      seed(stage, Vector::Unit(effects, effect));
      effect_slopes(stage);
      result.row(effect) = parameter_slopes().head(parameters);
    }
    return result;
  }
  const Matrix of_fixed = fixed_.jacobian(0, parameters);
  for (Eigen::Index parameter = 0; parameter < parameters; ++parameter) {
    for (Eigen::Index i = 0; i < of_fixed.rows(); ++i)
      sweeps_.tangents[sweeps_.fixed_slots[i]] = of_fixed(i, parameter);
    sweeps_.take_back(true, true);
    result.col(parameter) = of_effects(sweeps_.slopes);
    std::ranges::fill(sweeps_.slopes, 0.0);
  }
  return result;
}

void SweptProgram::seed(std::size_t stage, const Vector& weights) {
  if (stage == InnerProblem::gradient) {
    of_effects(sweeps_.tangents) += weights;
    has_tangents_ = true;
  } else if (stage == InnerProblem::hessian) {
    hessian_.seed(weights);
    has_tangents_ = true;
  } else {
    sweeps_.slopes[sweeps_.objective_slot] += weights[InnerProblem::objective];
  }
}

Vector SweptProgram::effect_slopes(std::size_t /*last_stage*/) {
  sweeps_.take_back(std::exchange(has_tangents_, false));
  Vector slopes = of_effects(sweeps_.slopes);
  of_effects(sweeps_.slopes).setZero();
  return slopes;
}

Vector SweptProgram::parameter_slopes() {
  Vector seeds(sweeps_.fixed.size());
  for (Eigen::Index i = 0; i < seeds.size(); ++i) seeds[i] = std::exchange(sweeps_.slopes[sweeps_.fixed_slots[i]], 0);
  fixed_.seed(0, seeds);
  fixed_.effect_slopes(0);
  return fixed_.parameter_slopes();
}

double SweptProgram::time(std::size_t stage) const {
  if (stage == InnerProblem::hessian) return hessian_.time();
  return stage == InnerProblem::whole ? 0 : sweeps_.time / 2;
}

double SweptProgram::mode_time() const {
  constexpr double gradients = 8;               // For Newton's method, and as much again on the way back.
  constexpr double hessians = 3;                // The slopes of one cost two.
  constexpr double time_a_cubed_effect = 0.08;  // Two factors and an inverse.
  return gradients * sweeps_.time + hessians * hessian_.time() + fixed_.mode_time() / 4 +
         time_a_cubed_effect * std::pow(sweeps_.effects, 3);
}

}  // namespace admb
