// Distances here are in standard errors, by the Hessian, and slopes are per standard error.
#include "admb/laplace/corner_search.hpp"

#include <algorithm>
#include <cfloat>

#include "admb/objective/directions.hpp"

namespace admb {
namespace {

/// A jump in the slope of fewer margins than this may be no more than the curvature across a bracket.
constexpr double least_jump_in_margins = 100;

class CornerSearch {
 public:
  CornerSearch(const PiecewiseModel& model, const Bounds& bounds, const Vector& x, InnerMode& mode)
      : model_(model), bounds_(bounds), x_(x), mode_(mode), u_(mode.u), corners_(mode.corners) {}

  InnerFit run() {
    constexpr int smooth_steps = 200;
    constexpr int steps_a_corner = 6;  // To find it, and perhaps to let it go and find it again.
    if (!start()) return {InnerFit::Ending::not_finite, 0, 0};
    Eigen::Index most_held = 0;
    for (int steps = 0; steps < smooth_steps + steps_a_corner * most_held; ++steps) {
      if (!factorise(corners_.list())) return {InnerFit::Ending::not_finite, steps, 0};
      most_held = std::max(most_held, corners_.size());
      if (most_held > most_corners) return {InnerFit::Ending::too_many_corners, steps, 0};
      if (const std::optional<InnerFit::Ending> ending = take_step()) return {*ending, steps, stopping_rule_.culprit()};
    }
    return {InnerFit::Ending::out_of_steps, smooth_steps, stopping_rule_.culprit()};
  }

 private:
  /// Two points on a line, so many of its units from the effects.
  struct Bracket {
    double low, high;
    Point at_low, at_high;

    [[nodiscard]] double middle() const { return (low + high) / 2; }
  };

  [[nodiscard]] const SparseCholesky& factor() const { return *problem_->factor; }
  [[nodiscard]] Vector slopes_of(const Point& point) const { return point.gradient.tail(u_.size()); }
  [[nodiscard]] double least_jump() const { return least_jump_in_margins * margin_; }

  bool start() {
    constexpr double jitter = 1e-3;
    if (!factorise(corners_.list())) return false;
    if (corners_.size() == 0) {
      // Effects that start alike would meet several corners at once, which would then pass for one.
      const Vector errors = (scales_.array() > 0).select(scales_.cwiseInverse(), 0.0);
      u_ = bounds_.moved(u_, jitter * errors.cwiseProduct(random_direction(u_.size(), 1)));
    } else {
      const Vector crossing = corners_.crossing_for(x_ - mode_.x);
      u_ = bounds_.moved(u_, corners_.solve(factor(), Vector::Zero(u_.size()), crossing).move);
      find_corners_again();
    }
    mode_.x = x_;
    return true;
  }

  /// Takes the derivatives at the effects, and holds them on these corners. Returns false if something is not finite.
  bool factorise(std::vector<Corner> corners) {
    constexpr double least_margin = 1e-11;
    constexpr double roundings_a_margin = 64;
    problem_ = model_.problem_at(u_);
    if (problem_ == nullptr) return false;
    gradient_ = problem_->program->outputs(InnerProblem::gradient);
    bounds_.add_slopes(u_, gradient_);
    const Damping damping = factorise_with_damping(*problem_, bounds_, u_, gradient_);
    if (damping.failure) return false;
    is_damped_ = !damping.effects.empty();
    scales_ = problem_->program->outputs(InnerProblem::hessian).head(u_.size()).cwiseAbs().cwiseSqrt();
    const double rounding = DBL_EPSILON * u_.cwiseProduct(scales_).cwiseAbs().maxCoeff();
    margin_ = std::max(least_margin, roundings_a_margin * rounding);
    corners_ = Corners(std::move(corners), factor());
    return true;
  }

  /// Returns how the search ends, if it does.
  std::optional<InnerFit::Ending> take_step() {
    Corners::Solution newton = corners_.solve(factor(), -gradient_);
    if (knows_sides_ && leave_corners(newton.multipliers)) {
      stopping_rule_.restart();
      knows_sides_ = false;
      return std::nullopt;
    }
    const Vector of_corners = corners_.in_effects(newton.multipliers, u_.size());
    const bool has_settled = stopping_rule_.has_settled(*problem_, u_, gradient_ + of_corners, newton.move);
    if (has_settled && (knows_sides_ || corners_.size() == 0))
      return is_damped_ ? InnerFit::Ending::no_minimum : InnerFit::Ending::converged;

    const Eigen::Index held = corners_.size();
    const Vector whole_way = bounds_.moved(u_, newton.move);
    if (!has_settled && !search_line(newton.move, of_corners)) return InnerFit::Ending::no_descent;
    if (corners_.size() > held) {
      stopping_rule_.restart();
      knows_sides_ = false;
      return std::nullopt;
    }
    const bool fell_short = !has_settled && u_ != whole_way;
    find_corners_again();
    if (fell_short && corners_.size() > 0) try_along_corners(whole_way);
    return std::nullopt;
  }

