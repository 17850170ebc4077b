#include "admb/laplace/inner_newton.hpp"

#include <algorithm>
#include <cfloat>

#include "admb/laplace/factor_reuse.hpp"
#include "admb/objective/directions.hpp"

namespace admb {
namespace {

constexpr double barrier_weight = 1e-8;
constexpr double most_of_room = 0.99;  // Of the way to a bound, that one step may go.
constexpr int most_trials_with_new_factor = 100, most_trials_with_old_factor = 3;  // Of a step's length.

Eigen::Index first_not_finite(const Vector& values) {
  return (std::ranges::find_if_not(values, [](double x) { return std::isfinite(x); }) - values.begin()) % values.size();
}

class Newton {
 public:
  Newton(InnerProblem& problem, const Bounds& bounds, Vector& u)
      : problem_(problem), program_(*problem.program), bounds_(bounds), u_(u) {}

  InnerFit run(int most_steps) {
    using Ending = InnerFit::Ending;
    constexpr int most_shakes = 4;
    constexpr double least_gain = 4;  // Near a mode, each step gains far more on the last.
    StoppingRule stopping_rule(least_gain);
    const auto ended = [&](Ending ending, Eigen::Index culprit) { return InnerFit{ending, steps_, culprit}; };
    // Who asks for a single step wants to look at the model after it.
    const bool reuses_factors = most_steps > 1 && (!problem_.may_have_corners || problem_.route == Route::sweeps);
    terms_ = terms_at(u_);
    find_gradient();
    if (reuses_factors && problem_.factor->is_positive()) step_with_old_factor(std::nullopt);
    double last_damping = 0;
    for (int rounds = 0, shakes = 0;; ++rounds) {
      program_.compute(InnerProblem::hessian);
      const Damping damping = factorise_with_damping(problem_, bounds_, u_, gradient_, last_damping);
      if (damping.failure) return ended(Ending::not_finite, *damping.failure);
      last_damping = damping.share;

      const Vector step = -problem_.factor->solve(gradient_);
      const bool has_settled = stopping_rule.has_settled(problem_, u_, gradient_, step);
      if (has_settled && damping.effects.empty()) return ended(Ending::converged, 0);
      if (has_settled && ++shakes > most_shakes) return ended(Ending::no_minimum, damping.effects[0]);
      if (rounds == most_steps) return ended(Ending::out_of_steps, stopping_rule.culprit());
      const double promise = promise_of(step);
      if (has_settled) {
        shake(damping.effects, shakes);
        stopping_rule.restart();
      } else if (const std::optional<Index> stuck = search_line(step)) {
        return ended(Ending::no_descent, effect_in(*stuck, stopping_rule.culprit()));
      }
      ++steps_;
      find_gradient();
      if (reuses_factors && damping.effects.empty() && !was_shortened_) step_with_old_factor(promise);
    }
  }

 private:
  void find_gradient() {
    gradient_ = program_.compute(InnerProblem::gradient);
    bounds_.add_slopes(u_, gradient_);
  }

  /// The most that any effect promises to gain by its part of a step, which is the square of that in standard errors.
  [[nodiscard]] double promise_of(const Vector& step) const {
    return gradient_.cwiseProduct(step).cwiseAbs().maxCoeff();
  }

  /// Goes on with the factor of an earlier Hessian for as long as that is cheaper than a new one. That was made just
  /// before the last step, which had this promise, or else at the last mode. The first step from that mode then follows
  /// its derivative in the parameters.
  void step_with_old_factor(std::optional<double> last_promise) {
    constexpr int most_steps = 30;
    constexpr double most_promise = 100;  // Ten standard errors away, an old factor is more likely to mislead.
    const ReuseRule rule(problem_);
    if (last_promise && !rule.is_worth_a_look(*last_promise)) return;
    StepHistory history;
    double first_promise = last_promise.value_or(0);
    for (int count = 0; count < most_steps; ++count) {
      const Vector step = history.step(*problem_.factor, gradient_);
      const double promise = promise_of(step);
      if (!(promise < most_promise) || promise < ReuseRule::close_enough) return;
      if (!last_promise) first_promise = promise;
      if (last_promise && !rule.pays_to_go_on(first_promise, *last_promise, promise)) return;

      const Vector from = u_;
      const Vector gradient_there = gradient_;
      const bool is_stuck = search_line(step, most_trials_with_old_factor).has_value();
      if (is_stuck) terms_ = terms_at(u_);
      find_gradient();
      if (is_stuck) return;
      ++steps_;
      if (last_promise ? was_shortened_ || rule.is_last(*last_promise, promise) : !rule.is_worth_a_look(promise))
        return;
      if (problem_.block_count == 1) history.add(u_ - from, gradient_ - gradient_there);
      last_promise = promise;
    }
  }

