#pragma once

#include "admb/optimise/minimise.hpp"

namespace admb {

/// The quasi-Newton method that ADMB uses: that of Fletcher (1972), which keeps its estimate of the Hessian as LDL' and
/// switches between the BFGS and DFP updates. Its points, its stopping rules and its count of evaluations, which leaves
/// out the first, are ADMB's. Unlike ADMB, it never ends at a point that is not finite.
[[nodiscard]] Fit minimise_as_admb(Objective& objective, const Vector& start, const FitOptions& options);

}  // namespace admb
