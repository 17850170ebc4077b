#pragma once

#include "admb/laplace/staged_program.hpp"
#include "admb/laplace/sweeps/swept_hessian.hpp"

namespace admb {

/// The stages of an InnerProblem with one block and a dense Hessian, whose derivatives are not written out but found by
/// sweeps. It takes no more room than the recording, and is made in a time that does not grow with the effects. Its
/// last stage needs only the first.
class SweptProgram final : public InnerProgram {
 public:
  /// The graph's root must list the guards and the objective.
  SweptProgram(Algebra& algebra, Ref objective, std::span<const Ref> guards);

  void set_parameters(const Vector& x) override;
  void set_effects(const Vector& u) override;
  const Vector& compute(std::size_t stage) override;
  [[nodiscard]] const Vector& outputs(std::size_t stage) const override { return results_[stage]; }
  /// Only the gradient has one.
  [[nodiscard]] Matrix jacobian(std::size_t stage, Eigen::Index parameters) override;

  void seed(std::size_t stage, const Vector& weights) override;
  Vector effect_slopes(std::size_t last_stage) override;
  [[nodiscard]] Vector parameter_slopes() override;

  [[nodiscard]] double time(std::size_t stage) const override;
  [[nodiscard]] double mode_time() const override;

 private:
  [[nodiscard]] Eigen::Map<Vector> of_effects(std::vector<double>& by_slot) const;

  StepSweeps sweeps_;
  SweptHessian hessian_;
  StagedProgram fixed_;
  std::array<Vector, 4> results_;
  bool has_tangents_ = false;
};

}  // namespace admb
