#pragma once

#include "admb/laplace/mode_finder.hpp"

namespace admb {

/// Points at which to mend the Laplace approximation, block by block, around the mode and on the scale of its Hessian.
struct Quadrature {
  /// A rule for the standard normal, taken in each effect of a block; or else so many draws.
  Vector nodes, weights;
  int draws = 0, seed = 0;
  bool mirrors_draws = false;

  [[nodiscard]] bool is_wanted() const { return nodes.size() > 0 || draws > 0; }
};

/// What a quadrature adds to the Laplace objective at the mode that `finder` holds. The effects must have no bounds;
/// see unbounded_effects.hpp.
class Correction {
 public:
  /// `weights` is by block. Throws if the quadrature cannot be done.
  Correction(ModeFinder& finder, const Quadrature& quadrature, const Vector& x, const Vector& weights);

  [[nodiscard]] double value() const { return -weights_.dot(log_means_); }
  /// Adds its derivatives to those in the parameters and in the mode, and to the seeds of the factor.
  void add_slopes(Vector& in_parameters, Vector& in_mode);

 private:
  /// Calls visit(offset from the mode, log of the weight over the normal density, by block) until it returns false.
  template <class Visit>
  bool for_each_point(const Visit& visit) const;
  /// Returns false if the program is not the model at some point, which cannot happen once the terms are recorded.
  bool integrate();
  /// By block. Nothing if the program is not the model there.
  [[nodiscard]] std::optional<Vector> terms_at(const Vector& u);
  [[nodiscard]] Vector recorded_terms_at(const Vector& u);
  /// Of a weighted sum of the last terms. Adds those in the parameters, and returns those in the effects.
  [[nodiscard]] Vector slopes_of_terms(const Vector& weights, Vector& in_parameters);

  ModeFinder& finder_;
  InnerProblem& problem_;
  const Quadrature& quadrature_;
  const Vector &x_, &weights_;
  bool records_ = false;  ///< The terms come from the model's own calls, since it takes other branches at the points.
  std::optional<double> outside_calls_;
  Vector at_mode_, log_means_;
};

}  // namespace admb
