#pragma once

#include "admb/analysis/problem.hpp"
#include "admb/review/observation.hpp"

namespace admb {

/// What residuals and simulations can do for one line of the template.
struct LineCoverage {
  int line;
  std::size_t data = 0;  ///< How many are covered.
  std::string density;   ///< Theirs.
  std::string obstacle;  ///< Why the line, or a part of it, is not covered; empty if all is.
};

/// The data that a model gives to the library's densities.
struct ObservedData {
  std::vector<Observation> observations;
  std::vector<LineCoverage> lines;  ///< Each line that adds to the objective, in order.

  [[nodiscard]] bool is_empty() const { return observations.empty(); }
};

/// Runs the model at these internal values, with the random effects at the values that they hold.
///
/// A density's first argument is a datum if it does not depend on the parameters, or if the density is normal and it is
/// the difference of a datum and a variable. It counts if the objective holds its density with a weight of 1.
[[nodiscard]] ObservedData observe_data(const Problem& problem, const Vector& x);

/// Draws the random effects from the normal approximation of their posterior, given the estimated parameters.
class EffectDraws {
 public:
  EffectDraws(Problem& problem, const Estimate& estimate);
  /// Gives the model's effects new values, if it has any.
  void draw(RandomStream& random) const;
  [[nodiscard]] bool has_effects() const { return spread_.has_value(); }

 private:
  std::optional<Laplace::Spread> spread_;
};

}  // namespace admb
