#include "admb/model/procedure.hpp"

#include <algorithm>

#include "admb/math/density_watch.hpp"
#include "admb/model/roles/model_view.hpp"

dvector function_minimizer::convergence_criteria;
dvector function_minimizer::maximum_function_evaluations;
bool function_minimizer::in_hessian_phase_ = false;

namespace admb {

Cell run_procedure(function_minimizer& model, std::span<Cell> inputs) {
  const dvar_vector x(1, inputs.size());
  std::ranges::copy(inputs, x.begin());
  const dvariable penalty = initial_params::reset(x);
  *objective_function_value::pobjfun = 0.0;
  if (density_watcher != nullptr) density_watcher->restart();
  model.userfunction();
  return (*objective_function_value::pobjfun + penalty).cell();
}

Objective objective_of(function_minimizer& model, const std::function<dvariable()>& term) {
  return Objective([&model, term](std::span<Cell> inputs) {
    const Cell plain = run_procedure(model, inputs);
    return term ? apply<Op::add>(plain, term().cell()) : plain;
  });
}

}  // namespace admb

function_minimizer::~function_minimizer() {
  initial_params::varsptr.clear();
  initial_params::num_initial_params = 0;
  initial_params::current_phase = initial_params::max_number_phases = 1;
  initial_params::sd_phase = initial_params::mc_phase = initial_params::mceval_phase = 0;
  initial_params::set_inactive_random_effects();
  objective_function_value::pobjfun = nullptr;
  objective_function_value::gmax = 0;
  convergence_criteria.deallocate();
  maximum_function_evaluations.deallocate();
  admb::Reported::all().clear();
  admb::call_weights().clear();
  admb::roles() = {};
  admb::wanted_covariance_matrix() = nullptr;
}

double function_minimizer::get_monte_carlo_value(int /*count*/, const dvector& x) {
  return admb::objective_of(*this).value(admb::Vector::Map(x.begin(), x.size()));
}

double function_minimizer::get_monte_carlo_value(int /*count*/, const dvector& x, const dvector& gradient) {
  const admb::Point point = admb::objective_of(*this).evaluate(admb::Vector::Map(x.begin(), x.size()));
  gradient.self() = admb::to_dvector(point.gradient).shift(x.indexmin());
  return point.f;
}
