#pragma once

#include <functional>

#include "admb/objective/derivative_check.hpp"
#include "admb/objective/replay.hpp"

namespace admb {

struct FitOptions {
  double gradient_limit = 1e-4;
  int most_evaluations = 1000;
  int memory = 0;  ///< If not 0, the limited-memory method with this many steps, and no Hessians.
  /// Where findings go; null for no checks. They run at the start, at the end, and after every so many evaluations.
  DerivativeCheck* check = nullptr;
  int check_interval = 200;
  /// Whether the check at the end is due whatever it costs. Other ends and starts are checked when they can be
  /// afforded.
  bool is_last = true;
  Namer name = [](Eigen::Index i) { return "parameter " + std::to_string(i + 1); };
  /// Called after the first evaluation and each iteration, with their counts so far. It may evaluate the objective if
  /// it returns true.
  std::function<bool(const Point&, int iterations, int evaluations)> watch;
};

struct Fit {
  enum class Ending { converged, out_of_evaluations, stuck };
  Point point;
  Ending ending;
  int iterations, evaluations;
};

/// Minimises from `start`. Throws, saying why, if the objective or its gradient is not finite there. The model is left
/// evaluated somewhere near the result, not at it. An Interruption ends it as if it had used up its evaluations.
///
/// BFGS does the stepping. Once its steps since the last Hessian have cost as much as a new one, the exact Hessian
/// of the current recording replaces its metric, so at worst half of the time goes to Hessians that were not needed.
/// Steps may come from replays and, at first, from single precision; the result comes from neither.
[[nodiscard]] Fit minimise(Replay& replay, const Vector& start, const FitOptions& options);

}  // namespace admb
