#include "admb/laplace/laplace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "admb/laplace/outer_hessian.hpp"
#include "admb/laplace/unbounded_effects.hpp"

namespace admb {

Laplace::Laplace(JointModel model, Quadrature quadrature, bool always_checks)
    : quadrature_(std::move(quadrature)), finder_(std::move(model), quadrature_.is_wanted(), always_checks) {}

Vector Laplace::block_weights() const {
  const InnerProblem& problem = finder_.problem();
  if (const Vector& by_effect = finder_.model().effect_weights; by_effect.size() > 0)
    return problem.totals(by_effect).cwiseQuotient(problem.totals(Vector::Ones(by_effect.size())));
  const Vector& given = finder_.model().call_weights;
  if (given.size() == 0) return Vector::Ones(problem.block_count);
  if (!(given.minCoeff() > 0))
    throw Error("", "set_multinomial_weights takes weights above 0; leave an empty group out");
  if (problem.calls.group_count != given.size() || std::ranges::count(problem.calls.groups, Calls::none) > 0) {
    throw Error("", fmt::format("set_multinomial_weights has {} weights, but the random effects go to {} calls of a "
                                "SEPARABLE_FUNCTION; each call takes one weight, and each effect must go to a call",
                                given.size(), problem.calls.group_count));
  }
  Vector weights = Vector::Zero(problem.block_count);
  for (Eigen::Index i = 0; i < std::ssize(problem.blocks); ++i) {
    const double weight = given[problem.calls.groups[i]];
    if (const double before = std::exchange(weights[problem.blocks[i]], weight); before != 0 && before != weight) {
      throw Error("",
                  fmt::format("set_multinomial_weights gives {} another weight than the effects that it is linked to",
                              finder_.model().name(i)));
    }
  }
  return weights;
}

Vector Laplace::slopes_through_mode(const Vector& in_mode, const SparseCholesky& factor) {
  InnerProgram& program = *finder_.problem().program;
  const auto [move, multipliers] = finder_.corners().solve(factor, in_mode);
  program.seed(InnerProblem::gradient, -move);
  program.effect_slopes(InnerProblem::gradient);
  return program.parameter_slopes() - finder_.corners().in_parameters(multipliers, finder_.model().parameters);
}

Laplace& Laplace::without_bounds() {
  if (!without_bounds_) {
    const Vector weights = finder_.problem().spread(block_weights());
    JointModel model = with_unbounded_effects(finder_.model(), finder_.mode(), weights);
    model.route = finder_.problem().route;
    without_bounds_ = std::make_unique<Laplace>(std::move(model), quadrature_, finder_.always_checks());
  }
  return *without_bounds_;
}

Point Laplace::approximate(const Vector& x, bool wants_gradient) {
  fault_.reset();
  Point point{x, NAN, Vector::Constant(x.size(), NAN)};
  if (without_bounds_ && wants_gradient) return without_bounds_->approximate(x, true);
  if (!finder_.find(x)) return point;
  if (quadrature_.is_wanted() && finder_.model().bounds.low.size() > 0)
    return without_bounds().approximate(x, wants_gradient);
  InnerProblem& problem = finder_.problem();
  InnerProgram& program = *problem.program;
  const Vector& mode = finder_.mode();

  // The barrier at the bounds holds the mode back, but is no part of the Hessian.
  std::optional<SparseCholesky> without_barrier;
  if (finder_.model().bounds.low.size() > 0) without_barrier = problem.factor;
  SparseCholesky& factor = without_barrier ? *without_barrier : *problem.factor;
  if (without_barrier) {
    if (const std::vector<Index> failures = factor.factorise(program.outputs(InnerProblem::hessian), {});
        !failures.empty()) {
      fault_ = Error("", fmt::format("{} is held at a bound, where the objective does not curve up in it",
                                     finder_.model().name(failures[0])));
      return point;
    }
  }
  const Vector by_block = block_weights();
  const Vector weights = problem.spread(by_block);
  const Vector logs = (factor.pivots().array() * (2 * std::numbers::pi * weights.array()).rsqrt()).log();
  point.f = program.outputs(InnerProblem::whole)[InnerProblem::objective] +
            dot_values(weights.data(), logs.data(), logs.size());
  std::optional<Correction> correction;
  if (quadrature_.is_wanted()) point.f += correction.emplace(finder_, quadrature_, x, by_block).value();
  if (point.f < least_) {
    least_ = point.f;
    finder_.keep();
  }
  if (!wants_gradient || !std::isfinite(point.f)) return point;

  point.gradient.setZero();
  Vector in_mode = Vector::Zero(mode.size());
  factor.seed_log_pivots(weights);
  if (correction) {
    correction->add_slopes(point.gradient, in_mode);
    program.set_effects(mode);
    for (std::size_t stage = 0; stage <= InnerProblem::whole; ++stage) program.compute(stage);
  }
  program.seed(InnerProblem::whole, Vector::Ones(1));
  program.seed(InnerProblem::hessian, factor.entry_slopes());
  in_mode += program.effect_slopes(InnerProblem::whole);
  point.gradient += slopes_through_mode(in_mode, *problem.factor);
  return point;
}

Point Laplace::evaluate(const Vector& x) {
  Point point = approximate(x, true);
  if (!point.is_finite() && std::isfinite(point.f))
    fault_ = Error("", "the gradient of the Laplace objective is not finite");
  return point;
}

double Laplace::value(const Vector& x) {
  const double result = approximate(x, false).f;
  if (!std::isnan(result)) finder_.value(x, finder_.mode());
  return result;
}

bool Laplace::confirms(const Point& point) {
  if (without_bounds_ && !without_bounds_->confirms(point)) return false;
  if (finder_.always_checks() ||
      (finder_.find(point.x) && finder_.is_current(point.x, finder_.mode()) && !finder_.always_checks()))
    return true;
  finder_.check_always();
  return false;
}

Error Laplace::explain(const Vector& x) {
  const bool has_mode = finder_.find(x);
  if (!has_mode) return finder_.explain(x);
  if (without_bounds_) return without_bounds_->explain(x);
  const Point point = evaluate(x);
  if (!point.is_finite() && fault_) return *fault_;
  return {"", "the objective is not finite at one of the points of -gh or -is"};
}

double Laplace::time() const { return finder_.counts().compilations == 0 ? 0 : finder_.problem().program->mode_time(); }

std::optional<Matrix> Laplace::rough_hessian(const Vector& x) {
  if (!finder_.is_swept() || !(finder_.is_mode_at(x) || finder_.find(x)) || finder_.corners().size() > 0)
    return std::nullopt;
  std::optional<HessianAtMode> found = hessian_at_mode(finder_, x);
  return found ? std::optional(std::move(found->matrix)) : std::nullopt;
}

std::optional<Matrix> Laplace::shape(const Vector& x) {
  constexpr double noticeable_time = 1e6;  // Of a mode.
  constexpr Eigen::Index most_parameters = 200;
  if (finder_.is_swept() || time() < noticeable_time || x.size() > most_parameters) return std::nullopt;
  if (!(finder_.is_mode_at(x) || finder_.find(x)) || finder_.corners().size() > 0) return std::nullopt;
  return hessian_at_fixed_effects(finder_, x);
}

std::optional<Matrix> Laplace::hessian(const Vector& x) {
  const bool may_be_swept = finder_.is_swept() || finder_.counts().compilations == 0;
  if (!may_be_swept || quadrature_.is_wanted() || !finder_.find(x)) return std::nullopt;
  if (!finder_.is_swept() || finder_.corners().size() > 0) return std::nullopt;
  return laplace_hessian(finder_, x);
}

Point Laplace::at_mode(const Vector& x, const std::function<Cell()>& quantity) {
  if (!finder_.find(x)) return {x, NAN, Vector::Constant(x.size(), NAN)};
  finder_.record(x, finder_.mode());
  const Cell found = quantity();
  const Vector slopes = finder_.joint().gradient_of(found);
  const Vector through_mode = slopes_through_mode(slopes.tail(finder_.mode().size()), *finder_.problem().factor);
  return {x, found.value, slopes.head(x.size()) + through_mode};
}

/// The mode moves by -H^-1 times the change in the gradient, as far as its corners let it.
Laplace::Spread Laplace::spread_at(const Vector& x) {
  if (!finder_.find(x)) throw finder_.explain(x);
  const InnerProblem& problem = finder_.problem();
  const Corners& corners = finder_.corners();
  Spread spread{finder_.mode(), problem.program->jacobian(InnerProblem::gradient, x.size()), *problem.factor};
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    const Vector crossing = corners.crossing_for(Vector::Unit(x.size(), i));
    spread.slopes.col(i) = corners.solve(spread.factor, -spread.slopes.col(i), crossing).move;
  }
  return spread;
}

std::string Laplace::summary() const {
  const ModeFinder::Counts& counts = finder_.counts();
  if (counts.compilations == 0) return "";
  return fmt::format(
      "Laplace: {} random effects in {} blocks, with {} numbers in the factor of their Hessian, which comes from {}.\n"
      "  In the last phase {} modes took {} Newton steps, {} factorisations, {} recordings and {} compilations.\n",
      finder_.mode().size(), finder_.problem().block_count, finder_.problem().factor->fill(),
      finder_.is_swept() ? "sweeps" : "a derived graph", counts.modes, counts.steps, counts.factorisations,
      counts.recordings, counts.compilations);
}

}  // namespace admb
