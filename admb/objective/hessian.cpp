#include "admb/objective/hessian.hpp"

#include <algorithm>

#include "admb/base/interruption.hpp"
#include "admb/hessian/linear_graph.hpp"
#include "admb/objective/directions.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

/// The gradients a step to either side in one parameter.
struct CentralDifference {
  double step;
  Vector slopes;    ///< A row of the Hessian.
  double midpoint;  ///< The mean of the two derivatives in that parameter.
};

CentralDifference central_difference(Objective& objective, const Vector& x, Eigen::Index i, double step) {
  Vector ahead = x;
  Vector behind = x;
  ahead[i] += step;
  behind[i] -= step;
  const Point high = objective.evaluate(ahead);
  const Point low = objective.evaluate(behind);
  // An objective that has overflowed can still have a gradient, of 0.
  if (!high.is_finite() || !low.is_finite()) return {step, Vector::Constant(x.size(), NAN), NAN};
  return {step, (high.gradient - low.gradient) / (ahead[i] - behind[i]), (high.gradient[i] + low.gradient[i]) / 2};
}

/// How far from straight the derivative in parameter i runs across a difference, given its value in the middle. It is
/// about the relative error where rounding causes it, and that error's square root where truncation does.
double bend_of(const CentralDifference& difference, Eigen::Index i, double middle) {
  if (!difference.slopes.allFinite() || difference.slopes[i] == 0) return HUGE_VAL;
  return std::fabs((difference.midpoint - middle) / (difference.step * difference.slopes[i]));
}

/// Whether a longer step has done harm. On a plateau, as of a variance near 0, the curvature changes within a tiny
/// share of a standard error.
bool is_worse(const CentralDifference& longer, const CentralDifference& shorter, Objective& objective, const Vector& x,
              Eigen::Index i) {
  constexpr double slight_bend = 0.02;
  if (!longer.slopes.allFinite()) return true;
  if (bend_of(longer, i, shorter.midpoint) <= slight_bend) return false;
  const double middle = objective.evaluate(x).gradient[i];
  return bend_of(longer, i, middle) > bend_of(shorter, i, middle);
}

Vector hessian_row(Objective& objective, const Vector& x, Eigen::Index i) {
  // Steps in standard errors. Rounding spoils one that is too short, and truncation one that is too long.
  constexpr double shortest = 3e-7, ideal = 1e-4, longest = 1e-2;
  constexpr double largest_change = 1e4;  // Of the step in one try, since a bad step gives a poor curvature.
  constexpr int most_tries = 7;
  const double least_step = 1e-13 * std::fabs(x[i]);  // Some hundreds of the parameter's last digit.

  CentralDifference row = central_difference(objective, x, i, 1e-6 * std::max(1.0, std::fabs(x[i])));
  for (int tries = 1; tries < most_tries; ++tries) {
    const bool is_unused = row.midpoint == 0 && row.slopes.isZero(0);
    const double length = row.slopes.allFinite() ? row.step * std::sqrt(std::fabs(row.slopes[i])) : HUGE_VAL;
    if (is_unused || (length >= shortest && length <= longest)) break;
    const double step = row.step * std::clamp(ideal / length, 1 / largest_change, largest_change);
    CentralDifference next = central_difference(objective, x, i, std::max(step, least_step));
    if (step > row.step && is_worse(next, row, objective, x, i)) break;
    row = std::move(next);
    if (step <= least_step) break;
  }
  return row.slopes;
}

/// Whether differences of gradients bear out an exact Hessian. `replay` may be null.
bool is_borne_out(const Matrix& hessian, Objective& objective, Replay* replay, const Point& at) {
  if (!hessian.allFinite()) return false;
  const Vector scales = natural_scales(at.x, hessian.diagonal());
  // Truncation spoils a long step and rounding a short one, so the Hessian stands if either bears it out.
  for (const double length : {1e-6, 1e-8, 1e-4}) {
    const Vector step = length * scales.cwiseProduct(random_direction(at.x.size(), 1));
    const Vector expected = hessian * step;
    Vector size = Vector::Zero(step.size());
    for (Eigen::Index j = 0; j < step.size(); ++j) size += (hessian.col(j) * step[j]).cwiseAbs();
    const auto agrees = [&](const Vector& slope) {
      return ((slope - expected).array().abs() <= 1e-4 * size.array() + 1e-9 * length).all();
    };
    // Only two sides show a corner at the estimate. A replay that agrees on one side can serve for the other.
    const Vector ahead = objective.evaluate(at.x + step).gradient;
    const Point behind = replay != nullptr && agrees(ahead - at.gradient) ? replay->evaluate(at.x - step)
                                                                          : objective.evaluate(at.x - step);
    if (agrees((ahead - behind.gradient) / 2)) return true;
  }
  return false;
}

/// The Hessian of a tape that was differentiated at `at`, if it is borne out.
std::optional<Matrix> borne_out_hessian(Objective& objective, Replay* replay, const Tape& differentiated,
                                        const Point& at) {
  std::optional<ExactHessian> exact = hessian_of_recording(at.x.size(), differentiated);
  if (!exact || !is_borne_out(exact->matrix, objective, replay, at)) return std::nullopt;
  return std::move(exact->matrix);
}

/// Whether a Hessian that was found earlier is still that of the model, which may have changed in its report.
bool still_holds(const CheckedHessian& known, Replay& replay, const Point& estimate) {
  Objective& objective = replay.objective();
  if (known.is_exact) return is_borne_out(known.matrix, objective, replay.is_ready() ? &replay : nullptr, estimate);
  return !objective.is_recorded() || objective.evaluate(estimate.x).gradient == estimate.gradient;
}

}  // namespace

std::optional<ExactHessian> hessian_of_recording(Eigen::Index inputs, const Tape& differentiated) {
  const std::optional<LinearGraph> graph = LinearGraph::for_hessian(differentiated, inputs);
  if (!graph) return std::nullopt;
  ExactHessian result{Matrix(inputs, inputs), graph->work()};
  graph->hessian(result.matrix.data());
  return result;
}

Matrix hessian_from_differences(Objective& objective, const Vector& x) {
  if (!objective.is_recorded()) {
    std::optional<Matrix> own = objective.computed()->hessian(x);
    if (own && is_borne_out(*own, objective, nullptr, {x})) return std::move(*own);
  }
  Matrix hessian = Matrix::Constant(x.size(), x.size(), NAN);
  for (Eigen::Index i = 0; i < x.size() && !Interruption::has_come(); ++i)
    hessian.row(i) = hessian_row(objective, x, i);
  return hessian;
}

CheckedHessian checked_hessian(Replay& replay, const Point& estimate, std::optional<CheckedHessian> known) {
  if (known && still_holds(*known, replay, estimate)) return std::move(*known);
  known.reset();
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
  Matrix jacobian = Matrix::Constant(std::ssize(outputs), inputs, NAN);
  constexpr std::size_t few = 4;  // Reverse sweeps for these cost less than linearising.
  if (const auto graph = outputs.size() > few ? LinearGraph::for_jacobian(tape, inputs, outputs) : std::nullopt)
    graph->jacobian(jacobian.data());
  // A forward sweep multiplies infinite slopes by 0, where a reverse sweep passes them by.
  for (Eigen::Index i = 0; i < jacobian.rows(); ++i) {
    if (!jacobian.row(i).allFinite() && std::isfinite(outputs[i].value))
      jacobian.row(i) = objective.gradient_of(outputs[i]).head(inputs);
  }
  return jacobian;
}

}  // namespace admb
