#pragma once

#include "admb/analysis/problem.hpp"

/// Each fit starts from the problem's starting values, and takes the model through its phases in ADMB's order:
/// BETWEEN_PHASES_SECTION, the search, and REPORT_SECTION. It leaves the model at the estimate, warns if that has not
/// converged or is near a bound, and throws if a phase has no parameter or no finite objective.
namespace admb {

/// What is asked of a fit. docs/flags.md explains each.
struct FitRequest {
  std::vector<double> most_evaluations, gradient_limits;  ///< By phase. If empty, the model's own.
  int first_phase = 1;
  FitMethod method = FitMethod::standard;
  /// Whether standard errors will follow. The test for a minimum then uses the Hessian that they need.
  bool wants_hessian = true;
  int memory = 0;  ///< If not 0, the limited-memory method with this many steps.
  bool uses_simplex = false;
  std::optional<int> check_interval = 200;  ///< Nothing for no derivative check.
  /// After so many evaluations of each phase, the observer gets a comparison of every derivative.
  std::optional<int> compare_after;
};

[[nodiscard]] Estimate fit(Problem& problem, const FitRequest& request = {});

/// What is asked of Newton steps from an earlier fit.
struct PolishRequest {
  int most_steps = 5;
  double gradient_limit = 1e-12;
  /// Natural values of so many parameters, from which to start if they are better than the problem's own.
  std::function<std::optional<Vector>(Eigen::Index size)> earlier_estimates;
};

/// Only evaluates the model in the earlier phases, and takes Newton steps in the last.
[[nodiscard]] Estimate polish(Problem& problem, const FitRequest& request, const PolishRequest& newton);

/// Brings the model to the state in which another process's fit left it, with no search: each phase goes straight to
/// its end in `phases`. A model that counts its evaluations may then be in another state.
[[nodiscard]] Estimate retrace(Problem& problem, const FitRequest& request, const std::vector<PhaseResult>& phases);

/// Perturbs the starting value of every parameter that some phase estimates: by `size` times the larger of 1 and the
/// value, or by twice `size` on the logit of one with bounds, times a normal draw.
void jitter_starting_values(Problem& problem, double size, int seed);

}  // namespace admb
