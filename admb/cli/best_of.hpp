#pragma once

#include "admb/analysis/replicates.hpp"
#include "admb/cli/flags.hpp"

/// -best_of: fits from several starts, each as a job. The run then repeats the lowest of them itself, which gives the
/// same result, and leaves the model in the state that its later sections expect.
namespace admb {

/// How start `number`, from 1, differs from a plain fit. The odd ones use the run's own minimiser, and the even ones
/// the other. From the third on, their starting values are jittered.
struct Start {
  FitMethod method;
  double jitter;
  int seed;
};
[[nodiscard]] Start start_of(int number, const RunOptions& options);

/// Runs them all, and prints their table. Throws after Ctrl-C.
[[nodiscard]] std::vector<StartOutcome> run_starts(const RunOptions& options, const Console& console);

/// The number of the one with the lowest objective; 1 if all failed. Of those that tie, it is the first that converged.
[[nodiscard]] int lowest_start(const std::vector<StartOutcome>& starts);

}  // namespace admb
