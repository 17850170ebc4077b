#pragma once

#include "admb/analysis/problem.hpp"

/// Questions about a model's derivatives, at the starting values of its last phase. They fit nothing.
namespace admb {

struct DerivativeReport {
  std::vector<std::string> names;
  std::vector<Comparison> at_start;
  /// The same at a point near by, since starting values are often zeros, at which a missing term vanishes. Empty after
  /// a mismatch at the start, or if no such point has a finite objective.
  std::vector<Comparison> nearby;
  double distance = 0;  ///< Of that point, at most, in each internal value.
  bool kernels_passed = true;
  bool is_unrepeatable = false;  ///< The objective differs between two runs at one point.

  /// How many derivatives disagree with differences, and how many could be compared at neither point.
  [[nodiscard]] std::size_t mismatches() const;
  [[nodiscard]] std::size_t undecided() const;
  [[nodiscard]] bool has_passed() const {
    return mismatches() == 0 && undecided() == 0 && kernels_passed && !is_unrepeatable;
  }
};

/// Compares every derivative with a finite difference. Throws if the objective is not finite at the start.
[[nodiscard]] DerivativeReport check_derivatives(Problem& problem);

/// The median time in seconds of `count` gradients, each at another point, once replay has started if it can.
[[nodiscard]] double time_gradients(Problem& problem, int count);

/// Warns that the objective differs between two runs at x, and names the variables that do.
void warn_of_drift(Objective& objective, const Vector& x);

}  // namespace admb
