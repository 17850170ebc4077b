#pragma once

#include "admb/laplace/inner_problem.hpp"

namespace admb {

/// The effects stay strictly between these, which may be infinite. Both are empty if none has bounds.
struct Bounds {
  Vector low, high;

  /// Of a faint barrier, which keeps a mode off its bounds and is no part of the objective. Empty without bounds.
  [[nodiscard]] Vector curvatures(const Vector& u) const;
};

struct InnerFit {
  enum class Ending : std::uint8_t {
    converged,
    not_finite,
    no_minimum,  ///< The slope is zero, but the Hessian is not positive definite.
    no_descent,
    out_of_steps
  };

  Ending ending;
  int steps;
  Eigen::Index culprit;  ///< An effect that is at fault.
};

/// Newton's method for the mode of the effects, at the parameters that the program holds. Each block has its own step
/// length, and its own damping where its Hessian is not positive definite. It moves `u`; after convergence the
/// program's stages up to the Hessian, and the factor, are those of that point, with the barrier.
[[nodiscard]] InnerFit find_mode(InnerProblem& problem, const Bounds& bounds, Vector& u, int most_steps);

}  // namespace admb
