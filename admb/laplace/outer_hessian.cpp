// The Hessian of the Laplace objective in the parameters. The objective is f at the mode plus half of log det(H). The
// Hessian of the first is the Schur complement of f's own, in parameters and effects together. It is mostly the larger
// part by far, and one recording gives it exactly.
#include "admb/laplace/outer_hessian.hpp"

#include "admb/base/interruption.hpp"
#include "admb/hessian/dense.hpp"
#include "admb/objective/directions.hpp"
#include "admb/objective/hessian.hpp"

namespace admb {
namespace {

/// The gradient of log det(H) / 2 - w'g, where g is the gradient in the effects with their barrier. Where g stays 0,
/// that is the log-determinant's share of the objective, whatever the multipliers w are.
struct DeterminantSlopes {
  Vector in_parameters, in_effects;
};

/// `factor` is work space. Nothing unless H is positive definite.
std::optional<DeterminantSlopes> determinant_slopes(InnerProgram& program, SparseCholesky& factor, const Bounds& bounds,
                                                    const Vector& x, const Vector& u, const Vector& multipliers) {
  program.set_parameters(x);
  program.set_effects(u);
  program.compute(InnerProblem::block_terms);
  program.compute(InnerProblem::gradient);
  if (!factor.factorise(program.compute(InnerProblem::hessian), {}).empty()) return std::nullopt;
  factor.seed_log_pivots(Vector::Ones(u.size()));
  program.seed(InnerProblem::hessian, factor.entry_slopes());
  program.seed(InnerProblem::gradient, -multipliers);
  Vector in_effects = program.effect_slopes(InnerProblem::hessian);
  if (bounds.low.size() > 0) in_effects -= bounds.curvatures(u).cwiseProduct(multipliers);
  return DeterminantSlopes{program.parameter_slopes(), std::move(in_effects)};
}

}  // namespace

std::optional<HessianAtMode> hessian_at_mode(ModeFinder& finder, const Vector& x) {
  const Vector& mode = finder.mode();
  const Eigen::Index n = x.size(), q = mode.size();
  if (!finder.evaluate(x, mode).is_finite()) return std::nullopt;
  const std::optional<ExactHessian> joint = hessian_of_recording(n + q);
  if (!joint || !joint->matrix.allFinite()) return std::nullopt;
  Matrix in_effects = joint->matrix.bottomRightCorner(q, q);
  if (finder.model().bounds.low.size() > 0) in_effects.diagonal() += finder.model().bounds.curvatures(mode);
  const std::optional<CholeskyFactor> factor = CholeskyFactor::of(std::move(in_effects));
  if (!factor) return std::nullopt;
  const Matrix across = joint->matrix.bottomLeftCorner(q, n);
  Matrix slopes(q, n);
  for (Eigen::Index i = 0; i < n; ++i) slopes.col(i) = -factor->solve(across.col(i));
  return HessianAtMode{joint->matrix.topLeftCorner(n, n) + transposed_product(across, slopes), std::move(slopes)};
}

std::optional<Matrix> hessian_at_fixed_effects(ModeFinder& finder, const Vector& x) {
  constexpr double step_length = 1e-7;  // In the units of natural_scales().
  InnerProgram& program = *finder.problem().program;
  const auto slopes_at = [&](const Vector& parameters) {
    program.set_parameters(parameters);
    program.set_effects(finder.mode());
    for (std::size_t stage = 0; stage <= InnerProblem::whole; ++stage) program.compute(stage);
    program.seed(InnerProblem::whole, Vector::Ones(1));
    program.effect_slopes(InnerProblem::whole);
    return program.parameter_slopes();
  };
  const Vector steps = step_length * natural_scales(x, {});
  const Vector here = slopes_at(x);
  Matrix hessian(x.size(), x.size());
  for (Eigen::Index i = 0; i < x.size(); ++i)
    hessian.col(i) = (slopes_at(x + steps[i] * Vector::Unit(x.size(), i)) - here) / steps[i];
  if (!hessian.allFinite() || (hessian.diagonal().array() == 0).any()) return std::nullopt;
  return (hessian + hessian.transpose()) / 2;
}

std::optional<Matrix> laplace_hessian(ModeFinder& finder, const Vector& x) {
  // In the units of natural_scales(), and at least in standard errors. They balance truncation against rounding.
  constexpr double step_length = 1e-6, least_step = 1e-8;
  std::optional<HessianAtMode> at_mode = hessian_at_mode(finder, x);
  if (!at_mode) return std::nullopt;
  Matrix& hessian = at_mode->matrix;
  const Eigen::ArrayXd errors = hessian.diagonal().array().abs().rsqrt();
  const Vector steps = (step_length * natural_scales(x, hessian.diagonal()).array())
                           .max(errors.isInf().select(0.0, least_step * errors));

  SparseCholesky factor = *finder.problem().factor;
  Vector multipliers = Vector::Zero(finder.mode().size());
  const auto slopes_at = [&](const Vector& parameters, const Vector& effects) {
    return determinant_slopes(*finder.problem().program, factor, finder.model().bounds, parameters, effects,
                              multipliers);
  };
  // With multipliers that leave no slope in the effects, the curvature of the mode's path does not count.
  std::optional<DeterminantSlopes> here = slopes_at(x, finder.mode());
  if (!here) return std::nullopt;
  multipliers = finder.problem().factor->solve(here->in_effects);
  here = slopes_at(x, finder.mode());
  const Matrix& mode_slopes = at_mode->mode_slopes;
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    Vector ahead = x;
    ahead[i] += steps[i];
    const double step = ahead[i] - x[i];
    const std::optional<DeterminantSlopes> there = slopes_at(ahead, finder.mode() + step * mode_slopes.col(i));
    if (!there || Interruption::has_come()) return std::nullopt;
    const Vector through_mode = mode_slopes.transpose() * (there->in_effects - here->in_effects);
    hessian.row(i) += (there->in_parameters - here->in_parameters + through_mode) / step;
  }
  return std::move(hessian);
}

}  // namespace admb
