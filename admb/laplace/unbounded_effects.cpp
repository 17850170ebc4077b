#include "admb/laplace/unbounded_effects.hpp"

#include <algorithm>
#include <cfloat>

namespace admb {
namespace {

/// tanh(v + cubic_share v^3) is an error function at a share of 0.07, which suits a flat integrand best. At 1/3 it is
/// straightest in the middle, which suits a normal one. This share gives both 5 digits from 20 points.
constexpr double cubic_share = 0.14;
/// Beyond this exponent a point has no weight, and the exponential levels off rather than overflow.
constexpr double largest_exponent = 60;

Cell line(double offset, double factor, Cell x) {
  return apply_with_left<Op::add>(offset, apply_with_left<Op::multiply>(factor, x));
}

/// One effect as a function of an unbounded value v.
class EffectMap {
 public:
  EffectMap(double low, double high) {
    // A density may have no value on a bound itself, where rounding would put the farthest points.
    const auto margin = [](double bound) { return 8 * DBL_EPSILON * std::fabs(bound); };
    // Distances are taken from what lies nearest to 0, so that a far bound costs no digits.
    const bool starts_high = std::fabs(high) < std::fabs(low);
    const double near = starts_high ? high : low;
    const double far = starts_high ? low : high;
    const double direction = starts_high ? -1 : 1;
    origin_ = near + direction * margin(near);
    span_ = std::isfinite(far) ? far - direction * margin(far) - origin_ : direction;
    is_open_ = !std::isfinite(far);
    is_around_zero_ = low < 0 && high > 0;
  }

  [[nodiscard]] Cell effect_at(Cell v) const {
    if (is_open_) return line(origin_, span_, apply_with_right<Op::mfexp>(v, largest_exponent));
    if (is_around_zero_) return line(origin_ + span_ / 2, span_ / 2, apply<Op::tanh>(half_logit_at(v)));
    const Cell odds = odds_at(v);
    return line(origin_, span_, apply<Op::divide>(odds, line(1, 1, odds)));
  }

  [[nodiscard]] Cell log_slope_at(Cell v) const {
    if (is_open_) return v;
    const double width = std::fabs(span_);
    const Cell odds = odds_at(v);
    const Cell in_logit = apply<Op::divide>(odds, apply<Op::square>(line(1, 1, odds)));
    return apply<Op::log>(
        apply<Op::multiply>(in_logit, line(2 * width, 6 * cubic_share * width, apply<Op::square>(v))));
  }

  [[nodiscard]] double inverse(double effect) const {
    const double share = std::max((effect - origin_) / span_, DBL_EPSILON);
    if (is_open_) return std::log(share);
    const double half_logit = std::log(share / std::max(1 - share, DBL_EPSILON)) / 2;
    const double root = std::sqrt(3 * cubic_share);
    return 2 / root * std::sinh(std::asinh(1.5 * root * half_logit) / 3);  // The cubic's real root.
  }

 private:
  static Cell half_logit_at(Cell v) { return apply<Op::multiply>(v, line(1, cubic_share, apply<Op::square>(v))); }
  static Cell odds_at(Cell v) { return apply_with_right<Op::mfexp>(line(0, 2, half_logit_at(v)), largest_exponent); }

  double origin_, span_;
  bool is_open_;  ///< It has one bound only.
  bool is_around_zero_;
};

struct BoundedEffect {
  Eigen::Index input;
  double weight;
  EffectMap map;
};

}  // namespace

JointModel with_unbounded_effects(const JointModel& bounded, const Vector& start, const Vector& weights) {
  JointModel model{.parameters = bounded.parameters, .start = start, .effect_weights = weights, .name = bounded.name};
  std::vector<BoundedEffect> effects;
  for (Eigen::Index i = 0; i < start.size(); ++i) {
    if (!std::isfinite(bounded.bounds.low[i]) && !std::isfinite(bounded.bounds.high[i])) continue;
    const EffectMap map(bounded.bounds.low[i], bounded.bounds.high[i]);
    effects.push_back({bounded.parameters + i, weights[i], map});
    model.start[i] = map.inverse(start[i]);
  }
  model.record = [record = bounded.record, effects = std::move(effects)](std::span<Cell> inputs,
                                                                         std::vector<Cell>* call_ends) {
    std::vector<Cell> natural(inputs.begin(), inputs.end());
    // Each slope counts as a call of its own, so that it is known whose block it belongs to.
    Cell slopes{};
    for (const BoundedEffect& each : effects) {
      natural[each.input] = each.map.effect_at(inputs[each.input]);
      slopes = apply<Op::add>(slopes, line(0, -each.weight, each.map.log_slope_at(inputs[each.input])));
      if (call_ends != nullptr) call_ends->push_back(slopes);
    }
    if (call_ends != nullptr) call_ends->push_back({});  // The model's own objective starts from 0.
    return apply<Op::add>(record(natural, call_ends), slopes);
  };
  return model;
}

}  // namespace admb
