#pragma once

#include <optional>

#include "admb/laplace/inner_problem.hpp"

/// Newton's method in the random effects. No step or tolerance here is in the effects' own units: each is taken from
/// the curvature, or is a change in the objective, which is a log density.
namespace admb {

/// The effects stay strictly between these, which may be infinite. Both are empty if none has bounds. A faint barrier,
/// which is no part of the objective, keeps a mode off them.
struct Bounds {
  Vector low, high;

  /// The barrier and its curvature, by effect. Empty without bounds.
  [[nodiscard]] Vector barrier(const Vector& u) const;
  [[nodiscard]] Vector curvatures(const Vector& u) const;
  void add_slopes(const Vector& u, Vector& gradient) const;

  /// u + step, where each effect stops short of its bounds.
  [[nodiscard]] Vector moved(const Vector& u, const Vector& step) const;
  /// The share of a step, at most 1, that takes no effect further than that.
  [[nodiscard]] double longest_share(const Vector& u, const Vector& step) const;
};

struct InnerFit {
  enum class Ending : std::uint8_t {
    converged,
    not_finite,
    no_minimum,  ///< The slope is zero, but the Hessian is not positive definite.
    no_descent,
    out_of_steps,
    too_many_corners
  };

  Ending ending;
  int steps;
  Eigen::Index culprit;  ///< An effect that is at fault.
};

struct Damping {
  std::vector<Index> effects;           ///< Those whose pivots were not positive without it.
  std::optional<Eigen::Index> failure;  ///< An effect whose derivatives are not finite, so that there is no factor.
  double share = 0;                     ///< The most that any block took, of its effects' curvature.
};

/// Factorises the Hessian that the problem's program holds for u, with the barrier. It adds Marquardt's damping to just
/// those blocks that are not positive definite. `last_share` is that of the step before, which says where to start.
[[nodiscard]] Damping factorise_with_damping(InnerProblem& problem, const Bounds& bounds, const Vector& u,
                                             const Vector& gradient, double last_share = 0);

/// Says when successive Newton steps have come to an end.
class StoppingRule {
 public:
  /// Small steps are held up by rounding once the decrease that each promises is not less than the last by this factor.
  explicit StoppingRule(double least_gain) : least_gain_(least_gain) {}

  /// `step` is from u, by the problem's factor.
  [[nodiscard]] bool has_settled(const InnerProblem& problem, const Vector& u, const Vector& gradient,
                                 const Vector& step);
  /// Forgets the steps so far.
  void restart() { *this = StoppingRule(least_gain_); }
  /// The effect that was furthest from settling.
  [[nodiscard]] Eigen::Index culprit() const { return culprit_; }

 private:
  double least_gain_;
  double last_decrease_ = HUGE_VAL;
  Vector last_pivots_;
  Eigen::Index culprit_ = 0;
};

/// Finds the mode of the effects at the parameters that the program holds. Each block has its own step length. At most
/// `most_steps` steps take a new factor, and others reuse the last while that pays. It moves
/// `u`; after convergence the program's stages up to the Hessian, and the factor, are those of that point, with the
/// barrier.
[[nodiscard]] InnerFit find_mode(InnerProblem& problem, const Bounds& bounds, Vector& u, int most_steps);

}  // namespace admb
