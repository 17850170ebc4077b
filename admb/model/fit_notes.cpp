#include "admb/model/fit_notes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/arrays/walk.hpp"
#include "admb/device/profile.hpp"
#include "admb/model/flags.hpp"

namespace admb {

Findings& findings() {
  static Findings all;
  return all;
}

namespace notes {
namespace {

profile::Stopwatch since_last_stage;
std::vector<Findings::Step> path;

void add_names(const Value& part, const std::string& start, std::vector<std::string>& names) {
  for (int i = part.storage().indexmin(); i <= part.storage().indexmax(); ++i) {
    if (part.rank() > 1) {
      add_names(part.at(i), fmt::format("{}{},", start, i), names);
    } else {
      names.push_back(fmt::format("{}{}]", start, i));
    }
  }
}

void take_derived() {
  std::vector<Findings::Quantity>& derived = findings().derived;
  derived.clear();
  const std::vector<double> values = derived_values();
  for (std::string& name : derived_names()) derived.push_back({std::move(name), values[derived.size()]});
}

}  // namespace

void take_time(const std::string& stage) {
  findings().stages.push_back({stage, std::exchange(since_last_stage, {}).seconds()});
}

void take_step(const Point& at, int evaluations) {
  if (settings().after_fit.wants_report()) path.push_back({evaluations, at.f, at.steepest()});
}

void take_phase(const Fit& fit, const ActiveSet& active, const function_minimizer& model) {
  const bool was_fitted = fit.evaluations > 0;
  findings().phases.push_back({initial_params::current_phase, static_cast<int>(active.size()), fit.iterations,
                               fit.evaluations, fit.ending == Fit::Ending::converged,
                               value(*objective_function_value::pobjfun), was_fitted ? fit.point.steepest() : NAN,
                               model.crit, std::exchange(path, {})});
  take_time(fmt::format("Phase {}", initial_params::current_phase));
  if (function_minimizer::last_phase() == 0) return;
  std::vector<Findings::Quantity>& parameters = findings().parameters;
  for (std::string& name : parameter_names(active.elements())) {
    const auto i = static_cast<Eigen::Index>(parameters.size());
    const initial_params& parameter = *active.elements()[i].parameter;
    parameters.push_back({std::move(name), active.elements()[i].cell->value, NAN,
                          parameter.is_bounded() ? parameter.minb : NAN, parameter.is_bounded() ? parameter.maxb : NAN,
                          was_fitted ? fit.point.gradient[i] : NAN, std::max(parameter.phase_start, 1)});
  }
  take_derived();
}

void take_errors(const Estimates& estimates, const Curvature& curvature) {
  Findings& all = findings();
  all.hessian =
      curvature.flat.empty() && curvature.unused.empty() ? Findings::Hessian::positive : Findings::Hessian::doubtful;
  take_derived();  // A model may compute them only for their standard errors.
  const double* error = estimates.errors.data();
  for (Findings::Quantity& each : all.parameters) each.error = *error++;
  error = estimates.errors.data() + estimates.errors.size() - all.derived.size();
  for (Findings::Quantity& each : all.derived) each.error = *error++;
  for (Eigen::Index i = 0; settings().after_fit.wants_report() && i < std::ssize(all.parameters); ++i) {
    for (Eigen::Index j = 0; j < i; ++j) all.correlations.push_back(static_cast<float>(estimates.correlations(j, i)));
  }
}

std::vector<std::string> parameter_names(const std::vector<ActiveSet::Element>& elements) {
  std::vector<std::string> names;
  for (const ActiveSet::Element& element : elements) {
    std::string& name = names.emplace_back();
    for (const char c : element.name) {
      const bool opens = c == '(' || c == '[';
      if (opens && name.ends_with(']')) {
        name.back() = ',';
      } else {
        name += opens ? '[' : c == ')' ? ']' : c;
      }
    }
  }
  return names;
}

std::vector<std::string> derived_names() {
  std::vector<std::string> names;
  for (const Reported* each : Reported::all()) {
    const Value reported = each->reported_value();
    if (reported.rank() == 0) {
      names.emplace_back(each->reported_name());
    } else {
      add_names(reported, std::string(each->reported_name()) + '[', names);
    }
  }
  return names;
}

std::vector<double> derived_values() {
  std::vector<double> values;
  for (const Reported* each : Reported::all()) {
    const Value reported = each->reported_value();
    if (reported.rank() == 0) values.push_back(reported.cell().value);
    for_each_vector(reported, [&](const Storage& row) {
      std::ranges::transform(run_of<Cell>(row), std::back_inserter(values), &Cell::value);
    });
  }
  return values;
}

}  // namespace notes
}  // namespace admb
