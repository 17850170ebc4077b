#include "admb/optimise/quasi_newton.hpp"

#include <algorithm>
#include <ranges>
#include <vector>

namespace admb {

QuasiNewton::QuasiNewton(Point start, int memory) : best_(std::move(start)), memory_(memory) {
  const auto n = static_cast<std::size_t>(std::max<Eigen::Index>(best_.x.size(), 1));
  if (memory == 0) memory_ = std::clamp<std::size_t>(1000000 / n, 10, 20 + 4 * n);
}

bool QuasiNewton::is_stuck() const {
  // Without a Hessian, learning the curvature can take an idle step for each parameter.
  const Eigen::Index patience = 20 + (factor_ ? 0 : best_.x.size());
  return failures_ >= 2 || idle_iterations_ >= patience || best_.steepest() == 0;
}

/// The two-loop recursion (Nocedal 1980).
Vector QuasiNewton::newton_direction() const {
  Vector d = -best_.gradient;
  std::vector<double> shares(steps_.size());
  for (std::size_t k = steps_.size(); k-- > 0;) {
    shares[k] = steps_[k].inverse_curvature * steps_[k].s.dot(d);
    d -= shares[k] * steps_[k].y;
  }
  if (factor_) {
    d = factor_->solve(d);
  } else if (steps_.size() == memory_) {
    // A full history corrects too long a step faster than too short a one, so only a limited one is scaled.
    d /= steps_.back().inverse_curvature * steps_.back().y.squaredNorm();
  }
  for (std::size_t k = 0; k < steps_.size(); ++k)
    d += (shares[k] - steps_[k].inverse_curvature * steps_[k].y.dot(d)) * steps_[k].s;
  return d;
}

void QuasiNewton::start_search() {
  direction_ = newton_direction();
  if (!(direction_.dot(best_.gradient) < 0) || !direction_.allFinite()) {
    steps_.clear();
    factor_.reset();
    direction_ = -best_.gradient;
  }
  const double slope = direction_.dot(best_.gradient);
  double step = std::min(1.0, reach_ / direction_.cwiseAbs().maxCoeff());
  if (!factor_ && last_decrease_ > LineSearch::noise(best_.f)) step = std::min(step, 2.5 * last_decrease_ / -slope);
  search_.emplace(best_.f, slope, step);
}

Vector QuasiNewton::trial() {
  if (!search_) start_search();
  return best_.x + search_->step() * direction_;
}

bool QuasiNewton::report(const Point& point) {
  const LineSearch::Verdict verdict =
      point.x == best_.x ? LineSearch::Verdict::fail : search_->report(point.f, point.gradient.dot(direction_));
  if (verdict == LineSearch::Verdict::retry) return false;
  search_.reset();
  if (verdict == LineSearch::Verdict::accept) {
    accept(point);
  } else {
    ++failures_;
    steps_.clear();
    factor_.reset();
  }
  return true;
}

void QuasiNewton::accept(const Point& point) {
  Step step{point.x - best_.x, point.gradient - best_.gradient, 0};
  reach_ = std::max({0.5, 0.5 * reach_, 2 * step.s.cwiseAbs().maxCoeff()});
  step.inverse_curvature = 1 / step.s.dot(step.y);
  if (step.inverse_curvature > 0 && std::isfinite(step.inverse_curvature)) {
    if (steps_.size() == memory_) steps_.pop_front();
    steps_.push_back(std::move(step));
  }
  last_decrease_ = best_.f - point.f;
  best_ = point;
  const bool is_idle = last_decrease_ <= LineSearch::noise(point.f) && point.steepest() > 0.9 * least_steepness_;
  idle_iterations_ = is_idle ? idle_iterations_ + 1 : 0;
  if (!is_idle) {
    failures_ = 0;
    least_steepness_ = point.steepest();
  }
  ++iterations_;
}

void QuasiNewton::correct(Point best) { best_ = std::move(best); }

void QuasiNewton::take_heart() {
  search_.reset();
  failures_ = idle_iterations_ = 0;
  last_decrease_ = least_steepness_ = HUGE_VAL;
}

void QuasiNewton::restart(Matrix hessian) {
  if (!hessian.allFinite()) return;
  // The gradient's share keeps a step within reach where the objective is flat, and fades as the fit converges.
  // Marquardt's share, in proportion to the diagonal, makes the matrix positive definite whatever the scaling.
  const Vector diagonal = hessian.diagonal();
  const Vector restraint = (best_.gradient.cwiseAbs() / (2 * reach_)).array() + 1e-10;
  const Vector scale = diagonal.cwiseAbs() + restraint;
  constexpr double least_damping = 1e-9;
  for (double damping = std::max(damping_ / 100, least_damping); damping < 1e12;
       damping = std::max(damping * 10, 1e-4)) {
    hessian.diagonal() = diagonal.cwiseAbs() + restraint + damping * scale;
    std::optional<CholeskyFactor> factor = CholeskyFactor::of(hessian);
    if (!factor) continue;
    damping_ = damping;
    factor_ = std::make_shared<const CholeskyFactor>(std::move(*factor));
    steps_.clear();
    return;
  }
}

}  // namespace admb
