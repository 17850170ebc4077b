#include "admb/analysis/problem.hpp"

#include "admb/model/procedure.hpp"
#include "admb/model/roles/model_view.hpp"

namespace admb {

Problem::Problem(function_minimizer& model, const ProblemOptions& options, Observer& observer)
    : model_(model),
      options_(options),
      observer_(observer),
      warnings_([&observer](const std::string& text, const std::string& place) { observer.warning(text, place); }) {
  if (options.last_phase) initial_params::max_number_phases = *options.last_phase;
  model_.preliminary_calculations();
  follow_data("");
  if (cifstream* data = ad_comm::global_datafile) {
    data->warn_of_surplus();
    if (!data->has_value()) data->close();
  }
  model_.set_runtime();
  keep_as_start();
  objective_.emplace(objective_of(model_));
  replay_.emplace(*objective_, options_.replay);
}

void Problem::assign_roles(const std::vector<RoleRequest>& requests) {
  roles() = Roles(requests);
  for (const RoleRequest& request : requests) {
    if (request.kind != RoleRequest::Kind::sdreport) continue;
    for (const Selector& selector : request.selectors) reported_.emplace_back(selector);
  }
  keep_as_start();
}

void Problem::keep_as_start() {
  start_ = {{}, model_.maxfn, model_.crit};
  for (const initial_params* parameter : initial_params::varsptr) {
    for (const Cell* cell : parameter->cells()) start_.values.push_back(cell->value);
  }
}

void Problem::rewind() {
  if (!active_) return;  // No phase has begun.
  const double* value = start_.values.data();
  for (const initial_params* parameter : initial_params::varsptr) {
    for (Cell* cell : parameter->cells()) *cell = {*value++, 0};
  }
  model_.maxfn = start_.most_evaluations;
  model_.crit = start_.gradient_limit;
  initial_params::deactivate_all();
  initial_params::current_phase = 1;
  initial_params::sd_phase = 0;
  active_.reset();
  integration_.reset();
  objective_.emplace(objective_of(model_));
  replay_.emplace(*objective_, options_.replay);
}

void Problem::start_phase(int phase) {
  initial_params::current_phase = phase;
  objective_->delegate_to(nullptr);
  integration_.reset();
  replay_->start_phase();
  model_.between_phases_calculations();
  active_.emplace();
}

void Problem::stop_penalising() {
  roles().penalise_effects(false);
  replay_->start_phase();
  active_.emplace();
}

void Problem::skip_phases() { initial_params::current_phase = last_phase(); }

void Problem::integrate_effects() {
  if (!integration_) integration_ = Integration::of(model_, options_.quadrature, options_.replay);
  objective_->delegate_to(integration_.get());
}

Namer Problem::namer() const {
  return [this](Eigen::Index i) { return active_->elements()[i].name; };
}

void Problem::write_report(const Vector& gradient) {
  const ReportScope scope;
  model_.report(gradients_for_report(gradient));
}

void Problem::return_to(const Estimate& estimate) {
  if (estimate.is_empty()) return;
  objective_->value(estimate.point().x);
  // A phase that was not fitted had its effects at their starting values, and its objective is that of .par.
  if (integration_) *objective_function_value::pobjfun = estimate.objective();
}

std::string Problem::evaluation_summary() const { return integration_ ? integration_->summary() : replay_->summary(); }

}  // namespace admb
