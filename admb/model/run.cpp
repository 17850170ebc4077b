#include "admb/model/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <iostream>

#include "admb/base/files.hpp"
#include "admb/base/interruption.hpp"
#include "admb/device/profile.hpp"
#include "admb/model/console.hpp"
#include "admb/model/diagnostic_runs.hpp"
#include "admb/model/fit_notes.hpp"
#include "admb/model/flags.hpp"
#include "admb/model/result_files.hpp"
#include "admb/optimise/simplex.hpp"

dvector function_minimizer::convergence_criteria;
dvector function_minimizer::maximum_function_evaluations;
bool function_minimizer::in_hessian_phase_ = false;

namespace admb {
namespace {

/// The current phase's entry in the flag's list, or else in the template's.
double for_this_phase(const std::vector<double>& from_flag, const dvector& from_template, double otherwise) {
  const std::span<const double> list =
      from_flag.empty() ? std::span<const double>(from_template.begin(), from_template.size()) : from_flag;
  return list.empty() ? otherwise : list[std::min<std::size_t>(initial_params::current_phase, list.size()) - 1];
}

/// The model must hold its best point so far. Earlier results stay as they are.
void save_if_interrupted() {
  if (!Interruption::has_come()) return;
  const std::string file = model_file(".stopped.pin");
  write_file(file, parameter_text());
  throw Error("", fmt::format("the fit was interrupted, and its best point so far is in {0}\nhint: to go on from "
                              "there, add -ainp {0} -phase {1}",
                              file, initial_params::current_phase));
}

}  // namespace

Cell run_procedure(function_minimizer& model, std::span<Cell> inputs) {
  const dvar_vector x(1, inputs.size());
  std::ranges::copy(inputs, x.begin());
  const dvariable penalty = initial_params::reset(x);
  *objective_function_value::pobjfun = 0.0;
  model.userfunction();
  return (*objective_function_value::pobjfun + penalty).cell();
}

Objective objective_of(function_minimizer& model, const std::function<dvariable()>& term) {
  return Objective([&model, term](std::span<Cell> inputs) {
    const Cell plain = run_procedure(model, inputs);
    return term ? apply<Op::add>(plain, term().cell()) : plain;
  });
}

int Run::execute() {
  const Settings& asked = settings();
  if (asked.last_phase) initial_params::max_number_phases = *asked.last_phase;
  model_.preliminary_calculations();
  if (ad_comm::global_datafile != nullptr && !ad_comm::global_datafile->has_value()) ad_comm::global_datafile->close();
  model_.set_runtime();
  prepare_for_after_fit();

  if (asked.only_checks || asked.timed_gradients) {
    for (int phase = 1; phase <= initial_params::max_number_phases; ++phase) {
      initial_params::current_phase = phase;
      model_.between_phases_calculations();
      active_.emplace();
    }
    integrate_effects();
    if (asked.only_checks) return check_every_derivative(objective_, active_->start(), namer()) ? 0 : 1;
    time_gradients(replay_, active_->start(), *asked.timed_gradients);
  } else {
    if (asked.evaluates_draws) {
      initial_params::mceval_phase = 1;
      model_.mcmc_eval();
      initial_params::mceval_phase = 0;
    } else if (asked.estimates) {
      fit_all_phases();
      if (asked.finds_errors) find_standard_errors();
    } else {
      initial_params::current_phase = initial_params::max_number_phases;
    }
    follow_fit();
    model_.final_calcs();
  }

  for (const std::string& flag : CommandLine(ad_comm::argc, ad_comm::argv).unknown_flags()) {
    warn(fmt::format("the flag {} had no effect: it is not one of ours (see -help), and the model did not ask for it",
                     flag));
  }
  if (asked.prints_profile)
    std::cout << profile::table() << (integration_ ? integration_->summary() : replay_.summary());
  console::finish(asked.evaluates_draws || asked.timed_gradients ? "" : check_.summary());
  return 0;
}

void Run::fit_all_phases() {
  require_writable(model_file(".par"));
  const Interruption interruption;
  int& phase = initial_params::current_phase;
  for (phase = std::min(settings().first_phase, initial_params::max_number_phases);; ++phase) {
    start_phase();
    const bool polishes = settings().after_fit.newton_steps > 0;
    if (polishes && phase < initial_params::max_number_phases) {
      objective_.value(active_->start());
      continue;
    }
    const Fit fit = polishes ? polish_phase() : fit_phase();
    estimate_ = fit.point;
    model_.ifn = fit.evaluations;
    model_.ihang = fit.ending == Fit::Ending::stuck ? 1 : 0;
    model_.iexit = fit.ending == Fit::Ending::converged ? 1 : 3 - model_.ihang;
    objective_function_value::gmax = fit.point.steepest();
    const double value = objective_.value(estimate_.x);
    if (!std::isfinite(value)) throw objective_.explain(fit.point);
    save_if_interrupted();
    if (model_.maxfn > 0) console::end_phase(fit, *active_, model_.crit);
    notes::take_phase(fit, *active_, model_);
    // A run that only samples leaves an earlier fit's estimates in place of its own starting values.
    const bool only_samples = model_.maxfn <= 0 && settings().after_fit.sampling && !settings().finds_errors;
    if (!only_samples || !std::filesystem::exists(model_file(phase_extension("par")))) write_parameters();
    model_.report(to_dvector(fit.point.gradient));
    save_if_interrupted();
    if (phase >= initial_params::max_number_phases) return;
  }
}

void Run::integrate_effects() {
  if (!integration_) integration_ = Integration::of(model_);
  objective_.delegate_to(integration_.get());
}

void Run::start_phase() {
  objective_.delegate_to(nullptr);
  integration_.reset();
  replay_.start_phase();
  model_.between_phases_calculations();
  active_.emplace();
  if (active_->size() == 0) {
    throw Error(
        "", fmt::format("no parameter is estimated in phase {}; give at least one init_ object a phase from 1 to {}",
                        initial_params::current_phase, initial_params::current_phase));
  }
  model_.maxfn = static_cast<int>(std::min<double>(
      INT_MAX,
      for_this_phase(settings().most_evaluations, function_minimizer::maximum_function_evaluations, model_.maxfn)));
  model_.crit = for_this_phase(settings().gradient_limits, function_minimizer::convergence_criteria, model_.crit);
}

Fit Run::fit_phase() {
  const Settings& asked = settings();
  if (model_.maxfn <= 0)
    return {{active_->start(), NAN, Vector::Zero(active_->size())}, Fit::Ending::out_of_evaluations, 0, 0};
  integrate_effects();
  console::Progress progress(*active_);
  FitOptions options{
      .gradient_limit = model_.crit, .most_evaluations = model_.maxfn, .memory = asked.memory, .name = namer()};
  options.check = asked.check_interval ? &check_ : nullptr;
  options.is_last = function_minimizer::last_phase() != 0;
  options.check_interval = asked.check_interval.value_or(0);
  bool has_tabulated = !asked.tabulate_after;
  const auto tabulate = [&](const Point& at) {
    has_tabulated = true;
    tabulate_derivatives(objective_, at, options.name, false, std::cout);
    objective_.value(at.x);
  };
  options.watch = [&](const Point& at, int iterations, int evaluations) {
    progress.show(at, iterations, evaluations);
    notes::take_step(at, evaluations);
    const bool tabulates = !has_tabulated && evaluations >= *asked.tabulate_after;
    if (tabulates) tabulate(at);
    return tabulates;
  };
  if (asked.uses_simplex) options.most_evaluations = 1;
  Fit fit = minimise(
      replay_, asked.uses_simplex ? simplex_minimum(objective_, active_->start(), model_.maxfn) : active_->start(),
      options);
  if (integration_ && !integration_->confirms(fit.point)) fit = minimise(replay_, fit.point.x, options);
  if (!has_tabulated) tabulate(fit.point);
  progress.show_last(fit);
  return fit;
}

}  // namespace admb

int function_minimizer::computations() { return admb::Run(*this).execute(); }

double function_minimizer::get_monte_carlo_value(int /*count*/, const dvector& x) {
  return admb::objective_of(*this).value(admb::Vector::Map(x.begin(), x.size()));
}

double function_minimizer::get_monte_carlo_value(int /*count*/, const dvector& x, const dvector& gradient) {
  const admb::Point point = admb::objective_of(*this).evaluate(admb::Vector::Map(x.begin(), x.size()));
  gradient.self() = admb::to_dvector(point.gradient).shift(x.indexmin());
  return point.f;
}

void save_gradients(const dvector& gradients) {
  const admb::ActiveSet active;
  std::size_t width = 7;
  for (const auto& element : active.elements()) width = std::max(width, element.name.size());
  std::string text = "ParName   Value   Gradient\n";
  int next = gradients.indexmin();
  for (const auto& element : active.elements())
    text += fmt::format("{:{}} {:12.6g} {:12.6g}\n", element.name, width, element.cell->value, gradients(next++));
  admb::write_file(
      "gradient." + (function_minimizer::last_phase() != 0 ? "dat" : std::to_string(initial_params::current_phase)),
      text);
}
