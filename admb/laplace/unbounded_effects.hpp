#pragma once

#include "admb/laplace/joint_model.hpp"

namespace admb {

/// A model with no bounds whose integral over its effects is that of `bounded` within its bounds.
///
/// A quadrature's points would cross a bound, and cutting them off there would make its result jump. So each bounded
/// effect becomes a smooth function of an unbounded one, whose slope joins the density. That function is like the
/// normal distribution function, so that an integrand which is flat up to a bound gets a light tail.
///
/// The effects start at `start`, which is within the bounds. `weights` says for each how many groups it stands for.
[[nodiscard]] JointModel with_unbounded_effects(const JointModel& bounded, const Vector& start, const Vector& weights);

}  // namespace admb
