#pragma once

#include <optional>
#include <span>

#include "admb/objective/replay.hpp"

namespace admb {

struct ExactHessian {
  Matrix matrix;
  double work;  ///< Of its LinearGraph.
};

/// The Hessian of what a tape was last differentiated for, unless it holds hand-written adjoint code.
[[nodiscard]] std::optional<ExactHessian> hessian_of_recording(Eigen::Index inputs, const Tape& differentiated = tape);

/// From central differences of gradients, row by row and not symmetrised. Each step is a small share of the standard
/// error that the parameter's own curvature implies, so its units do not matter. A row takes two gradients, and more
/// where the first step proves unsuitable. After an Interruption the remaining rows are NaN. A computed objective's
/// own Hessian takes their place, if one such difference bears it out.
[[nodiscard]] Matrix hessian_from_differences(Objective& objective, const Vector& x);

struct CheckedHessian {
  Matrix matrix;
  bool is_exact;
};

/// The exact Hessian at the estimate, unless differences of gradients contradict it, as they do where a model takes a
/// value() or sits on a corner. Then it is made from differences. `known` is one that was found at this estimate
/// before, such as Fit::hessian; it is returned if the model still bears it out.
[[nodiscard]] CheckedHessian checked_hessian(Replay& replay, const Point& estimate,
                                             std::optional<CheckedHessian> known = std::nullopt);

/// The derivatives of variables of the last recording in its first inputs: a row for each.
[[nodiscard]] Matrix jacobian_of_recording(const Objective& objective, std::span<const Cell> outputs,
                                           Eigen::Index inputs);

}  // namespace admb
