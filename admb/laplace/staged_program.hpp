#pragma once

#include "admb/laplace/algebra.hpp"
#include "admb/objective/objective.hpp"

namespace admb {

/// Outputs of a graph in parameters and random effects, scheduled on a tape of their own in stages. What depends on the
/// parameters alone comes first, and runs only when they change.
class StagedProgram {
 public:
  /// `outputs` has a list for each further stage.
  StagedProgram(Algebra& algebra, std::span<const std::vector<Scaled>> outputs);

  void set_parameters(const Vector& x);
  void set_effects(const Vector& u);
  /// Computes a stage, which needs those before it, and returns its outputs. They last until it is computed again.
  const Vector& compute(std::size_t stage);
  [[nodiscard]] const Vector& outputs(std::size_t stage) const { return results_[stage]; }

  /// The derivatives of a computed stage's outputs in the parameters: a row for each.
  [[nodiscard]] Matrix jacobian(std::size_t stage) const;

  // Derivatives of a weighted sum of outputs, which may be taken at several values of the effects.

  void seed(std::size_t stage, const Vector& weights);
  /// Takes back the seeds up to this stage, and returns their derivatives in the effects.
  Vector effect_slopes(std::size_t last_stage);
  /// Those in the parameters, of all that has been taken back since the last call.
  [[nodiscard]] Vector parameter_slopes();

  [[nodiscard]] const Tape& tape() const { return tape_; }

 private:
  /// Part 0 is the parameters' own, and part i + 1 is stage i.
  [[nodiscard]] std::span<const Entry> entries_of(std::size_t first_part, std::size_t end_part) const;

  Index parameters_, effects_;
  OwnTape tape_;
  Stages stages_;
  std::vector<std::size_t> first_outputs_{0};  ///< By stage.
  std::vector<double> scales_;                 ///< By output.
  std::vector<Vector> results_;
};

}  // namespace admb
