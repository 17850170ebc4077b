// The fits of a profile's segment.
#include "admb/review/grid_profile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/analysis/profile/held_fits.hpp"
#include "admb/base/interruption.hpp"
#include "admb/model/procedure.hpp"
#include "admb/review/recording.hpp"

namespace admb {
namespace {

/// A fit with the quantity held, at which the model has been left.
struct HeldPoint {
  Vector x;
  double objective, steepest;
  bool has_converged;
};

/// Fits of all the parameters but one.
class OtherParameters final : Objective::Computed {
 public:
  OtherParameters(Problem& problem, const Estimate& estimate, const ProfileSegment& segment, Eigen::Index held)
      : problem_(problem),
        held_(held),
        objective_([this](std::span<Cell> others) {
          std::vector<Cell> all(others.begin(), others.end());
          all.insert(all.begin() + held_, {held_at_, 0});
          return run_procedure(problem_.model(), all);
        }),
        replay_(objective_, problem.options().replay),
        last_(estimate.point().x),
        direction_(segment.direction) {
    for (Eigen::Index i = 0; i < last_.size(); ++i) {
      if (i != held) others_.push_back(i);
    }
    if (problem.integration() != nullptr) objective_.delegate_to(this);
    if (segment.hessian.size() > 0) hessian_ = segment.hessian(others_, others_);
  }
  OtherParameters(const OtherParameters&) = delete;
  OtherParameters& operator=(const OtherParameters&) = delete;
  ~OtherParameters() = default;

  std::optional<HeldPoint> operator()(double natural) {
    const initial_params& parameter = *problem_.active().elements()[held_].parameter;
    held_at_ = parameter.internal_value(natural);
    const Vector start = best_start();
    Fit fit{objective_.evaluate(start), Fit::Ending::converged};
    if (!fit.point.is_finite()) return std::nullopt;
    FitOptions options = options_for_profile(problem_.model());
    if (hessian_.size() > 0) {
      options.first_hessian = &hessian_;
      options.is_last =
          false;  // Steps in that metric need no further Hessian to show that they have reached a minimum.
    }
    if (!others_.empty()) fit = minimise(replay_, start, options);
    if (problem_.integration() != nullptr && !problem_.integration()->confirms({whole(fit.point.x)}) &&
        !others_.empty())
      fit = minimise(replay_, fit.point.x, options);
    if (!std::isfinite(objective_.value(fit.point.x))) return std::nullopt;

    const Vector x = whole(fit.point.x);
    if (x[held_] != last_[held_]) direction_ = (x - last_) / (x[held_] - last_[held_]);
    last_ = x;
    return HeldPoint{x, declared_objective(), fit.point.steepest(), fit.ending == Fit::Ending::converged};
  }

 private:
  /// Further along the way that the solutions have gone, if that is better than staying.
  Vector best_start() {
    Vector staying = last_(others_);
    if (direction_.size() == 0) return staying;
    Vector ahead = staying + (held_at_ - last_[held_]) * direction_(others_);
    const double there = objective_.value(ahead);
    return std::isfinite(there) && !(objective_.value(staying) < there) ? ahead : staying;
  }

  [[nodiscard]] Vector whole(const Vector& others) const {
    Vector x = Vector::Constant(last_.size(), held_at_);
    x(others_) = others;
    return x;
  }

  double value(const Vector& others) override { return problem_.integration()->value(whole(others)); }
  Point evaluate(const Vector& others) override {
    const Point point = problem_.integration()->evaluate(whole(others));
    return {others, point.f, point.gradient(others_)};
  }
  Error explain(const Vector& others) override { return problem_.integration()->explain(whole(others)); }
  [[nodiscard]] double time() const override { return problem_.integration()->time(); }