  /// A straight step climbs the far side of a corner that bends, and so stops short. This goes the whole way and then
  /// back to the corners, and stays there if that is lower.
  void try_along_corners(const Vector& whole_way) {
    const auto value = [&] { return model_.evaluate(u_).f + bounds_.barrier(u_).sum(); };
    const double value_before = value();
    const bool knew_sides = knows_sides_;
    InnerMode before = mode_;
    u_ = whole_way;
    find_corners_again();
    if (value() < value_before) return;
    mode_ = std::move(before);
    knows_sides_ = knew_sides;
  }

  /// The corner between two points that lie a margin apart. It has no entries if the gradient does not jump.
  [[nodiscard]] Corner corner_between(const Point& from, const Point& to) const {
    const Vector jump = to.gradient - from.gradient;
    Corner corner{Eigen::SparseVector<double>(u_.size()), jump.head(x_.size())};
    for (Eigen::Index i = 0; i < u_.size(); ++i) {
      const double entry = jump[x_.size() + i];
      if (std::fabs(entry) > least_jump() * scales_[i]) corner.in_effects.insertBack(i) = entry;
    }
    return corner;
  }

  /// Moves along a step to where the slope has levelled off, or to a new corner. Returns false if the objective breaks
  /// off before either. `of_corners` cancels the slopes across the corners, whose rounding would swamp a short step's.
  bool search_line(const Vector& step, const Vector& of_corners) {
    // Shares of the slope at the start. A shortened step must be all but level, or among many corners, each of which
    // changes the slope little, it would end beside one and never find it.
    constexpr double most_rise_at_end = 0.1;
    constexpr double level = 1e-6;
    constexpr double relative_noise = 1e-9;  // Values only guard against a ridge; the slopes decide.
    const double decrement = -(gradient_ + of_corners).dot(step);
    const double resolution = margin_ / std::sqrt(decrement);
    if (!(resolution < 1)) {
      u_ = bounds_.moved(u_, step);
      return true;
    }
    const Point start = model_.evaluate(u_);
    const double ceiling = start.f + bounds_.barrier(u_).sum() + relative_noise * (1 + std::fabs(start.f));
    const double longest = bounds_.longest_share(u_, step);
    Bracket bracket{0, longest, start, {}};
    for (double length = longest; length == longest || bracket.high - bracket.low > resolution;
         length = bracket.middle()) {
      const Vector trial = u_ + length * step;
      Point point = model_.evaluate(trial);
      Vector slopes = slopes_of(point) + of_corners;
      bounds_.add_slopes(trial, slopes);
      const double slope = slopes.dot(step);
      const bool is_lower = point.f + bounds_.barrier(trial).sum() <= ceiling;
      const bool is_level =
          length == longest ? slope <= most_rise_at_end * decrement : std::fabs(slope) <= level * decrement;
      if (is_lower && is_level) {
        u_ = trial;
        return true;
      }
      if (is_lower && slope < 0) {
        bracket.low = length;
        bracket.at_low = std::move(point);
      } else {
        bracket.high = length;
        bracket.at_high = std::move(point);
      }
    }
    if (!bracket.at_high.is_finite() || bracket.at_high.f + bounds_.barrier(u_ + bracket.high * step).sum() > ceiling)
      return false;
    u_ += (bracket.low - resolution) * step;
    std::vector<Corner> corners = corners_.list();
    corners.push_back(corner_between(bracket.at_low, bracket.at_high));
    corners_ = Corners(std::move(corners), factor());
    return true;
  }

  /// The shortest way across one corner that keeps to the others.
  struct WayAcross {
    Vector direction;  ///< One standard error long.
    double jump;       ///< Of the slope along it.
  };
  [[nodiscard]] WayAcross way_across(Eigen::Index k) const {
    const auto [move, multipliers] =
        corners_.solve(factor(), Vector::Zero(u_.size()), Vector::Unit(corners_.size(), k));
    const double length = std::sqrt(-multipliers[k]);
    return {move / length, 1 / length};
  }

