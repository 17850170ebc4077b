#include "admb/inference/hessian.hpp"

#include "admb/inference/directions.hpp"
#include "admb/tape/linearisation.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

Vector gradient_slope(Objective& objective, const Vector& x, const Vector& step) {
  const Vector ahead = objective.evaluate(x + step).gradient;
  return (ahead - objective.evaluate(x - step).gradient) / 2;
}

}  // namespace

std::optional<ExactHessian> hessian_of_recording(Eigen::Index inputs, const Tape& differentiated) {
  const std::optional<LinearGraph> graph = Linearisation::for_hessian(differentiated, inputs);
  if (!graph) return std::nullopt;
  ExactHessian result{Matrix(inputs, inputs), graph->work()};
  graph->hessian(result.matrix.data());
  return result;
}

Matrix hessian_from_differences(Objective& objective, const Vector& x) {
  Matrix hessian(x.size(), x.size());
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    const double step = 1e-6 * std::max(1.0, std::fabs(x[i]));
    hessian.row(i) = gradient_slope(objective, x, step * Vector::Unit(x.size(), i)) / step;
  }
  return hessian;
}

CheckedHessian checked_hessian(Replay& replay, const Vector& x) {
  Objective& objective = replay.objective();
  Point at;
  std::optional<ExactHessian> exact = hessian_of_recording(x.size(), replay.tape_for_hessian(x, at));
  if (exact && exact->matrix.allFinite()) {
    const Vector scales = natural_scales(x, exact->matrix.diagonal());
    // Truncation spoils a long step and rounding a short one, so the Hessian stands if either bears it out.
    for (const double length : {1e-6, 1e-8, 1e-4}) {
      const Vector step = length * scales.cwiseProduct(random_direction(x.size(), 1));
      const Vector size = exact->matrix.cwiseAbs() * step.cwiseAbs();
      const auto bears_out = [&](const Vector& slope) {
        return ((slope - exact->matrix * step).array().abs() <= 1e-4 * size.array() + 1e-9 * length).all();
      };
      const Vector ahead = objective.evaluate(x + step).gradient;
      if (bears_out(ahead - at.gradient) || bears_out((ahead - objective.evaluate(x - step).gradient) / 2)) return {std::move(exact->matrix), true};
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
