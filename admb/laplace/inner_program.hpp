#pragma once

#include "admb/base/matrix.hpp"

namespace admb {

/// Functions of parameters and random effects, computed in stages. What depends on the parameters alone runs only when
/// they change.
class InnerProgram {
 public:
  InnerProgram() = default;
  InnerProgram(const InnerProgram&) = delete;
  InnerProgram& operator=(const InnerProgram&) = delete;
  virtual ~InnerProgram() = default;

  virtual void set_parameters(const Vector& x) = 0;
  virtual void set_effects(const Vector& u) = 0;
  /// Computes a stage, which needs those before it, and returns its outputs. They last until it is computed again.
  virtual const Vector& compute(std::size_t stage) = 0;
  [[nodiscard]] virtual const Vector& outputs(std::size_t stage) const = 0;

  /// The derivatives of a computed stage's outputs in so many of the first parameters: a row for each output.
  [[nodiscard]] virtual Matrix jacobian(std::size_t stage, Eigen::Index parameters) = 0;

  // Derivatives of a weighted sum of outputs, which may be taken at several values of the effects.

  virtual void seed(std::size_t stage, const Vector& weights) = 0;
  /// Takes back the seeds up to this stage, and returns their derivatives in the effects.
  virtual Vector effect_slopes(std::size_t last_stage) = 0;
  /// Those in the parameters, of all that has been taken back since the last call.
  [[nodiscard]] virtual Vector parameter_slopes() = 0;

  // In the units of costs.hpp.

  /// Of computing one stage.
  [[nodiscard]] virtual double time(std::size_t stage) const = 0;
  /// Of finding a mode and the Laplace gradient there.
  [[nodiscard]] virtual double mode_time() const = 0;
};

}  // namespace admb
