#pragma once

#include "admb/laplace/algebra.hpp"
#include "admb/laplace/inner_program.hpp"
#include "admb/objective/objective.hpp"

namespace admb {

/// Outputs of a graph in parameters and random effects, scheduled on a tape of their own in stages. What depends on the
/// parameters alone comes first.
class StagedProgram : public InnerProgram {
 public:
  /// `outputs` has a list for each further stage.
  StagedProgram(Algebra& algebra, std::span<const std::vector<Scaled>> outputs);

  void set_parameters(const Vector& x) override;
  void set_effects(const Vector& u) override;
  const Vector& compute(std::size_t stage) override;
  [[nodiscard]] const Vector& outputs(std::size_t stage) const override { return results_[stage]; }
  [[nodiscard]] Matrix jacobian(std::size_t stage, Eigen::Index parameters) override;

  void seed(std::size_t stage, const Vector& weights) override;
  Vector effect_slopes(std::size_t last_stage) override;
  [[nodiscard]] Vector parameter_slopes() override;

  [[nodiscard]] double time(std::size_t stage) const override;
  [[nodiscard]] double mode_time() const override;

  [[nodiscard]] const Tape& tape() const { return tape_; }

 protected:
  // Part 0 is the parameters' own, and part i + 1 is stage i.

  virtual void compute_part(std::size_t part);
  /// Passes back the adjoints of these parts, and leaves zeros in their place.
  virtual void take_back(std::size_t first_part, std::size_t end_part);

  Index parameters_, effects_;
  OwnTape tape_;
  Stages stages_;
  std::vector<std::size_t> first_outputs_{0};  ///< By stage.
  std::vector<double> scales_;                 ///< By output.
  std::vector<Vector> results_;

 private:
  [[nodiscard]] std::span<const Entry> entries_of(std::size_t first_part, std::size_t end_part) const;
};

}  // namespace admb
