#pragma once

#include <optional>
#include <span>

#include "admb/inference/objective.hpp"

namespace admb {

/// Roughly how many nanoseconds the last recording and its gradient took. Counted, not timed, so that fits repeat.
[[nodiscard]] double gradient_time();

struct ExactHessian {
  Matrix matrix;
  double cost;  ///< Roughly, in evaluations of the gradient.
};

/// The Hessian of the recording that was last differentiated, unless it holds hand-written adjoint code.
[[nodiscard]] std::optional<ExactHessian> hessian_of_recording(Eigen::Index inputs);

/// A guess at that cost before any has been computed.
[[nodiscard]] double likely_hessian_cost(Eigen::Index inputs);

/// From central differences of gradients, row by row and not symmetrised.
[[nodiscard]] Matrix hessian_from_differences(Objective& objective, const Vector& x);

struct CheckedHessian {
  Matrix matrix;
  bool is_exact;
};

/// The exact Hessian at x, unless differences of gradients contradict it, as they do where a model takes a value()
/// or sits on a corner. Then it is made from differences.
[[nodiscard]] CheckedHessian checked_hessian(Objective& objective, const Vector& x);

/// The derivatives of variables of the last recording: a row for each.
[[nodiscard]] Matrix jacobian_of_recording(const Objective& objective, std::span<const Cell> outputs,
                                           Eigen::Index inputs);

}  // namespace admb
