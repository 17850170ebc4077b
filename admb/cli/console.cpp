#include "admb/cli/console.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <iostream>

#include "admb/base/platform.hpp"
#include "admb/base/warnings.hpp"
#include "admb/model/file_names.hpp"
#include "admb/output/tables.hpp"

namespace admb {
namespace {

const profile::Stopwatch since_program_start;

std::vector<std::string>& warnings_so_far() {
  static std::vector<std::string> warnings;
  return warnings;
}

void write_to_log(const std::string& text) {
  if (ad_comm::global_logfile != nullptr) *ad_comm::global_logfile << text << std::flush;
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

void print_and_keep_warning(const std::string& text, const std::string& place) {
  constexpr std::size_t most_kept = 2000;
  print_warning(text, place);
  if (warnings_so_far().size() < most_kept) warnings_so_far().push_back(place.empty() ? text : place + ": " + text);
}

const std::vector<std::string>& kept_warnings() { return warnings_so_far(); }

void Console::say(const std::string& text) const {
  if (options_.display > 0) std::cout << text << std::flush;
}

void Console::warning(const std::string& text, const std::string& place) {
  print_and_keep_warning(text, place);
  write_to_log(fmt::format("Warning: {}{}{}\n", place, place.empty() ? "" : ": ", text));
}

void Console::minimiser_started(const ActiveSet& active) {
  active_ = &active;
  since_start_ = since_printing_ = {};
  last_iteration_ = -1;
  say(fmt::format("\nStarting optimization of '{}' in phase {} of {} at {:%c}\n", model_file_name(""),
                  initial_params::current_phase, initial_params::max_number_phases, platform::local_time()));
}

void Console::print_statistics(const char* stage, const Point& at, int iterations, int evaluations) {
  const Eigen::Index steepest = steepest_index(at);
  const std::string statistics = fmt::format(
      "\n{} statistics: {} variables; iteration {}; function evaluation {}; phase {}\n"
      "Function value {:15.7e}; maximum gradient component mag {:12.4e}\n",
      stage, at.x.size(), iterations, evaluations, initial_params::current_phase, at.f, at.gradient[steepest]);
  write_to_log(statistics);
  if (options_.display >= 2) {
    say(statistics + (options_.prints_tables ? parameter_table(at) : ""));
  } else {
    say(fmt::format("phase={:2} | nvar={:3} | iter={:3} | nll={:.2e} | mag={:.2e} | par[{:3}]={}\n",
                    initial_params::current_phase, at.x.size(), iterations, at.f, at.steepest(), steepest + 1,
                    active_->elements()[steepest].name));
  }
  since_printing_ = {};
}

void Console::minimiser_stepped(const Point& at, int iterations, int evaluations) {
  const int interval = options_.progress_interval;
  if (interval == 0 || std::exchange(last_iteration_, iterations) == iterations) return;
  if (iterations % interval == 0 || since_printing_.seconds() > 10)
    print_statistics(iterations == 0 ? "Initial" : "Intermediate", at, iterations, evaluations);
}

void Console::minimiser_stopped(const Fit& fit) {
  if (options_.progress_interval > 0) print_statistics(" - final", fit.point, fit.iterations, fit.evaluations);
  say(fmt::format("Optimization {} after {:.2f} s and {} evaluations with final statistics:\n  nll={:f} | mag={:.5e}\n",
                  fit.ending == Fit::Ending::converged ? "completed" : "stopped short", since_start_.seconds(),
                  fit.evaluations, fit.point.f, fit.point.steepest()));
}

void Console::penalising_ended(bool collapsed) {
  say(collapsed
          ? "\nWith the random effects penalised a variance ran towards 0, so this phase starts again, and integrates "
            "them out.\n"
          : "\nSo far the random effects were penalised, to find starting values. Now they are integrated out.\n");
}

void Console::newton_stepped(const ActiveSet& active, const Point& at, int steps) {
  say(fmt::format("Hess step {}: Max gradient={:g} ({})\n", steps, at.steepest(),
                  active.elements()[steepest_index(at)].name));
}

void Console::derivatives_compared(const ActiveSet& active, const std::vector<Comparison>& rows) {
  std::cout << derivative_table(active.names(), rows);
}

void Console::chain_advanced(int number, std::int64_t iteration, std::int64_t end, bool is_warmup) {
  say(fmt::format("Chain {}: Iteration: {:{}}/{} [{:3}%] ({})\n", chain_label_.value_or(number), iteration,
                  std::to_string(end).size(), end, 100 * iteration / end, is_warmup ? "Warmup" : "Sampling"));
}

void Console::finish(const std::string& verdict) const {
  // r4ss looks for these lines. There are no such files: the tape lies in memory.
  for (const char* file : {"gradfil1", "gradfil2", "varssave", "cmpdiff"})
    write_to_log(fmt::format("size of file {}.tmp = 0\n", file));
  say(fmt::format("{}{}\nFinished running model '{}' after {:.2f} s.\n", verdict, verdict.empty() ? "" : "\n",
                  model_file_name(""), since_program_start.seconds()));
}

}  // namespace admb
