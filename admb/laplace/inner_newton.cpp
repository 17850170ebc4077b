#include "admb/laplace/inner_newton.hpp"

#include <algorithm>

#include "admb/objective/directions.hpp"

namespace admb {
namespace {

using Ending = InnerFit::Ending;

constexpr double barrier = 1e-8;

class Newton {
 public:
  Newton(InnerProblem& problem, const Bounds& bounds, Vector& u)
      : problem_(problem), program_(*problem.program), bounds_(bounds), u_(u) {}

  InnerFit run(int most_steps) {
    constexpr int most_shakes = 4;
    terms_ = terms_at(u_);
    for (int steps = 0, shakes = 0;; ++steps) {
      if (!find_step()) return {Ending::not_finite, steps, culprit_};
      const bool has_settled = is_settled();
      if (has_settled && damped_.empty()) return {Ending::converged, steps, 0};
      if (has_settled && ++shakes > most_shakes) return {Ending::no_minimum, steps, damped_[0]};
      if (steps == most_steps) return {Ending::out_of_steps, steps, culprit_};
      if (has_settled) {
        shake(shakes);
      } else if (!search_line()) {
        return {Ending::no_descent, steps, culprit_};
      }
    }
  }

 private:
  [[nodiscard]] bool is_bounded() const { return bounds_.low.size() > 0; }

  Vector terms_at(const Vector& u) {
    program_.set_effects(u);
    const Vector& terms = program_.compute(InnerProblem::block_terms);
    if (!is_bounded()) return terms;
    const Eigen::ArrayXd room = (u - bounds_.low).array() * (bounds_.high - u).array();
    return terms - barrier * problem_.totals(room.isInf().select(0.0, room.log()));
  }

  /// Returns false if something is not finite.
  bool find_step() {
    gradient_ = program_.compute(InnerProblem::gradient);
    if (is_bounded()) gradient_ -= barrier * ((u_ - bounds_.low).cwiseInverse() - (bounds_.high - u_).cwiseInverse());
    const Vector& hessian = program_.compute(InnerProblem::hessian);
    const auto diagonal = hessian.head(u_.size());
    if (!std::isfinite(terms_.sum() + gradient_.sum() + diagonal.sum())) {
      const Vector faults = (gradient_ + diagonal).allFinite() ? problem_.spread(terms_) : Vector(gradient_ + diagonal);
      culprit_ = std::ranges::find_if_not(faults, [](double x) { return std::isfinite(x); }) - faults.begin();
      culprit_ %= u_.size();
      return false;
    }

    const Vector curvatures = bounds_.curvatures(u_);
    damped_ = problem_.factor->factorise(hessian, curvatures);
    if (!damped_.empty() && !damp(hessian, curvatures)) return false;
    step_ = -problem_.factor->solve(gradient_);
    return true;
  }

  /// Marquardt's damping, in proportion to the diagonal, for just the blocks that need it.
  bool damp(const Vector& hessian, const Vector& curvatures) {
    const Eigen::ArrayXd diagonal = hessian.head(u_.size());
    Vector dampings = Vector::Zero(problem_.block_count);
    std::vector<Index> failures = damped_;
    for (double damping = 1e-4; !failures.empty(); damping *= 8) {
      culprit_ = failures[0];
      if (damping > 1e16) return false;
      for (const Index effect : failures) dampings[problem_.blocks[effect]] = damping;
      const Eigen::ArrayXd shares = problem_.spread(dampings);
      Vector shift =
          (shares > 0)
              .select(diagonal.abs() - diagonal + shares * (diagonal.abs() + gradient_.array().abs() + 1e-8), 0.0);
      if (is_bounded()) shift += curvatures;
      failures = problem_.factor->factorise(hessian, shift);
    }
    return true;
  }

  /// The step is below 3e-11 standard errors in each effect, or small and held up by rounding.
  bool is_settled() {
    const double size = gradient_.cwiseProduct(step_).cwiseAbs().maxCoeff();
    const double move = (step_.array().abs() / (1 + u_.array().abs())).maxCoeff(&culprit_);
    const bool has_stalled = size < 1e-10 && size > std::exchange(last_size_, size) / 4;
    last_size_ = size;
    return (size < 1e-21 || has_stalled) && move < 1e-5;
  }

  [[nodiscard]] Vector moved(const Vector& step) const {
    if (!is_bounded()) return u_ + step;
    return u_ + step.cwiseMax(0.99 * (bounds_.low - u_)).cwiseMin(0.99 * (bounds_.high - u_));
  }

  /// Off a saddle, such as the zeros are for a product of two effects.
  void shake(int seed) {
    Vector sizes = Vector::Zero(problem_.block_count);
    for (const Index effect : damped_) sizes[problem_.blocks[effect]] = 0.1;
    u_ = moved(random_direction(u_.size(), seed).cwiseProduct(problem_.spread(sizes)));
    terms_ = terms_at(u_);
    last_size_ = HUGE_VAL;
  }

  bool search_line() {
    constexpr int most_trials = 100;
    constexpr double unnoticed = 1e-7;  // So small a decrease may be lost in rounding, and Newton's step is then safe.
    const Vector slopes = problem_.totals(gradient_.cwiseProduct(step_));
    Vector lengths = Vector::Ones(problem_.block_count);
    for (int trial = 0; trial < most_trials; ++trial) {
      Vector next = moved(step_.cwiseProduct(problem_.spread(lengths)));
      Vector terms = terms_at(next);
      Eigen::Index refused = -1;
      for (Eigen::Index block = 0; block < terms.size(); ++block) {
        const double change = terms[block] - terms_[block];
        const double expected = lengths[block] * slopes[block];
        const double noise = 1e-13 * (1 + std::fabs(terms_[block]));
        if (std::isfinite(change) &&
            (change <= 1e-4 * expected + noise || std::max(-slopes[block], change) < unnoticed + noise))
          continue;
        refused = block;
        lengths[block] *= std::isfinite(change) ? std::clamp(0.5 * expected / (expected - change), 0.1, 0.5) : 0.1;
      }
      if (refused < 0) {
        u_ = std::move(next);
        terms_ = std::move(terms);
        return true;
      }
      if (problem_.blocks[culprit_] != refused)
        culprit_ = std::ranges::find(problem_.blocks, refused) - problem_.blocks.begin();
    }
    return false;
  }

  InnerProblem& problem_;
  StagedProgram& program_;
  const Bounds& bounds_;
  Vector& u_;
  Vector terms_, gradient_, step_;
  std::vector<Index> damped_;  ///< Effects whose pivots were not positive.
  double last_size_ = HUGE_VAL;
  Eigen::Index culprit_ = 0;
};

}  // namespace

Vector Bounds::curvatures(const Vector& u) const {
  if (low.size() == 0) return {};
  return barrier * ((u - low).cwiseAbs2().cwiseInverse() + (high - u).cwiseAbs2().cwiseInverse());
}

InnerFit find_mode(InnerProblem& problem, const Bounds& bounds, Vector& u, int most_steps) {
  return Newton(problem, bounds, u).run(most_steps);
}

}  // namespace admb