  Vector terms_at(const Vector& u) {
    program_.set_effects(u);
    const Vector& terms = program_.compute(InnerProblem::block_terms);
    if (bounds_.low.size() == 0) return terms;
    return terms + problem_.totals(bounds_.barrier(u));
  }

  /// One of a block's effects: `suspect`, if that is one.
  [[nodiscard]] Eigen::Index effect_in(Index block, Eigen::Index suspect) const {
    if (problem_.blocks[suspect] == block) return suspect;
    return std::ranges::find(problem_.blocks, block) - problem_.blocks.begin();
  }

  /// Moves the blocks of these effects off a saddle, such as the zeros are for a product of two effects.
  void shake(const std::vector<Index>& effects, int seed) {
    constexpr int most_trials = 40;
    constexpr double first_length = 0.1;  // In standard errors, where there is a curvature to give them.
    constexpr double most_rise = 1;
    const Eigen::ArrayXd curvatures = program_.outputs(InnerProblem::hessian).head(u_.size()).cwiseAbs();
    const Vector direction = random_direction(u_.size(), seed).array() * (curvatures > 0).select(curvatures.rsqrt(), 1);
    Vector lengths = Vector::Zero(problem_.block_count);
    for (const Index effect : effects) lengths[problem_.blocks[effect]] = first_length;
    const Vector start = u_;
    const Vector highest = terms_.array() + most_rise;
    for (int trial = 0; trial < most_trials; ++trial) {
      u_ = bounds_.moved(start, direction.cwiseProduct(problem_.spread(lengths)));
      terms_ = terms_at(u_);
      if ((terms_.array() <= highest.array()).all()) return;
      lengths = (terms_.array() <= highest.array()).select(lengths, lengths / 10);
    }
  }

  /// Shortens each block's part of the step until its term falls, and moves there. Returns a block whose term never
  /// did.
  std::optional<Index> search_line(const Vector& step, int most_trials = most_trials_with_new_factor) {
    constexpr double least_share = 1e-4;  // Of the decrease that the slope promises (Armijo's rule).
    constexpr double relative_noise = 1e-13;
    constexpr double unnoticed = 1e-7;  // So small a decrease may be lost in rounding, and Newton's step is then safe.
    const Vector slopes = problem_.totals(gradient_.cwiseProduct(step));
    Vector lengths = Vector::Ones(problem_.block_count);
    std::optional<Index> refused;
    for (int trial = 0; trial < most_trials; ++trial) {
      Vector next = bounds_.moved(u_, step.cwiseProduct(problem_.spread(lengths)));
      Vector terms = terms_at(next);
      refused.reset();
      for (Index block = 0; block < problem_.block_count; ++block) {
        const double change = terms[block] - terms_[block];
        const double expected = lengths[block] * slopes[block];
        const double noise = relative_noise * (1 + std::fabs(terms_[block]));
        const bool falls = change <= least_share * expected + noise;
        if (std::isfinite(change) && (falls || std::max(-slopes[block], change) < unnoticed + noise)) continue;
        refused = block;
        const double to_lowest_of_parabola = 0.5 * expected / (expected - change);
        lengths[block] *= std::isfinite(change) ? std::clamp(to_lowest_of_parabola, 0.1, 0.5) : 0.1;
      }
      if (!refused) {
        u_ = std::move(next);
        terms_ = std::move(terms);
        was_shortened_ = trial > 0;
        break;
      }
    }
    return refused;
  }

