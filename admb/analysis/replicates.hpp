#pragma once

#include <algorithm>
#include <optional>

#include "admb/analysis/problem.hpp"

namespace admb {

/// What a run of the model found, in brief.
struct FitOutcome {
  double objective = NAN, steepest = NAN;
  bool has_converged = false;
  std::vector<Quantity> parameters, derived;

  template <class Archive>
  void store(Archive& archive) {
    archive(objective, steepest, has_converged, parameters, derived);
  }
};

/// Of a run that has no outcome if it failed.
[[nodiscard]] inline const char* status_of(const std::optional<FitOutcome>& outcome) {
  if (!outcome) return "failed";
  return outcome->has_converged ? "converged" : "not converged";
}

/// One of several runs of a model.
struct Replicate {
  int index = 0, seed = 0;
  std::optional<FitOutcome> outcome;  ///< Nothing if it failed.
  std::string failure;
  /// How its estimates fare in the first run's objective: "better", "same", "worse" or "other objective".
  std::string optimum;

  [[nodiscard]] const char* status() const { return status_of(outcome); }
  [[nodiscard]] double objective() const { return outcome ? outcome->objective : NAN; }
  [[nodiscard]] double steepest() const { return outcome ? outcome->steepest : NAN; }
};

struct Replicates {
  std::vector<Replicate> rows;  ///< By index. The first is the problem's own fit.
  int best = 0;                 ///< The one whose estimates are best in that fit's objective.
  double best_objective = NAN;
  std::string verdict;

  [[nodiscard]] bool has_better_optimum() const { return best > 0; }
  [[nodiscard]] std::ptrdiff_t failures() const {
    return std::ranges::count_if(rows, [](const Replicate& row) { return !row.outcome; });
  }
};

/// Two objectives that differ by less than this count as the same.
constexpr double same_objective = 1e-3;

/// Tries each replicate's estimates in the problem's objective, and leaves the model at its own estimate. The first row
/// must hold the outcome of that estimate.
[[nodiscard]] Replicates compare_replicates(Problem& problem, const Estimate& estimate, std::vector<Replicate> rows);

/// The outcome of a fit from one of several starts, of which the lowest is kept.
struct StartOutcome {
  std::string minimiser;
  double jitter = 0;
  Replicate run;
};

}  // namespace admb
