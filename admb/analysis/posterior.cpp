#include "admb/analysis/posterior.hpp"

#include <algorithm>

#include "admb/model/procedure.hpp"
#include "admb/model/reported.hpp"

namespace admb {

LogSlopes::LogSlopes(const ActiveSet& active) {
  for (Eigen::Index i = 0; i < active.size(); ++i) {
    const initial_params& parameter = *active.elements()[i].parameter;
    if (!parameter.is_bounded()) continue;
    bounded_.push_back({i, parameter.scale()});
    if (parameter.maxb > parameter.minb)
      log_widths_ += std::log((parameter.maxb - parameter.minb) / std::fabs(parameter.scale()));
  }
}

double LogSlopes::operator()(const Vector& x, Vector& gradient) const {
  double total = log_widths_;
  for (const auto& [i, scale] : bounded_) {
    const double logit = x[i] / scale;
    const double odds = std::exp(-std::fabs(logit));
    total -= std::fabs(logit) + 2 * std::log(1 + odds);
    if (gradient.size() > 0) gradient[i] += std::copysign((1 - odds) / (1 + odds), logit) / scale;
  }
  return total;
}

dvariable LogSlopes::recorded(std::span<const Cell> x) const {
  dvariable total;
  for (const auto& [i, scale] : bounded_) total -= 2.0 * log(cosh(dvariable(x[i]) * (0.5 / scale)));
  return total;
}

Posterior::Posterior(Problem& problem, bool samples_effects)
    : problem_(problem),
      with_effects_(samples_effects),
      integration_(Integration::of(problem.model(), problem.options().quadrature, problem.options().replay)),
      objective_(objective_of(problem.model())),
      replay_(objective_, problem.options().replay, Replay::Cover::guarded),
      log_slopes_(active_) {
  if (active_.size() == 0) throw Error("", "there is nothing to sample: no parameter is estimated");
  for (Eigen::Index i = 0; i < active_.size(); ++i) (active_.elements()[i].is_random ? random_ : fixed_).push_back(i);
  if (!random_.empty() && !call_weights().empty())
    throw Error(
        "", "-mcmc2 cannot sample effects that each stand for several groups, by set_multinomial_weights; use -mcmc");
  const EffectsAsParameters in_draws(true);
  drawn_ = ActiveSet::elements_that_are(Roles::Use::estimated);
  for (Eigen::Index i = 0; i < std::ssize(drawn_); ++i) {
    if (samples_effects || !drawn_[i].is_random) sampled_.push_back(i);
  }
  initial_params::sd_phase = initial_params::mc_phase = 1;
  objective_.delegate_to(integration_.get());
}

Posterior::~Posterior() { initial_params::sd_phase = initial_params::mc_phase = 0; }

/// Points that the chain goes on to turn down are checked too: a replay may be wrong just where it keeps a chain out.
Point Posterior::checked(Point point) {
  if (replay_.is_confirmation_due() && !replay_.confirm(point)) was_misled_ = true;
  point.f -= log_slopes_(point.x, point.gradient);
  return point;
}

Point Posterior::value(const Vector& x) { return x.allFinite() ? checked(replay_.value(x)) : Point{x}; }

Point Posterior::evaluate(const Vector& x) { return x.allFinite() ? checked(replay_.evaluate(x)) : Point{x}; }

bool Posterior::confirm(const Point& point) {
  if (std::exchange(was_misled_, false)) return false;
  if (draw_.x.size() > 0 && draw_.x == point.x) return true;
  Point plain{point.x, NAN, {}, point.is_replayed};
  plain.f = point.f + log_slopes_(plain.x, plain.gradient);
  if ((integration_ && !integration_->confirms(plain)) || !replay_.confirm_value(plain)) return false;
  draw_ = {point.x, declared_objective(), {}, reported_values()};
  for (const ActiveSet::Element& each : drawn_) draw_.parameters.push_back(each.cell->value);
  return true;
}

std::vector<std::string> Posterior::names() const {
  std::vector<std::string> names(drawn_.size());
  std::ranges::transform(drawn_, names.begin(), &ActiveSet::Element::name_in_r);
  return names;
}

Vector Posterior::position_of(const Vector& natural) const {
  constexpr double at_bound = 14;  // A millionth of the way across.
  Vector x = natural;
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    const initial_params& p = parameter(i);
    if (p.is_bounded()) {
      if (p.minb == p.maxb) {
        x[i] = 0;
      } else if (x[i] <= p.minb || x[i] >= p.maxb) {
        x[i] = x[i] <= p.minb ? -at_bound : at_bound;
      } else {
        x[i] = std::log((x[i] - p.minb) / (p.maxb - x[i]));
      }
    }
    x[i] *= p.scale();
  }
  return x;
}

Vector Posterior::as_in_fit(Vector x) const {
  for (Eigen::Index i = 0; bound_map == BoundMap::sine && i < x.size(); ++i) {
    if (parameter(i).is_bounded()) x[i] = boundpin(invlogit(x[i] / parameter(i).scale()), 0, 1, parameter(i).scale());
  }
  return x;
}

Point Posterior::start_at(const Vector& x, const SamplerSettings& sampler) {
  objective_.value(x);  // A model may treat its first evaluation in mc_phase() differently, as Stock Synthesis does.
  Point point = sampler.uses_gradients() ? objective_.evaluate(x) : Point{x, objective_.value(x)};
  if (!point.is_finite()) {
    warn("a chain cannot start at these values; -mcpin gives others");
    throw objective_.explain(point);
  }
  return checked(std::move(point));
}

Vector Posterior::position_at_estimates(const Vector& estimates) const {
  Vector natural = active_.natural_values();
  natural(fixed_) = estimates;
  if (!random_.empty()) {
    const Vector parameters = position_of(natural)(fixed_);
    const EffectsAsParameters integrated(false);
    const ProblemOptions& options = problem_.options();
    natural(random_) = Integration(problem_.model(), options.quadrature, options.replay).spread_at(parameters).mode;
  }
  return position_of(natural);
}

JointModel Posterior::joint_model(const Vector& position) const {
  JointModel joint{.parameters = std::ssize(fixed_), .start = position(random_)};
  joint.record = [this](std::span<Cell> inputs, std::vector<Cell>* /*call_ends*/) {
    std::vector<Cell> x(inputs.size());
    for (std::size_t i = 0; i < x.size(); ++i)
      x[i < fixed_.size() ? fixed_[i] : random_[i - fixed_.size()]] = inputs[i];
    return (dvariable(run_procedure(problem_.model(), x)) - log_slopes_.recorded(x)).cell();
  };
  joint.name = [this](Eigen::Index i) { return active_.elements()[random_[i]].name; };
  return joint;
}

/// The program keeps the branches that the model took at the first point, and the model's own code does not run again.
const SparseCholesky* Posterior::precision_of_effects(const Vector& x) {
  if (!for_precision_) {
    auto finder = std::make_unique<ModeFinder>(joint_model(x), false, false);
    if (!finder->find(x(fixed_))) return nullptr;
    for_precision_ = std::move(finder);
  }
  InnerProblem& problem = for_precision_->problem();
  const Vector effects = x(random_);
  problem.program->set_parameters(x(fixed_));
  problem.program->set_effects(effects);
  for (std::size_t stage = 0; stage <= InnerProblem::hessian; ++stage) problem.program->compute(stage);
  const Vector& gradient = problem.program->outputs(InnerProblem::gradient);
  return factorise_with_damping(problem, {}, effects, gradient).failure ? nullptr : &*problem.factor;
}

}  // namespace admb
