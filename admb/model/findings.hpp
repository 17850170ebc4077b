#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "admb/optimise/profile_curve.hpp"
#include "admb/sampling/convergence.hpp"

namespace admb {

/// What a run has found so far, for its report and for the steps that follow the fit. NaN stands for what is unknown.
struct Findings {
  struct Quantity {
    std::string name;  ///< As R writes it: a, v[1] or m[1,2].
    double value = NAN, error = NAN;
    double low = NAN, high = NAN, gradient = NAN;  ///< A parameter's bounds, and the derivative in its internal value.
    int phase = 0;

    template <class Archive>
    void store(Archive& archive) {
      archive(name, value, error);
    }
  };

  struct Step {
    int evaluations;
    double objective, steepest;
  };
  struct Phase {
    int number, parameters, iterations, evaluations;
    bool has_converged;
    double objective, steepest, gradient_limit;
    std::vector<Step> path;
  };

  enum class Hessian { not_computed, unusable, doubtful, positive };

  struct Profile {
    std::string name;
    double estimate, error;
    ProfileCurve curve;
  };

  struct Chain {
    std::int64_t iterations, warmup, divergences, deepest_trees, evaluations;
    double acceptance, step;
  };
  struct Sampling {
    std::string method;
    std::vector<Chain> chains;
    int pooled_chains = 0;  ///< Those that have kept any draw.
    std::size_t draws_each = 0;
    std::vector<std::string> names;
    std::vector<DrawSummary> summaries;
    std::vector<std::vector<double>> traces;  ///< By name: equally spaced draws of each chain, one after another.
    std::vector<std::string> complaints;
  };

  struct Replicate {
    int index, seed;
    std::string status, optimum, message;
    double objective = NAN, steepest = NAN;
  };
  struct Replicates {
    std::vector<Replicate> rows;
    std::string verdict;
    bool has_better_optimum = false;
  };

  struct Stage {
    std::string name;
    double seconds;
  };

  std::vector<Phase> phases;
  std::vector<Quantity> parameters, derived;
  Hessian hessian = Hessian::not_computed;
  std::vector<float> correlations;  ///< Of the parameters: the rows below the diagonal, one after another.
  std::string derivative_check, replay;
  int derivative_mismatches = 0;
  std::vector<Profile> profiles;
  std::optional<Sampling> sampling;
  std::optional<Replicates> replicates;
  std::vector<Stage> stages;
};

[[nodiscard]] Findings& findings();

}  // namespace admb