  Problem& problem_;
  Eigen::Index held_;
  double held_at_ = 0;
  std::vector<Eigen::Index> others_;
  Objective objective_;
  Replay replay_;
  Vector last_, direction_;
  Matrix hessian_;
};

/// Fits with a spring on any variable. The spring's end is moved until the variable is where it should be.
class PulledQuantity {
 public:
  PulledQuantity(const Problem& problem, const Estimate& estimate, const ProfileSegment& segment, Cell* quantity)
      : quantity_(quantity),
        fits_(problem, quantity_, estimate.point().x, 0),
        scale_(segment.scale),
        near_(fits_.centre().value),
        penalties_(fits_.centre().objective - estimate.objective()) {}

  std::optional<HeldPoint> operator()(double wanted) {
    constexpr int most_pulls = 12;
    constexpr double stiffness = 100, tolerance = 1e-4;  // In the curvature and the length that the scale implies.
    double weight = stiffness / (scale_ * scale_);
    double last_miss = HUGE_VAL;
    for (int pull = 0; pull < most_pulls; ++pull) {
      const double target = wanted + slope_ / weight;
      const std::optional<std::array<double, 2>> result = fits_({target, weight, near_, wanted});
      if (!result) break;
      const auto [reached, objective] = *result;
      near_ = reached;
      slope_ = weight * (target - reached);
      const double miss = std::fabs(wanted - reached);
      if (miss <= tolerance * scale_) {
        const Fit& fit = fits_.last_fit();
        return HeldPoint{fit.point.x, objective - penalties_ + slope_ * (wanted - reached), fit.point.steepest(),
                         fit.ending != Fit::Ending::out_of_evaluations};
      }
      if (miss > 0.1 * std::exchange(last_miss, miss)) weight *= 10;
    }
    slope_ = 0;
    return std::nullopt;
  }

 private:
  prevariable quantity_;
  HeldFits fits_;
  double scale_, near_, penalties_;
  double slope_ = 0;  ///< Of the profile, at the last solution.
};

std::vector<Quantity> parts_at(Problem& problem, const HeldPoint& point, const Tracker* tracker) {
  if (tracker != nullptr) {
    problem.write_report(Vector::Zero(point.x.size()));  // It may compute what is tracked.
    if (tracker->needs_sd_phase() && initial_params::sd_phase == 0) {
      const Problem::SdPhase in_phase;
      problem.objective().value(point.x);
    }
    return tracker->values();
  }
  const LinedRecording recording(problem, point.x);
  std::vector<Quantity> parts;
  for (const auto& [line, term] : recording.terms_by_line()) parts.push_back({fmt::format("line_{}", line), term});
  if (problem.integration() != nullptr) parts.push_back({"laplace", point.objective - recording.objective().value});
  return parts;
}

}  // namespace

void follow_segment(Problem& problem, const Estimate& estimate, const ProfileSegment& segment, const Tracker* tracker,
                    const std::function<void(GridPoint)>& keep) {
  const auto follow = [&](auto& fit_at) {
    for (const double value : segment.values) {
      const std::optional<HeldPoint> held = fit_at(value);
      if (Interruption::has_come()) throw Error("", "the profile was interrupted");
      keep(held ? GridPoint{value, held->objective, held->steepest, held->has_converged,
                            parts_at(problem, *held, tracker)}
                : GridPoint{value});
    }
  };
  problem.integrate_effects();
  const std::vector<ActiveSet::Element>& elements = problem.active().elements();
  const auto element = std::ranges::find(elements, segment.name, &ActiveSet::Element::name_in_r);
  if (element != elements.end() && !element->parameter->is_centred()) {
    OtherParameters others(problem, estimate, segment, element - elements.begin());
    follow(others);
  } else {
    const auto [object, places] = select(parse_selectors("-lprof", segment.name)[0], DeclaredAs::working_variable);
    std::optional<Problem::SdPhase> in_phase;  // A model may compute an sdreport value only then.
    if (is_reported(object.name)) in_phase.emplace();
    PulledQuantity pulled(problem, estimate, segment, cell_of(object, places[0]));
    follow(pulled);
  }
  problem.return_to(estimate);
}

}  // namespace admb
