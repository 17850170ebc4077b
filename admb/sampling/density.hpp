#pragma once

#include "admb/objective/objective.hpp"

namespace admb {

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

 protected:
  ~Density() = default;
};

}  // namespace admb
