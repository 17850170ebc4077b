#include "admb/model/console.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <filesystem>
#include <iostream>

#include "admb/model/flags.hpp"

namespace admb::console {
namespace {

using Clock = std::chrono::steady_clock;
const Clock::time_point program_start = Clock::now();

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::string model_name() { return std::filesystem::path(ad_comm::adprogram_name.text()).filename().string(); }

void log(const std::string& text) {
  if (ad_comm::global_logfile != nullptr) *ad_comm::global_logfile << text << std::flush;
}

Eigen::Index steepest_index(const Point& at) {
  Eigen::Index index = 0;
  at.gradient.cwiseAbs().maxCoeff(&index);
  return index;
}

std::string parameter_table(const Point& at) {
  std::string table = "Var   Value    Gradient   |Var   Value    Gradient   |Var   Value    Gradient   \n";
  for (Eigen::Index i = 0; i < at.x.size(); ++i) {
    table += fmt::format("{:3} {:9.5f} {:12.5e}{}", i + 1, at.x[i], at.gradient[i],
                         i % 3 == 2 || i + 1 == at.x.size() ? "\n" : " |");
  }
  return table;
}

}  // namespace

void say(const std::string& text) {
  if (settings().display > 0) std::cout << text << std::flush;
}

Progress::Progress(const ActiveSet& active) : active_(active), started_(Clock::now()), last_printed_(started_) {
  say(fmt::format("\nStarting optimization of '{}' in phase {} of {} at {:%c}\n", model_name(),
                  initial_params::current_phase, initial_params::max_number_phases,
                  fmt::localtime(std::time(nullptr))));
}

void Progress::print(const char* stage, const Point& at, int iterations, int evaluations) {
  const Eigen::Index steepest = steepest_index(at);
  const std::string statistics = fmt::format(
      "\n{} statistics: {} variables; iteration {}; function evaluation {}; phase {}\n"
      "Function value {:15.7e}; maximum gradient component mag {:12.4e}\n",
      stage, at.x.size(), iterations, evaluations, initial_params::current_phase, at.f, at.gradient[steepest]);
  log(statistics);
  if (settings().display >= 2) {
    say(statistics + (settings().prints_tables ? parameter_table(at) : ""));
  } else {
    say(fmt::format("phase={:2} | nvar={:3} | iter={:3} | nll={:.2e} | mag={:.2e} | par[{:3}]={}\n",
                    initial_params::current_phase, at.x.size(), iterations, at.f, at.steepest(), steepest + 1,
                    active_.elements()[steepest].name));
  }
  last_printed_ = Clock::now();
}

void Progress::show(const Point& at, int iterations, int evaluations) {
  const int interval = settings().progress_interval;
  if (interval == 0 || std::exchange(last_iteration_, iterations) == iterations) return;
  if (iterations % interval == 0 || seconds_since(last_printed_) > 10)
    print(iterations == 0 ? "Initial" : "Intermediate", at, iterations, evaluations);
}

void Progress::show_last(const Fit& fit) {
  if (settings().progress_interval > 0) print(" - final", fit.point, fit.iterations, fit.evaluations);
  say(fmt::format("Optimization {} after {:.2f} s and {} evaluations with final statistics:\n  nll={:f} | mag={:.5e}\n",
                  fit.ending == Fit::Ending::converged ? "completed" : "stopped short", seconds_since(started_),
                  fit.evaluations, fit.point.f, fit.point.steepest()));
}

void end_phase(const Fit& fit, const ActiveSet& active, double gradient_limit) {
  if (initial_params::current_phase < initial_params::max_number_phases) return;
  if (fit.ending != Fit::Ending::converged) {
    const std::string text = fmt::format(
        "the fit did not converge: {}. The largest gradient component is {:.3g}, for {}, and the limit is {:g}",
        fit.ending == Fit::Ending::stuck ? "no lower point could be found" : "it used up its evaluations (see -maxfn)",
        fit.point.steepest(), active.elements()[steepest_index(fit.point)].name, gradient_limit);
    warn(text);
    log("Warning: " + text + '\n');
  }
  for (const auto& [parameter, cell, name] : active.elements()) {
    const double share = (cell->value - parameter->minb) / (parameter->maxb - parameter->minb);
    const double gap = std::min(share, 1 - share);
    if (!parameter->is_bounded() || !(gap < 0.01)) continue;
    const std::string text = fmt::format("Warning: {} = {:g} is within {}% of its {} bound, {:g}\n", name, cell->value,
                                         gap < 0.001 ? "0.1" : "1", share < 0.5 ? "lower" : "upper",
                                         share < 0.5 ? parameter->minb : parameter->maxb);
    say(text);
    log(text);
  }
}

void start_hessian(Eigen::Index size) { say(fmt::format("\nCalculating Hessian ({} variables)\n", size)); }

void end_hessian(bool is_exact) {
  if (!is_exact)
    say("The Hessian comes from differences of gradients: the model has adjoint code, a corner at the estimate, or a "
        "value() that moves.\n");
}

void finish(const std::string& verdict) {
  // r4ss looks for these lines. There are no such files: the tape lies in memory.
  for (const char* file : {"gradfil1", "gradfil2", "varssave", "cmpdiff"})
    log(fmt::format("size of file {}.tmp = 0\n", file));
  say(fmt::format("{}{}\nFinished running model '{}' after {:.2f} s.\n", verdict, verdict.empty() ? "" : "\n",
                  model_name(), seconds_since(program_start)));
}

}  // namespace admb::console
