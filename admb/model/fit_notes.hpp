#pragma once

#include "admb/hessian/covariance.hpp"
#include "admb/model/active_set.hpp"
#include "admb/model/findings.hpp"
#include "admb/model/function_minimizer.hpp"
#include "admb/model/result_files.hpp"
#include "admb/optimise/minimise.hpp"

/// How a fit adds to findings().
namespace admb::notes {

/// Puts the time since the last call down to `stage`.
void take_time(const std::string& stage);

void take_step(const Point& at, int evaluations);
/// The model must have been evaluated at the fit's point last.
void take_phase(const Fit& fit, const ActiveSet& active, const function_minimizer& model);
/// `estimates` starts with the parameters and ends with the sdreport elements.
void take_errors(const Estimates& estimates, const Curvature& curvature);

/// The names of the active elements, and of the sdreport elements, as R writes them.
[[nodiscard]] std::vector<std::string> parameter_names(const std::vector<ActiveSet::Element>& elements);
[[nodiscard]] std::vector<std::string> derived_names();
/// What the sdreport elements hold now.
[[nodiscard]] std::vector<double> derived_values();

}  // namespace admb::notes
