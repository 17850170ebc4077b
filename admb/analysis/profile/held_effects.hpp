#pragma once

#include "admb/analysis/integration.hpp"
#include "admb/optimise/profile_curve.hpp"

namespace admb {

/// The objective of a profile's fits, for a quantity that is computed from random effects.
///
/// The spring on the quantity pulls the effects off their mode as well as the parameters off their estimates. So to the
/// integrated objective it adds the least that the joint objective and the spring come to over the effects, less the
/// joint objective at the mode. The profile is then lowest at the estimate, does not depend on the scale of the
/// quantity, and has the curvature of its standard error. In a linear normal model it is exact.
class HeldEffects final : public Objective::Computed {
 public:
  /// All three must outlive it. `spring` is read at each evaluation.
  HeldEffects(Integration& integration, const prevariable& quantity, const PenalisedFit& spring);
  HeldEffects(const HeldEffects&) = delete;
  HeldEffects& operator=(const HeldEffects&) = delete;
  ~HeldEffects() = default;

  /// These leave the model evaluated at the effects that the spring holds.
  double value(const Vector& x) override;
  [[nodiscard]] Point evaluate(const Vector& x) override;
  [[nodiscard]] Error explain(const Vector& x) override;
  [[nodiscard]] double time() const override { return integration_.time() + held_.time(); }

  /// As Laplace::confirms().
  [[nodiscard]] bool confirms(const Point& point);

 private:
  /// The parameters of `held_`: the model's, and then the spring's target and weight.
  [[nodiscard]] Vector with_spring(const Vector& x) const;
  /// What the spring adds.
  [[nodiscard]] Point rise_at(const Vector& x);

  Integration& integration_;
  const prevariable& quantity_;
  const PenalisedFit& spring_;
  Laplace held_;
};

}  // namespace admb
