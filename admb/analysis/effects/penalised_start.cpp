#include "admb/analysis/effects/penalised_start.hpp"

#include <algorithm>

#include "admb/sampling/random_stream.hpp"

namespace admb {
namespace {

/// An estimate of the trace of the Hessian in the effects, from one direction of random signs.
double curvature_in_effects(Problem& problem, const Point& at) {
  const Vector& x = at.x;
  constexpr double step = 1e-6;
  RandomStream random(1);
  Vector direction = Vector::Zero(x.size());
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    if (problem.active().elements()[i].is_random) direction[i] = std::copysign(1.0, random.normal());
  }
  if (direction.isZero()) return 0;
  return direction.dot(problem.objective().evaluate(x + step * direction).gradient - at.gradient) / step;
}

}  // namespace

PenalisedStart::PenalisedStart() {
  constexpr std::size_t most_effects = 1000;  // More are sparsely linked, and are integrated sooner than searched for.
  const std::size_t effects = roles().count_of(&Roles::Assignment::is_random);
  const bool declares_effects = std::ranges::any_of(initial_params::varsptr, &initial_params::is_random);
  roles().penalise_effects(effects > 0 && effects <= most_effects && !declares_effects &&
                           roles().count_of(&Roles::Assignment::is_freed) > 0);
}

bool has_collapsed(Problem& problem, const Vector& start, const Point& end) {
  constexpr double most_growth = 10;
  const Point first = problem.objective().evaluate(start);
  if (end.steepest() > most_growth * std::max(first.steepest(), 1.0)) return true;
  return !(curvature_in_effects(problem, end) <= most_growth * std::fabs(curvature_in_effects(problem, first)));
}

}  // namespace admb
