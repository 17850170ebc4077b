#pragma once

#include "admb/analysis/posterior.hpp"
#include "admb/sampling/metric.hpp"

namespace admb {

/// The metric of a posterior's parameters and random effects together: their normal approximation about the parameters
/// of `position`, which have the metric `of_parameters`. Throws if the effects have no mode there.
[[nodiscard]] Metric joint_metric(Posterior& posterior, Metric of_parameters, Vector position);

}  // namespace admb
