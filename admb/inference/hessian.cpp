#include "admb/inference/hessian.hpp"

#include "admb/inference/directions.hpp"
#include "admb/tape/linearisation.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

// Typical times in nanoseconds; only their ratios matter.
constexpr double per_entry = 25, per_slot = 3, per_constant = 1, per_sweep_term = 0.25, per_factor_term = 0.1;
constexpr double linearising = 4;  // In gradients.

double cost_of(double work, Eigen::Index inputs) {
  const auto n = static_cast<double>(inputs);
  return linearising + (per_sweep_term * work * (n + 16) + per_factor_term * n * n * n) / gradient_time();
}

Vector gradient_slope(Objective& objective, const Vector& x, const Vector& step) {
  const Vector ahead = objective.evaluate(x + step).gradient;
  return (ahead - objective.evaluate(x - step).gradient) / 2;
}

}  // namespace

double gradient_time() {
  return 2000 + per_entry * static_cast<double>(tape.entries().size()) +
         per_slot * static_cast<double>(tape.slot_count()) + per_constant * static_cast<double>(tape.data_size());
}

std::optional<ExactHessian> hessian_of_recording(Eigen::Index inputs) {
  const std::optional<LinearGraph> graph = Linearisation::for_hessian(tape, inputs);
  if (!graph) return std::nullopt;
  ExactHessian result{Matrix(inputs, inputs), cost_of(graph->work(), inputs)};
  graph->hessian(result.matrix.data());
  return result;
}

double likely_hessian_cost(Eigen::Index inputs) {
  return cost_of(2.0 * static_cast<double>(tape.slot_count()), inputs);
}

Matrix hessian_from_differences(Objective& objective, const Vector& x) {
  Matrix hessian(x.size(), x.size());
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    const double step = 1e-6 * std::max(1.0, std::fabs(x[i]));
    hessian.row(i) = gradient_slope(objective, x, step * Vector::Unit(x.size(), i)) / step;
  }
  return hessian;
}

CheckedHessian checked_hessian(Objective& objective, const Vector& x) {
  const Point at = objective.evaluate(x);
  if (std::optional<ExactHessian> exact = hessian_of_recording(x.size()); exact && exact->matrix.allFinite()) {
    const Vector scales = natural_scales(x, exact->matrix.diagonal());
    // Truncation spoils a long step and rounding a short one, so the Hessian stands if either bears it out.
    for (const double length : {1e-6, 1e-8, 1e-4}) {
      const Vector step = length * scales.cwiseProduct(random_direction(x.size(), 1));
      const Vector predicted = exact->matrix * step;
      const Vector error = (gradient_slope(objective, x, step) - predicted).cwiseAbs();
      const Vector size = exact->matrix.cwiseAbs() * step.cwiseAbs();
      if ((error.array() <= 1e-4 * size.array() + 1e-9 * length).all()) return {std::move(exact->matrix), true};
    }
  }
  return {hessian_from_differences(objective, x), false};
}

Matrix jacobian_of_recording(const Objective& objective, std::span<const Cell> outputs, Eigen::Index inputs) {
  Matrix jacobian(outputs.size(), inputs);
  constexpr std::size_t few = 4;  // Reverse sweeps for these cost less than linearising.
  if (const auto graph = outputs.size() > few ? Linearisation::for_jacobian(tape, inputs, outputs) : std::nullopt) {
    graph->jacobian(jacobian.data());
    if (jacobian.allFinite()) return jacobian;
  }
  for (Eigen::Index i = 0; i < jacobian.rows(); ++i) jacobian.row(i) = objective.gradient_of(outputs[i]);
  return jacobian;
}

}  // namespace admb
