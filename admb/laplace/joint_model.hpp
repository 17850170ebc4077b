#pragma once

#include "admb/laplace/inner_newton.hpp"
#include "admb/objective/derivative_check.hpp"

namespace admb {

/// A negative log density of data and random effects, given parameters.
struct JointModel {
  /// Runs the model on the parameters and then the effects. Unless `call_ends` is null, it adds to that list the
  /// objective as each separable call leaves it.
  std::function<Cell(std::span<Cell> inputs, std::vector<Cell>* call_ends)> record;
  Eigen::Index parameters;
  Vector start;  ///< Of the effects.
  Bounds bounds;
  /// How many like groups each separable call with effects stands for; empty if one.
  Vector call_weights;
  /// The same by effect, in place of those.
  Vector effect_weights;
  Namer name = [](Eigen::Index i) { return "effect " + std::to_string(i + 1); };
  /// In place of the cheaper one.
  std::optional<Route> route;
};

}  // namespace admb
