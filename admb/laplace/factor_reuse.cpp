#include "admb/laplace/factor_reuse.hpp"

#include <cmath>

namespace admb {
namespace {

/// How many steps bring a promise down to the end, if each divides it by e to the power of `gain`.
double steps_to_end(double promise, double gain) {
  return std::ceil(std::log(promise / ReuseRule::close_enough) / gain);
}

}  // namespace

ReuseRule::ReuseRule(const InnerProblem& problem)
    : solving_time_(problem.factor->solving_time()),
      step_time_(problem.program->time(InnerProblem::block_terms) + problem.program->time(InnerProblem::gradient) +
                 solving_time_),
      factor_time_(problem.program->time(InnerProblem::hessian) + problem.factor->factorising_time()) {}

/// If the Hessian changes by about its own size over a standard error, the factor is out by the root of the promise.
/// The next promise is then this one's square, and each later one falls by the same share.
bool ReuseRule::is_worth_a_look(double last_promise) const {
  constexpr double dear_factor = 2;  // In solves. Such a factor is worth the look in any case.
  if (factor_time_ > dear_factor * solving_time_ + step_time_) return true;
  const double expected = last_promise * last_promise;
  return expected > close_enough && pays_to_go_on(last_promise, last_promise, expected);
}

/// A factor is out in proportion to its distance from the mode. So a new one would gain in each step what the old one
/// does, and all that the steps since have gained.
bool ReuseRule::pays_to_go_on(double first, double last, double promise) const {
  constexpr double least_gain = 1;
  const double gain = std::log(last / promise);
  if (!(gain > least_gain)) return false;
  const double with_new = steps_to_end(promise, gain + std::log(first / promise));
  return steps_to_end(promise, gain) * step_time_ <= factor_time_ + solving_time_ + with_new * step_time_;
}

/// Gains vary from step to step, so the dearer a factor that proves to be made too soon, the wider the margin.
bool ReuseRule::is_last(double last, double promise) const {
  const double margin = std::pow(1 + factor_time_ / solving_time_, 2);
  return margin * promise * (promise / last) < close_enough;
}

void StepHistory::add(Vector move, Vector change_in_gradient) {
  const double curvature = move.dot(change_in_gradient);
  if (curvature > 0) steps_.push_back({std::move(move), std::move(change_in_gradient), curvature});
}

Vector StepHistory::step(const SparseCholesky& factor, const Vector& gradient) const {
  Vector step = -gradient;
  std::vector<double> shares(steps_.size());
  for (std::size_t k = steps_.size(); k-- > 0;) {
    shares[k] = steps_[k].move.dot(step) / steps_[k].curvature;
    step -= shares[k] * steps_[k].change;
  }
  step = factor.solve(step);
  for (std::size_t k = 0; k < steps_.size(); ++k)
    step += (shares[k] - steps_[k].change.dot(step) / steps_[k].curvature) * steps_[k].move;
  return step;
}

}  // namespace admb
