#include "admb/objective/hessian.hpp"

#include "admb/objective/directions.hpp"
#include "admb/tape/linearisation.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

Vector gradient_slope(Objective& objective, const Vector& x, const Vector& step) {
  const Vector ahead = objective.evaluate(x + step).gradient;
  return (ahead - objective.evaluate(x - step).gradient) / 2;
}

/// The Hessian of a tape that was differentiated at `at`, if gradients by the model's own code bear it out.
std::optional<Matrix> borne_out_hessian(Objective& objective, Replay* replay, const Tape& differentiated,
                                        const Point& at) {
  std::optional<ExactHessian> exact = hessian_of_recording(at.x.size(), differentiated);
  if (!exact || !exact->matrix.allFinite()) return std::nullopt;
  const Vector scales = natural_scales(at.x, exact->matrix.diagonal());
  // Truncation spoils a long step and rounding a short one, so the Hessian stands if either bears it out.
  for (const double length : {1e-6, 1e-8, 1e-4}) {
    const Vector step = length * scales.cwiseProduct(random_direction(at.x.size(), 1));
    const Vector size = exact->matrix.cwiseAbs() * step.cwiseAbs();
    const auto bears_out = [&](const Vector& slope) {
      return ((slope - exact->matrix * step).array().abs() <= 1e-4 * size.array() + 1e-9 * length).all();
    };
    // Only two sides show a corner at the estimate. A replay that agrees on one side can serve for the other.
    const Vector ahead = objective.evaluate(at.x + step).gradient;
    const Point behind = replay != nullptr && bears_out(ahead - at.gradient) ? replay->evaluate(at.x - step)
                                                                             : objective.evaluate(at.x - step);
    if (bears_out((ahead - behind.gradient) / 2)) return std::move(exact->matrix);
  }
  return std::nullopt;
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

CheckedHessian checked_hessian(Replay& replay, const Point& estimate) {
  Objective& objective = replay.objective();
  if (!objective.is_recorded()) return {hessian_from_differences(objective, estimate.x), false};
  if (const Tape* fused = replay.fused_tape_at(estimate)) {
    if (std::optional<Matrix> exact = borne_out_hessian(objective, &replay, *fused, estimate))
      return {std::move(*exact), true};
  }
  if (std::optional<Matrix> exact = borne_out_hessian(objective, nullptr, tape, objective.evaluate(estimate.x)))
    return {std::move(*exact), true};
  return {hessian_from_differences(objective, estimate.x), false};
}

Matrix jacobian_of_recording(const Objective& objective, std::span<const Cell> outputs, Eigen::Index inputs) {
  Matrix jacobian(outputs.size(), inputs);
  constexpr std::size_t few = 4;  // Reverse sweeps for these cost less than linearising.
  if (const auto graph = outputs.size() > few ? Linearisation::for_jacobian(tape, inputs, outputs) : std::nullopt) {
    graph->jacobian(jacobian.data());
    if (jacobian.allFinite()) return jacobian;
  }
  for (Eigen::Index i = 0; i < jacobian.rows(); ++i) jacobian.row(i) = objective.gradient_of(outputs[i]).head(inputs);
  return jacobian;
}

}  // namespace admb
