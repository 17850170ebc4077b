#pragma once

#include "admb/objective/objective.hpp"

namespace admb {

/// The simplex method of Nelder and Mead, which needs no derivatives. It stops when the vertices' values agree to
/// rounding, or after `most_evaluations`, and returns the best vertex.
[[nodiscard]] Vector simplex_minimum(Objective& objective, const Vector& start, int most_evaluations);

}  // namespace admb
