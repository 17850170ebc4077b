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
  bool has_task = false;            ///< It is one of the runs of a review.
  std::optional<int> start;         ///< Which of -best_of its fit is.

  [[nodiscard]] bool only_tries_start() const { return start && !runs_chain; }
};

/// What a model program's flags ask for. docs/flags.md explains each.
struct RunOptions {
  static constexpr int most_replicates = 100000, most_starts = 1000;

  ProblemOptions problem;
  FitRequest fit;
  std::optional<PolishRequest> polish;
  int best_of = 0;
  bool estimates = true, finds_hessian = true, finds_errors = true, writes_eigenvectors = false;
  bool maps_by_logistic = false;

  // Instead of a fit.
  bool evaluates_draws = false, only_checks = false;
  std::optional<int> timed_gradients;

  // After it.
  bool profiles = false;               ///< Those of the likeprof_numbers.
  bool may_have_further_runs = false;  ///< For a review, whose flags are read later.
  std::optional<SamplingOptions> sampling;
  int replicates = 0;
  bool is_replicate = false;
  double jitter = 0;
  bool writes_html = false, writes_json = false;

  ConsoleOptions console;
  bool prints_profile = false;
  JobRole job;

  /// -jitter perturbs the replicates if there are any, or else the later starts of -best_of, or else this run's fit.
  [[nodiscard]] bool jitters_own_fit() const { return jitter > 0 && replicates == 0 && (best_of == 0 || is_replicate); }
  /// What a job that is no replicate must not be given.
  [[nodiscard]] std::vector<std::string_view> flags_for_replicates_only() const {
    return replicates > 0 && best_of == 0 ? std::vector<std::string_view>{"-jitter"} : std::vector<std::string_view>{};
  }
  /// Whether a chain is to take its shape from an earlier fit, whose standard errors should then stay.
  [[nodiscard]] bool rests_on_earlier_fit() const { return sampling && !finds_errors; }
};

/// Throws if a flag's value is not one that it takes, or if flags contradict each other.
[[nodiscard]] RunOptions read_options(CommandLine flags);

/// Which replicate a run with these flags is, and the seed of any of its replicates.
[[nodiscard]] int replicate_in(const CommandLine& flags);
[[nodiscard]] int seed_of(std::int64_t replicate, const CommandLine& flags);

}  // namespace admb
