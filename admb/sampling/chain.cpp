#include "admb/sampling/chain.hpp"

#include <algorithm>

#include "admb/sampling/joint_normal.hpp"
#include "admb/sampling/trajectories.hpp"

namespace admb {

using Learning = SamplerSettings::Learning;
using Method = SamplerSettings::Method;

Chain::Chain(const SamplerSettings& settings, Point start, Metric metric, const RandomStream& random)
    : settings_(settings), at_(std::move(start)), metric_(std::move(metric)), random_(random), step_(settings.step) {
  if (!settings_.uses_gradients()) step_ *= usual_walk_step(at_.x.size());
  if (!settings_.uses_gradients() || !settings_.has_room_for_windows()) settings_.learning = Learning::nothing;
  if (settings_.learning != Learning::nothing) open_window(settings_.first_buffer, settings_.first_window);
  if (step_ > 0) restart_tuning();
}

void Chain::refresh(Density& density) {
  metric_.complete(density);
  at_ = settings_.uses_gradients() ? density.evaluate(at_.x) : density.value(at_.x);
}

Transition Chain::advance(Density& density, const std::function<bool(std::int64_t)>& pauses) {
  for (;; refresh(density)) {
    Chain ahead = *this;
    Transition last = ahead.iterate(density);
    while (!pauses(ahead.iteration_)) last = ahead.iterate(density);
    if (!density.confirm(ahead.at_)) continue;
    *this = std::move(ahead);
    return last;
  }
}

Transition Chain::iterate(Density& density) {
  Trajectories trajectories(density, metric_, random_);
  const auto find_step = [&](double from) {
    step_ = trajectories.plausible_step(at_, from);
    restart_tuning();
  };
  if (step_ == 0) find_step(1);
  if (settings_.uses_gradients()) leap(density);
  Transition made = settings_.method == Method::no_u_turn ? trajectories.no_u_turn(at_, step_, settings_.most_depth)
                    : settings_.method == Method::hamiltonian
                        ? trajectories.fixed_length(at_, step_, settings_.leapfrogs)
                        : walk(density);
  made.step = step_;
  if (++iteration_ <= settings_.warmup) {
    if (settings_.tunes_step) tune_step(made.acceptance);
    if (learn_metric() && settings_.tunes_step) find_step(step_);
    return made;
  }
  ++tally_.iterations;
  tally_.acceptance += made.acceptance;
  tally_.evaluations += made.evaluations;
  tally_.divergences += made.is_divergent ? 1 : 0;
  tally_.deepest_trees += made.depth >= settings_.most_depth ? 1 : 0;
  if (settings_.uses_gradients()) energies_.add(made.energy);
  return made;
}

void Chain::Energies::add(double energy) {
  if (count > 0) squared_steps += (energy - last) * (energy - last);
  last = energy;
  ++count;
  const double gap = energy - mean;
  mean += gap / count;
  squares += gap * (energy - mean);
}

Transition Chain::walk(Density& density) {
  Vector z(at_.x.size());
  for (double& each : z)
    each = settings_.has_uniform_steps ? std::sqrt(12.0) * (random_.uniform() - 0.5) : random_.normal();
  if (random_.uniform() < settings_.long_step_share) z *= 1 + 3 * std::tan(std::numbers::pi / 2 * random_.uniform());
  Point proposal = density.value(at_.x + step_ * metric_.to_values(z));
  const double acceptance = std::isfinite(proposal.f) ? std::min(1.0, std::exp(at_.f - proposal.f)) : 0;
  if (random_.uniform() < acceptance) at_ = std::move(proposal);
  return {.acceptance = acceptance, .evaluations = 1};
}

void Chain::leap(Density& density) {
  constexpr double target_acceptance = 0.3;
  constexpr double shortest = 1e-3;
  const JointNormal* joint = metric_.joint();
  if (joint == nullptr || !joint->has_tight_directions()) return;
  const double acceptance = joint->leap(at_, leap_length_, density, random_);
  if (iteration_ >= settings_.warmup) return;
  const double gain = 1 / std::sqrt(static_cast<double>(iteration_ + 1));
  leap_length_ = std::clamp(leap_length_ * std::exp(gain * (acceptance - target_acceptance)), shortest, 1.0);
}

void Chain::restart_tuning() { tuner_ = {0, std::log(2 * step_), 0, std::log(step_)}; }

void Chain::tune_step(double acceptance) {
  // A walk does best at 0.44 in one dimension, and at 0.234 in many.
  const double target =
      settings_.uses_gradients() ? settings_.target_acceptance : 0.234 + 0.206 / static_cast<double>(at_.x.size());
  auto& [count, centre, shortfall, average] = tuner_;
  ++count;
  shortfall += (target - acceptance - shortfall) / (count + 10);
  const double log_step = std::clamp(centre - 20 * std::sqrt(count) * shortfall, -300.0, 300.0);
  average += std::pow(count, -0.75) * (log_step - average);
  step_ = std::exp(iteration_ == settings_.warmup ? average : log_step);
}

/// Windows double in length, and the last takes what would be too short for another.
void Chain::open_window(std::int64_t after, std::int64_t length) {
  const std::int64_t last = settings_.warmup - settings_.last_buffer;
  if (after >= last) {
    window_ = {};
    return;
  }
  if (after + 3 * length > last) length = last - after;
  const Eigen::Index n = at_.x.size();
  const Eigen::Index paired = settings_.learning == Learning::dense ? n : 0;
  const Vector zero = Vector::Zero(n);
  window_ = {after + length, length, 0, zero, zero, zero, zero, Matrix::Zero(paired, paired)};
}

/// A length is the fourth root of the draws' variance over the gradients'. For a normal posterior on those axes that
/// is exact from any two draws, so a metric that is already right takes no harm from a short window.
bool Chain::learn_metric() {
  auto& [end, length, count, mean, squares, gradient_mean, gradient_squares, products] = window_;
  if (iteration_ <= end - length || iteration_ > end) return false;
  const bool is_plain = settings_.learning == Learning::diagonal;
  const Vector gap = (is_plain ? at_.x : metric_.to_round(at_.x)) - mean;
  const Vector gradient_gap = (is_plain ? at_.gradient : metric_.round_gradient(at_.gradient)) - gradient_mean;
  ++count;
  const double share = 1 - 1 / count;
  mean += gap / count;
  squares += share * gap.cwiseAbs2();
  gradient_mean += gradient_gap / count;
  gradient_squares += share * gradient_gap.cwiseAbs2();
  for (Eigen::Index j = 0; j < products.cols(); ++j) products.col(j) += share * gap[j] * gap;
  if (iteration_ < end) return false;

  const bool has_moved = (squares.array() > 0).all();
  if (has_moved) {
    const Vector deviations = (squares / (count - 1)).cwiseSqrt();
    // A gradient that hardly varies, as under a uniform or an exponential posterior, says nothing of the length.
    const Vector lengths = squares.cwiseQuotient(gradient_squares).cwiseSqrt().cwiseSqrt().cwiseMin(3 * deviations);
    if (is_plain) metric_ = Metric(lengths.size());
    if (products.size() == 0) {
      metric_.stretch(lengths);
    } else {
      // Few draws in many dimensions say little of correlations, so they are shrunk towards the metric's own.
      const double trust = count / (count + 4 * static_cast<double>(lengths.size()));
      Matrix covariance = trust / (count - 1) * products;
      covariance.diagonal() += (1 - trust) * lengths.cwiseAbs2();
      metric_.reshape(std::move(covariance));
    }
  }
  open_window(end, 2 * length);
  return has_moved;
}

void Chain::store(Archive& archive) {
  archive(settings_, at_.x, at_.f, metric_, random_, iteration_, step_);
  archive(tuner_.count, tuner_.centre, tuner_.shortfall, tuner_.average);
  archive(window_.end, window_.length, window_.count, window_.mean, window_.squares, window_.gradient_mean,
          window_.gradient_squares, window_.products);
  archive(tally_.iterations, tally_.divergences, tally_.deepest_trees, tally_.evaluations, tally_.acceptance);
  if (archive.version() >= 2)
    archive(energies_.count, energies_.mean, energies_.last, energies_.squares, energies_.squared_steps);
  if (archive.version() >= 3) archive(leap_length_);
}

}  // namespace admb