  InnerProblem& problem_;
  InnerProgram& program_;
  const Bounds& bounds_;
  Vector& u_;
  Vector terms_;     ///< By block, with the barrier.
  Vector gradient_;  ///< With the barrier.
  int steps_ = 0;
  bool was_shortened_ = false;  ///< The last step.
};

}  // namespace

Vector Bounds::barrier(const Vector& u) const {
  if (low.size() == 0) return {};
  const Eigen::ArrayXd room = (u - low).array() * (high - u).array();
  return -barrier_weight * room.isInf().select(0.0, room.log());
}

Vector Bounds::curvatures(const Vector& u) const {
  if (low.size() == 0) return {};
  return barrier_weight * ((u - low).cwiseAbs2().cwiseInverse() + (high - u).cwiseAbs2().cwiseInverse());
}

void Bounds::add_slopes(const Vector& u, Vector& gradient) const {
  if (low.size() > 0) gradient -= barrier_weight * ((u - low).cwiseInverse() - (high - u).cwiseInverse());
}

Vector Bounds::moved(const Vector& u, const Vector& step) const {
  if (low.size() == 0) return u + step;
  return u + step.cwiseMax(most_of_room * (low - u)).cwiseMin(most_of_room * (high - u));
}

double Bounds::longest_share(const Vector& u, const Vector& step) const {
  double share = 1;
  for (Eigen::Index i = 0; i < low.size(); ++i) {
    if (step[i] != 0) share = std::min(share, most_of_room * ((step[i] < 0 ? low[i] : high[i]) - u[i]) / step[i]);
  }
  return share;
}

Damping factorise_with_damping(InnerProblem& problem, const Bounds& bounds, const Vector& u, const Vector& gradient,
                               double last_share) {
  constexpr double least_damping = 1e-4;
  constexpr double growth = 8;
  constexpr double most_damping = 1e40;  // Only an entry that is not finite needs more.
  const Vector& terms = problem.program->outputs(InnerProblem::block_terms);
  const Vector& hessian = problem.program->outputs(InnerProblem::hessian);
  const auto diagonal = hessian.head(u.size()).array();
  if (!std::isfinite(terms.sum() + gradient.sum() + diagonal.sum())) {
    const Vector derivatives = gradient.array() + diagonal;
    return {{}, first_not_finite(derivatives.allFinite() ? problem.spread(terms) : derivatives)};
  }
  const Vector of_barrier = bounds.curvatures(u);
  Damping damping{problem.factor->factorise(hessian, of_barrier), std::nullopt};
  if (damping.effects.empty()) return damping;

  // Damping is in proportion to each effect's curvature, plus one at which its slope would move it by its own size and
  // a standard error. So little damping already keeps a steep slope from flinging an effect away.
  const Eigen::ArrayXd slopes = gradient.array().abs();
  const Eigen::ArrayXd errors = (diagonal != 0).select(diagonal.abs().rsqrt(), slopes.inverse());
  Eigen::ArrayXd scales = diagonal.abs() + slopes / (u.array().abs() + errors);
  scales = (scales > 0).select(scales, 1);
  Vector by_block = Vector::Zero(problem.block_count);
  std::vector<Index> failures = damping.effects;
  // Each of several blocks should get no more than it needs itself.
  const double first_share = problem.block_count == 1 ? std::max(least_damping, last_share / growth) : least_damping;
  for (double share = first_share; !failures.empty(); share *= growth) {
    if (share > most_damping) return {{}, failures[0]};
    for (const Index effect : failures) by_block[problem.blocks[effect]] = share;
    const Eigen::ArrayXd shares = problem.spread(by_block);
    Vector shift = (shares > 0).select(diagonal.abs() - diagonal + shares * scales, 0.0);
    if (of_barrier.size() > 0) shift += of_barrier;
    failures = problem.factor->factorise(hessian, shift);
    damping.share = share;
  }
  return damping;
}

bool StoppingRule::has_settled(const InnerProblem& problem, const Vector& u, const Vector& gradient,
                               const Vector& step) {
  // The decrease that an effect promises is the square of its step in standard errors.
  constexpr double negligible = 1e-21;
  constexpr double small = 1e-10;
  constexpr double roundings = 4;
  const double decrease = gradient.cwiseProduct(step).cwiseAbs().maxCoeff(&culprit_);
  const double last_decrease = std::exchange(last_decrease_, decrease);
  const auto curvatures = problem.program->outputs(InnerProblem::hessian).head(u.size()).array().abs();
  const double of_rounding = (curvatures * (roundings * DBL_EPSILON * u.array()).square()).maxCoeff();
  const bool has_stalled = decrease < std::max(small, of_rounding) && decrease * least_gain_ >= last_decrease;

  // An effect that runs off for ever, as it does down exp(u), promises little too. But its pivot keeps shrinking.
  constexpr double negligible_move = 1e-5;
  constexpr double steady_pivot = 1e-2;
  const Vector last_pivots = std::exchange(last_pivots_, problem.factor->pivots());
  if (!(decrease < negligible || has_stalled)) return false;
  for (Eigen::Index i = 0; i < u.size(); ++i) {
    const bool is_steady = last_pivots.size() > 0 && std::fabs(last_pivots_[i] / last_pivots[i] - 1) < steady_pivot;
    if (is_steady || std::fabs(step[i]) <= negligible_move * std::fabs(u[i])) continue;
    culprit_ = i;
    return false;
  }
  return true;
}

InnerFit find_mode(InnerProblem& problem, const Bounds& bounds, Vector& u, int most_steps) {
  return Newton(problem, bounds, u).run(most_steps);
}

}  // namespace admb