  /// Lets go of each corner at which no blend of the two gradients is zero, and steps off it on the side that falls. A
  /// multiplier is the share of the far side in the blend. Returns whether it let any go.
  bool leave_corners(const Vector& multipliers) {
    constexpr double share_of_slope = 1e-3;  // So each is left at a distance of its own.
    std::vector<Corner> held;
    for (Eigen::Index k = 0; k < corners_.size(); ++k) {
      if (const double excess = multipliers[k] - std::clamp(multipliers[k], 0.0, 1.0); excess != 0) {
        const WayAcross way = way_across(k);
        if (const double slope = std::fabs(excess) * way.jump; slope > least_jump()) {
          const double distance = std::max(least_jump(), share_of_slope * std::min(slope, 1.0));
          u_ = bounds_.moved(u_, std::copysign(distance, excess) * way.direction);
          continue;
        }
      }
      held.push_back(corners_.list()[k]);
    }
    if (std::ssize(held) == corners_.size()) return false;
    corners_ = Corners(std::move(held), factor());
    return true;
  }

  /// Narrows down, to a margin, where the slope jumps along a way across. Nothing if that is not within reach.
  [[nodiscard]] std::optional<Bracket> bracket_corner(const WayAcross& way) const {
    constexpr double widening = 8;
    constexpr double most_curvature = 10;  // It is 1 on this side, but may be more on the other.
    const auto at = [&](double distance) { return model_.evaluate(u_ + distance * way.direction); };
    const auto rise = [&](const Point& from, const Point& to) {
      return (slopes_of(to) - slopes_of(from)).dot(way.direction);
    };
    for (double reach = 4 * margin_; reach < 1; reach *= widening) {
      Bracket bracket{-reach, reach, at(-reach), at(reach)};
      const double beyond_curvature = rise(bracket.at_low, bracket.at_high) - 2 * reach;
      if (!(beyond_curvature > least_jump() + std::min(way.jump / 2, most_curvature * reach))) continue;
      while (bracket.high - bracket.low > margin_) {
        Point between = at(bracket.middle());
        if (rise(bracket.at_low, between) > rise(between, bracket.at_high)) {
          bracket.high = bracket.middle();
          bracket.at_high = std::move(between);
        } else {
          bracket.low = bracket.middle();
          bracket.at_low = std::move(between);
        }
      }
      return bracket;
    }
    return std::nullopt;
  }

  /// Puts the effects back beside each corner, measures its jump anew, and forgets any that has gone. Returns whether
  /// they were beside all of them already.
  bool return_to_corners() {
    bool were_beside = true;
    std::vector<Corner> found;
    for (Eigen::Index k = 0; k < corners_.size(); ++k) {
      const WayAcross way = way_across(k);
      const std::optional<Bracket> bracket = bracket_corner(way);
      if (!bracket) continue;
      Corner corner = corner_between(bracket->at_low, bracket->at_high);
      if (corner.in_effects.nonZeros() == 0) continue;
      const bool stands_low = *corner.in_effects.valuePtr() > 0;
      const double distance = stands_low ? bracket->low - margin_ : bracket->high + margin_;
      u_ = bounds_.moved(u_, distance * way.direction);
      were_beside = were_beside && std::fabs(distance) < least_jump();
      found.push_back(stands_low ? std::move(corner) : corner_between(bracket->at_high, bracket->at_low));
    }
    corners_ = Corners(std::move(found), factor());
    return were_beside;
  }

  /// A corner may bend, or turn with the parameters, so a step along one leaves it a little, as does a return to
  /// another.
  void find_corners_again() {
    constexpr int most_passes = 4;
    knows_sides_ = false;
    for (int pass = 0; pass < most_passes && !knows_sides_; ++pass) knows_sides_ = return_to_corners();
  }

  const PiecewiseModel& model_;
  const Bounds& bounds_;
  const Vector& x_;
  InnerMode& mode_;
  Vector& u_;
  Corners& corners_;

  InnerProblem* problem_ = nullptr;
  Vector gradient_;  ///< With the barrier.
  Vector scales_;    ///< By effect, the root of its curvature.
  bool is_damped_ = false;
  double margin_ = 0;         ///< How far the effects keep from a corner, so that rounding cannot carry them across.
  bool knows_sides_ = false;  ///< The effects stand beside each corner, on the side that its jump points away from.
  /// The Hessian lacks the bend of a corner, so on one that bends the steps shrink only slowly.
  StoppingRule stopping_rule_{1};
};

}  // namespace

InnerFit find_mode_on_corners(const PiecewiseModel& model, const Bounds& bounds, const Vector& x, InnerMode& mode) {
  return CornerSearch(model, bounds, x, mode).run();
}

}  // namespace admb
