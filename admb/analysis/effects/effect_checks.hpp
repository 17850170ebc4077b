#pragma once

#include "admb/analysis/problem.hpp"

/// Whether a template that was not written for random effects bears having them. Each check warns of what it finds.
namespace admb {

struct EffectChecks {
  /// A parameter that scales the squares of effects, or that was freed.
  struct Variance {
    std::size_t parameter;  ///< Its place among the estimated.
    std::string name;
    /// How many terms of the form log(sd) its squares need, and the objective has. NaN if it could not be tested.
    double needed = NAN, found = NAN;
    bool lacks_constant = false;
    bool has_surplus = false;    ///< Its further log(sd) terms may belong to values that are not integrated out.
    bool is_degenerate = false;  ///< It has ended at a bound, or has run off towards 0 or infinity.
  };
  /// So many draws, in mirrored pairs, test the Laplace approximation.
  static constexpr int draws = 100;

  std::vector<Variance> variances;
  /// The objective by importance sampling less that by the Laplace approximation, at the estimate. NaN if unknown.
  double sampled_less_laplace = NAN;
  bool approximation_is_poor = false;
};

/// Nothing unless effects are integrated out, and roles have made some random or freed a parameter. It leaves the model
/// at the estimate, which must be the problem's latest.
[[nodiscard]] std::optional<EffectChecks> check_effects(Problem& problem, const Estimate& estimate);

/// Finds the variances that are degenerate. `parameters` are the estimates, with standard errors if there are any.
void check_variance_estimates(EffectChecks& checks, const std::vector<Quantity>& parameters);

/// Warns of bounded effects whose modes lie on a bound, since their standard errors are then nearly 0.
void warn_of_effects_on_bounds();

/// Warns of a freed parameter that the objective hardly depends on, or that has collapsed as a penalised variance does.
void warn_of_freed_parameters(const Problem& problem, const Estimate& estimate,
                              const std::vector<Quantity>& parameters);

}  // namespace admb
