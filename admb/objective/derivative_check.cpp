#include "admb/objective/derivative_check.hpp"

#include <fmt/format.h>

#include "admb/device/differences.hpp"
#include "admb/objective/directions.hpp"

namespace admb {
namespace {

using Verdict = Comparison::Verdict;

constexpr double first_step = 1e-5;      // In the units of natural_scales().
constexpr double good_enough = 1e-5;     // A relative error at which no shorter step is tried.
constexpr double alarming = 1e-4;        // One above which the derivative may be wrong.
constexpr double noticeable_time = 1e7;  // 10 ms, in the units of costs.hpp.
constexpr double share_of_work = 0.02;   // What checks may cost, once that is noticeable.

double rounding_error(const Point& at) {
  return 1e-15 * (1 + std::fabs(at.f) + at.gradient.cwiseProduct(at.x).cwiseAbs().sum());
}

/// The relative error of a one-sided difference, whose step balances rounding against the curvature that is expected.
template <class Value>
double one_sided_error(const Value& value, const Point& at, const Vector& direction, const Vector& curvatures) {
  const double terms = at.gradient.cwiseProduct(direction).cwiseAbs().sum();
  const double curvature = curvatures.size() == 0 ? terms : direction.cwiseAbs2().dot(curvatures.cwiseAbs());
  const double step = std::min(first_step, std::sqrt(rounding_error(at) / curvature));
  const double slope = (value(at.x + step * direction) - at.f) / step;
  return std::fabs(slope - at.gradient.dot(direction)) / (terms + std::sqrt(curvature));
}

}  // namespace

Comparison compare_along(Objective& objective, const Point& at, const Vector& direction) {
  Comparison result{.automatic = at.gradient.dot(direction)};
  double ahead = 0;
  double corner = HUGE_VAL;  // The gap between the two one-sided slopes, at the shortest step so far.
  double curvature = HUGE_VAL;
  const auto along = [&](double step) {
    const double f = objective.value(at.x + step * direction);
    if (step > 0) {
      ahead = f;
      return f;
    }
    corner = std::fabs((ahead - 2 * at.f + f) / step);
    curvature = std::fmin(curvature, corner / -step);
    return f;
  };
  const double terms = at.gradient.cwiseProduct(direction).cwiseAbs().sum();
  const auto size = [&] { return terms + (std::isfinite(curvature) ? std::sqrt(curvature) : 0) + 1e-3; };
  const double noise = rounding_error(at);
  const auto is_close = [&](const EstimatedSlope& slope) {
    return std::fabs(slope.value - result.automatic) <= good_enough * size() + noise / first_step;
  };

  const EstimatedSlope slope = extrapolated_slope(along, first_step, noise, 5, is_close);
  result.differenced = slope.value;
  const double gap = std::fabs(slope.value - result.automatic);
  result.error = gap / size();
  if (gap <= alarming * size() + noise / first_step) return result;

  const double drift = std::fabs(objective.value(at.x) - at.f);
  const double doubt = 10 * slope.error + corner + 100 * drift / first_step;
  result.verdict = gap > doubt || (!std::isfinite(result.automatic) && std::isfinite(doubt)) ? Verdict::mismatch
                                                                                             : Verdict::undecided;
  return result;
}

std::vector<Comparison> compare_each(Objective& objective, const Point& at) {
  const Vector scales = natural_scales(at.x, {});
  std::vector<Comparison> rows;
  for (Eigen::Index i = 0; i < at.x.size(); ++i) {
    Comparison& row = rows.emplace_back(compare_along(objective, at, scales[i] * Vector::Unit(at.x.size(), i)));
    row.automatic /= scales[i];
    row.differenced /= scales[i];
  }
  return rows;
}

bool differs_from_itself(Objective& objective, const Vector& x, const std::function<void()>& after_first) {
  // A search inside the model that starts from its last result may differ by this much, relative to the objective.
  constexpr double harmless = 1e-8;
  const double first = objective.value(x);
  if (after_first) after_first();
  return std::fabs(objective.value(x) - first) > harmless * (1 + std::fabs(first));
}

void DerivativeCheck::note_undecided(Objective& objective, const Vector& x) {
  ++undecided_;
  if (has_seen_drift_ || !differs_from_itself(objective, x)) return;
  has_seen_drift_ = true;
  if (warn_of_drift_) warn_of_drift_(x);
}

void DerivativeCheck::check_gradient(Objective& objective, const Point& at, const Vector& curvatures,
                                     const Namer& name) {
  const Vector direction = natural_scales(at.x, curvatures).cwiseProduct(random_direction(at.x.size(), ++gradients_));
  gradient_time_ = objective.recording_time();
  if (is_thrifty()) {
    time_in_checks_ += gradient_time_ / 2;
    const auto value = [&](const Vector& x) { return objective.value(x); };
    if (const double error = one_sided_error(value, at, direction, curvatures); error <= alarming) {
      largest_error_ = std::max(largest_error_, error);
      return;
    }
  }
  time_in_checks_ += 2 * gradient_time_;
  const auto compare_part = [&](Eigen::Index first, Eigen::Index count) {
    Vector part = Vector::Zero(direction.size());
    for (Eigen::Index i = first; i < first + count; ++i)
      part[i] = !blamed_.empty() && blamed_.contains(name(i)) ? 0 : direction[i];
    return compare_along(objective, at, part);
  };
  Comparison found = compare_part(0, direction.size());
  if (found.verdict == Verdict::agrees) largest_error_ = std::max(largest_error_, found.error);

  // Halve down to one parameter. Corners in several can pass for a mismatch together, but not alone.
  Eigen::Index first = 0;
  for (Eigen::Index count = direction.size(); found.verdict == Verdict::mismatch && count > 1;) {
    const Eigen::Index half = count / 2;
    found = compare_part(first, half);
    if (found.verdict == Verdict::mismatch) {
      count = half;
    } else {
      first += half;
      count -= half;
      found = compare_part(first, count);
    }
  }
  if (found.verdict == Verdict::undecided) note_undecided(objective, at.x);
  if (found.verdict != Verdict::mismatch) return;
  largest_error_ = std::max(largest_error_, found.error);
  blamed_.insert(name(first));
  warn(fmt::format(
      "the derivative in {} is {:.6g}, but finite differences give {:.6g}, so the estimates and their standard errors "
      "may be wrong.\nhint: look for a value() that cuts a derivative, or for wrong hand-written derivatives; "
      "admb-check lists every parameter",
      name(first), found.automatic / direction[first], found.differenced / direction[first]));
}

bool DerivativeCheck::passes_by_prediction(const std::function<double(const Vector&)>& predicted, const Point& at,
                                           const Vector& curvatures) {
  const Vector direction = natural_scales(at.x, curvatures).cwiseProduct(random_direction(at.x.size(), gradients_ + 1));
  const double error = one_sided_error(predicted, at, direction, curvatures);
  if (!(error <= alarming)) return false;
  ++gradients_;
  largest_error_ = std::max(largest_error_, error);
  return true;
}

bool DerivativeCheck::is_thrifty() const { return time_in_checks_ + 2 * gradient_time_ > noticeable_time; }

bool DerivativeCheck::can_afford_another() const {
  return gradients_ == 0 || !is_thrifty() || time_in_checks_ + gradient_time_ <= share_of_work * time_in_fit_;
}

std::string DerivativeCheck::outcome() const {
  if (mismatches() > 0) return "FAILED, see the warning above";
  if (has_seen_drift_) return "undecided, because the objective differs between two runs at one point";
  if (undecided_ == gradients_) return "undecided, because the objective was not smooth at any point that was checked";
  if (undecided_ > 0)
    return fmt::format("passed, but undecided at {} of the points, where it was not smooth", undecided_);
  return "passed";
}

std::string DerivativeCheck::summary() const {
  if (gradients_ == 0) return "Derivative check: not run.";
  return fmt::format(
      "Derivative check: {} gradients and {} kernel rows compared with finite differences, largest relative error "
      "{:.1e}: {}.",
      gradients_, kernels_.rows, std::max(largest_error_, kernels_.largest_error), outcome());
}

}  // namespace admb
