#pragma once

#include "admb/analysis/fit.hpp"
#include "admb/cli/console.hpp"
#include "admb/cli/sampling_flags.hpp"

namespace admb {

/// The part that a run plays for the one that started it.
struct JobRole {
  std::optional<std::string> home;  ///< That run's folder; nothing if the user started this one.
  bool runs_chain = false;          ///< One of -chains, which that run has set up.
  bool fits_again = false;          ///< Before its chain, where retracing that run's fit did not serve.
};

/// What a model program's flags ask for. docs/flags.md explains each.
struct RunOptions {
  ProblemOptions problem;
  FitRequest fit;
  std::optional<PolishRequest> polish;
  bool estimates = true, finds_hessian = true, finds_errors = true, writes_eigenvectors = false;
  bool maps_by_logistic = false;

  // Instead of a fit.
  bool evaluates_draws = false, only_checks = false;
  std::optional<int> timed_gradients;

  // After it.
  bool profiles = false;
  std::optional<SamplingOptions> sampling;
  int replicates = 0;
  double jitter = 0;
  bool writes_html = false, writes_json = false;

  ConsoleOptions console;
  bool prints_profile = false;
  JobRole job;

  /// Whether a chain is to take its shape from an earlier fit, whose standard errors should then stay.
  [[nodiscard]] bool rests_on_earlier_fit() const { return sampling && !finds_errors; }
};

/// Throws if a flag's value is not one that it takes, or if flags contradict each other.
[[nodiscard]] RunOptions read_options(CommandLine flags);

/// Which replicate a run with these flags is, and the seed of any of its replicates.
[[nodiscard]] int replicate_in(const CommandLine& flags);
[[nodiscard]] int seed_of(std::int64_t replicate, const CommandLine& flags);

}  // namespace admb
