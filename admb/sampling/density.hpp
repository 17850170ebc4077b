#pragma once

#include "admb/objective/objective.hpp"

namespace admb {

class SparseCholesky;

/// What a sampler needs of a posterior on unbounded values. A point's f is minus its log density, and is not finite
/// where there is none. Evaluations may be predictions, on which nothing rests until confirm() has passed.
class Density {
 public:
  /// With no gradient.
  [[nodiscard]] virtual Point value(const Vector& x) = 0;
  [[nodiscard]] virtual Point evaluate(const Vector& x) = 0;
  /// Has the model's own code bear `point` out. False if that, or any prediction since the last call, was wrong; such
  /// predictions then cease.
  [[nodiscard]] virtual bool confirm(const Point& point) = 0;

  /// The factor of a matrix like the Hessian in the random effects, which lasts until the next call; null if there is
  /// none. It only shapes proposals, so it need not be right. But it must depend on nothing but x and the point of the
  /// first call.
  [[nodiscard]] virtual const SparseCholesky* precision_of_effects(const Vector& /*x*/) { return nullptr; }

 protected:
  ~Density() = default;
};

}  // namespace admb
