#pragma once

#include "admb/laplace/mode_finder.hpp"

/// Second derivatives in the parameters, all but the last for effects so few that a dense matrix over them and the
/// parameters is cheap. The finder must have just found the mode at x, on no corner. Each gives nothing if it is not
/// finite there.
namespace admb {

struct HessianAtMode {
  Matrix matrix;       ///< Of the joint objective, where the effects follow their mode.
  Matrix mode_slopes;  ///< In the parameters.
};

/// From one recording.
[[nodiscard]] std::optional<HessianAtMode> hessian_at_mode(ModeFinder& finder, const Vector& x);

/// That of the Laplace objective. The share of the log-determinant comes from a forward difference in each parameter,
/// for which the mode is predicted, so that a row costs no Newton step and no run of the model. It knows nothing of
/// what a value() hides. It leaves the finder's program at another point.
[[nodiscard]] std::optional<Matrix> laplace_hessian(ModeFinder& finder, const Vector& x);

/// That of the joint objective with the effects held at their mode, by forward differences on the finder's program,
/// which it leaves at another point. Nothing if a parameter has no curvature.
[[nodiscard]] std::optional<Matrix> hessian_at_fixed_effects(ModeFinder& finder, const Vector& x);

}  // namespace admb
