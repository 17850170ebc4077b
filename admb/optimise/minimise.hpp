#pragma once

#include <functional>

#include "admb/objective/derivative_check.hpp"
#include "admb/objective/hessian.hpp"
#include "admb/objective/replay.hpp"

namespace admb {

enum class FitMethod {
  /// BFGS, with exact Hessians and replays where they pay, and a test that the result is a minimum.
  standard,
  /// Evaluates the model's own code where ADMB would and nowhere else, and stops when ADMB would. It has no use for
  /// FitOptions::memory, check or wants_hessian.
  admb
};

struct FitOptions {
  double gradient_limit = 1e-4;
  int most_evaluations = 1000;
  int memory = 0;  ///< If not 0, the limited-memory method with this many steps, and no Hessians for its metric.
  /// Where findings go; null for no checks. They run at the start, at the end, and after every so many evaluations.
  DerivativeCheck* check = nullptr;
  int check_interval = 200;
  /// Whether the result is an estimate, and not only the start of another phase. Only then is it tested for a minimum,
  /// and its derivatives checked whatever that costs. Other ends and starts are checked when they can be afforded.
  bool is_last = true;
  Namer name = [](Eigen::Index i) { return "parameter " + std::to_string(i + 1); };
  /// Called after the first evaluation and each iteration, with their counts so far. It may evaluate the objective if
  /// it returns true.
  std::function<bool(const Point&, int iterations, int evaluations)> watch;
  FitMethod method = FitMethod::standard;
  /// Whether the caller needs the Hessian at the result. The test for a minimum then uses it, whatever it costs.
  bool wants_hessian = false;
  /// The Hessian at a point near the start, if one is known, for the first steps.
  const Matrix* first_hessian = nullptr;
};

struct Fit {
  enum class Ending { converged, out_of_evaluations, stuck };
  Point point;
  Ending ending;
  int iterations, evaluations;
  /// At `point`, if it was wanted and the fit came by it. It has yet to pass checked_hessian().
  std::optional<CheckedHessian> hessian;
};

/// Says why the objective or its gradient is not finite where a fit was to start.
struct UnusableStart : Error {
  explicit UnusableStart(const Error& reason) : Error(reason) {}
};

/// Minimises from `start`. Throws UnusableStart if the objective or its gradient is not finite there. The model is left
/// evaluated somewhere near the result, not at it. An Interruption ends it as if it had used up its evaluations.
///
/// A last phase by the standard method has converged only if its gradient is within the limit, and its curvature shows
/// no way further down (see optimality.hpp). So a fit can have a small gradient and yet not have converged.
[[nodiscard]] Fit minimise(Replay& replay, const Vector& start, const FitOptions& options);

}  // namespace admb
