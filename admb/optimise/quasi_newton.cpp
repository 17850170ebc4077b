#include "admb/optimise/quasi_newton.hpp"

#include <algorithm>
#include <vector>

namespace admb {
namespace {

constexpr double least_reach = 0.5;

/// About a million numbers, but no more steps than can tell anything new of n parameters.
std::size_t affordable_memory(Eigen::Index parameters) {
  const auto n = static_cast<std::size_t>(std::max<Eigen::Index>(parameters, 1));
  return std::clamp<std::size_t>(1'000'000 / n, 10, 20 + 4 * n);
}

}  // namespace

QuasiNewton::QuasiNewton(Point start, int memory)
    : best_(std::move(start)),
      units_(Vector::Ones(best_.x.size())),
      memory_(memory > 0 ? memory : affordable_memory(best_.x.size())),
      least_curvatures_(Vector::Zero(best_.x.size())),
      reach_(least_reach) {}

bool QuasiNewton::is_stuck() const {
  // Without a Hessian, learning the curvature can take an idle step for each parameter.
  const Eigen::Index patience = 20 + (has_hessian() ? 0 : best_.x.size());
  return failures_ >= 2 || idle_iterations_ >= patience || best_.steepest() == 0;
}

double QuasiNewton::expected_decrease() const { return -newton_direction().dot(best_.gradient) / 2; }

double QuasiNewton::direction_time() const {
  constexpr double multiply_add_time = 0.4;
  const auto n = static_cast<double>(best_.x.size());
  return multiply_add_time * n * (4 * static_cast<double>(steps_.size()) + (factor_ ? n : 0));
}

/// The inverse of the curvature that is assumed in the directions that no step has explored. BFGS corrects a step that
/// is too long much sooner than one that is too short, but needs an iteration for each direction.
double QuasiNewton::diagonal_scale() const {
  constexpr std::size_t few_parameters = 50;  // So few directions are soon explored.
  const auto n = static_cast<std::size_t>(best_.x.size());
  const bool is_full = steps_.size() == memory_;
  if (steps_.empty() || (n < few_parameters && !is_full)) return 1;
  // While most directions are unexplored, the latest step stands for them.
  if (is_full || 4 * steps_.size() <= n)
    return 1 / (steps_.back().inverse_curvature * steps_.back().y.cwiseProduct(units_).squaredNorm());
  // The steep directions are found first, so those that are left are like the flattest so far.
  double scale = 0;
  for (const Step& step : steps_)
    scale = std::max(scale, step.inverse_curvature * step.s.cwiseQuotient(units_).squaredNorm());
  return scale;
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
    if (is_only_shape_ && !steps_.empty())
      d /= steps_.back().inverse_curvature * steps_.back().y.dot(factor_->solve(steps_.back().y));
  } else {
    d.array() *= diagonal_scale() * units_.array().square();
  }
  for (std::size_t k = 0; k < steps_.size(); ++k)
    d += (shares[k] - steps_[k].inverse_curvature * steps_[k].y.dot(d)) * steps_[k].s;
  return d;
}

double QuasiNewton::length_of(const Vector& step) const { return step.cwiseQuotient(units_).cwiseAbs().maxCoeff(); }

void QuasiNewton::forget_metric() {
  steps_.clear();
  factor_.reset();
}

void QuasiNewton::start_search() {
  direction_ = newton_direction();
  if (!(direction_.dot(best_.gradient) < 0) || !direction_.allFinite()) {
    forget_metric();
    direction_ = newton_direction();
  }
  const double slope = direction_.dot(best_.gradient);
  double step = std::min(1.0, reach_ / length_of(direction_));
  // Without a Hessian the direction's length says little, so expect a little more than the last step gained.
  if (!has_hessian() && last_decrease_ > LineSearch::noise(best_.f))
    step = std::min(step, 2.5 * last_decrease_ / -slope);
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
    forget_metric();
  }
  return true;
}

void QuasiNewton::accept(const Point& point) {
  Step step{point.x - best_.x, point.gradient - best_.gradient, 0};
  reach_ = std::max({least_reach, reach_ / 2, 2 * length_of(step.s)});
  const double curvature = step.s.dot(step.y);  // The square of the step's length in standard errors.
  step.inverse_curvature = 1 / curvature;
  if (std::fabs(curvature) > 1) least_curvatures_.setZero();
  if (step.inverse_curvature > 0 && std::isfinite(step.inverse_curvature)) {
    // Where y = Hs with H positive definite, Cauchy's inequality gives y(i)^2 <= H(i,i) s'y.
    if (curvature <= 1) least_curvatures_ = least_curvatures_.cwiseMax(step.y.cwiseAbs2() / curvature);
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

void QuasiNewton::jump_to(Point best) {
  if (best.x != best_.x) least_curvatures_.setZero();
  best_ = std::move(best);
  search_.reset();
  failures_ = idle_iterations_ = 0;
  last_decrease_ = least_steepness_ = HUGE_VAL;
}

void QuasiNewton::rescale(Vector units, double reach) {
  forget_metric();
  units_ = std::move(units);
  reach_ = std::max(reach, least_reach);
}

void QuasiNewton::use_hessian(Matrix hessian) {
  if (!hessian.allFinite()) return;
  // The gradient's share keeps a step within reach where the objective is flat, and fades as the fit converges.
  // Marquardt's share, in proportion to the diagonal, makes the matrix positive definite whatever the scaling.
  constexpr double least_restraint = 1e-10, least_damping = 1e-9, first_real_damping = 1e-4, most_damping = 1e12;
  const Vector diagonal = hessian.diagonal();
  // The least restraint keeps a parameter from drifting along a plateau. It must not hold back one whose value shows
  // that its units are large.
  const Eigen::ArrayXd sizes = units_.cwiseMax(best_.x.cwiseAbs() / 100);
  const Vector restraint =
      best_.gradient.array().abs() / (2 * reach_ * units_.array()) + least_restraint / sizes.square();
  const Vector scale = diagonal.cwiseAbs() + restraint;
  for (double damping = std::max(damping_ / 100, least_damping); damping < most_damping;
       damping = std::max(damping * 10, first_real_damping)) {
    hessian.diagonal() = diagonal.cwiseAbs() + restraint + damping * scale;
    std::optional<CholeskyFactor> factor = CholeskyFactor::of(hessian);
    if (!factor) continue;
    damping_ = damping;
    factor_ = std::make_shared<const CholeskyFactor>(std::move(*factor));
    is_only_shape_ = false;
    steps_.clear();
    return;
  }
}

void QuasiNewton::use_shape(Matrix shape) {
  use_hessian(std::move(shape));
  is_only_shape_ = true;
}

}  // namespace admb
