#include "admb/analysis/profile/held_effects.hpp"

namespace admb {
namespace {

/// The spring's target and weight are parameters, so that one compiled program serves the whole profile.
JointModel with_spring_on(const prevariable& quantity, JointModel model) {
  model.record = [&quantity, record = model.record, n = model.parameters](std::span<Cell> inputs,
                                                                          std::vector<Cell>* /*call_ends*/) {
    const dvariable target(inputs[n]);
    const dvariable weight(inputs[n + 1]);
    std::vector<Cell> own(inputs.begin(), inputs.begin() + n);
    own.insert(own.end(), inputs.begin() + n + 2, inputs.end());
    const dvariable joint(record(own, nullptr));
    return (joint + weight / 2 * square(quantity - target)).cell();
  };
  model.parameters += 2;
  model.call_weights = {};  // They play no part in a mode.
  return model;
}

}  // namespace

HeldEffects::HeldEffects(Integration& integration, const prevariable& quantity, const PenalisedFit& spring)
    : integration_(integration),
      quantity_(quantity),
      spring_(spring),
      held_(with_spring_on(quantity, integration.finder().model()), {}, integration.finder().always_checks()) {}

Vector HeldEffects::with_spring(const Vector& x) const {
  return (Vector(x.size() + 2) << x, spring_.target, spring_.weight).finished();
}

Point HeldEffects::rise_at(const Vector& x) {
  const prevariable& joint = *objective_function_value::pobjfun;
  const Point free = integration_.at_mode(x, [&] { return joint.cell(); });
  if (!std::isfinite(free.f)) return free;
  const Point held = held_.at_mode(
      with_spring(x), [&] { return (joint + spring_.weight / 2 * square(quantity_ - spring_.target)).cell(); });
  return {x, held.f - free.f, held.gradient.head(x.size()) - free.gradient};
}

double HeldEffects::value(const Vector& x) {
  const double integrated = integration_.value(x);
  return std::isfinite(integrated) ? integrated + rise_at(x).f : integrated;
}

Point HeldEffects::evaluate(const Vector& x) {
  Point point = integration_.evaluate(x);
  if (!point.is_finite()) return point;
  const Point rise = rise_at(x);
  return {x, point.f + rise.f, point.gradient + rise.gradient};
}

Error HeldEffects::explain(const Vector& x) {
  return integration_.evaluate(x).is_finite() ? held_.explain(with_spring(x)) : integration_.explain(x);
}

bool HeldEffects::confirms(const Point& point) {
  const bool holds_free = integration_.confirms(point);
  return held_.confirms({with_spring(point.x)}) && holds_free;
}

}  // namespace admb
