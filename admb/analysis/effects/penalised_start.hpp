#pragma once

#include "admb/analysis/problem.hpp"

namespace admb {

/// A template that fixes the variance of its deviations was written to be fitted with their density as a penalty, and
/// that costs far less than integrating them out. So when some elements are made random and others freed, a fit first
/// runs the template's own phases in that way. They only find starting values for the integrated search.
///
/// While one exists the roles penalise the effects, if that suits the model, until Problem::stop_penalising().
class PenalisedStart {
 public:
  PenalisedStart();
  PenalisedStart(const PenalisedStart&) = delete;
  PenalisedStart& operator=(const PenalisedStart&) = delete;
  ~PenalisedStart() { roles().penalise_effects(false); }
};

/// Whether a penalised search between these points has driven a variance towards zero, as it can if the template
/// estimates one. The objective's curvature in the effects, or its slope, then shoots up.
[[nodiscard]] bool has_collapsed(Problem& problem, const Vector& start, const Point& end);

}  // namespace admb
