#include "admb/cli/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "admb/base/asked_flags.hpp"
#include "admb/base/error.hpp"
#include "admb/cli/review/review_flags.hpp"

namespace admb {
namespace {

/// Marks as known the flags that need no action here.
void accept_idle_flags() {
  // Sizes of buffers that grow by themselves.
  for (const char* flag : {"-ams", "-gbs", "-cbs", "-mno", "-mdl", "-mip", "-ndv", "-l1", "-l2", "-l3", "-nl1", "-nl2",
                           "-nl3", "-ndi", "-ndb", "-isf"})
    note_asked_flag(flag);
  // How the inner problem of random effects is stored, started and solved.
  for (const char* flag :
       {"-shess", "-noinit", "-bw", "-newht", "-ddnr", "-ilmn", "-imaxfn", "-icrit", "-nr", "-nrcrit"})
    note_asked_flag(flag);
  // The steps of ADMB's minimiser and of its Hessian by differences, and how it stores the latter.
  for (const char* flag : {"-dfn", "-epsmult", "-hpts", "-hsize", "-ht", "-nochol", "-lapqd", "-ttr", "-mcscov"})
    note_asked_flag(flag);
  // How ADMB talks to its caller.
  for (const char* flag : {"-sp", "-spexit", "-gui"}) note_asked_flag(flag);
  // ADMB's own diagnostics.
  for (const char* flag : {"-iiprint", "-nrdbg", "-fntrap", "-chkder", "-fsize", "-nutsdiagnostic", "-isdiag",
                           "-verbose_adapt_mass", "-verbose_find_epsilon", "-rs", "-time", "-noatlas"})
    note_asked_flag(flag);
}

/// Scripts give these flags 0 to mean the default, and ADMB goes on with that.
void drop_zeros(CommandLine& flags) {
  const auto drop = [&](const char* flag, bool drops_flag, int place) {
    if (flags.drop_zero(flag, drops_flag, place)) warn(fmt::format("{} takes no 0, so its default is used", flag));
  };
  for (const char* flag : {"-phase", "-maxph", "-gh", "-is", "-isb", "-mcseed", "-mcmult", "-hyeps", "-hess_step_tol"})
    drop(flag, true, 1);
  for (const char* flag :
       {"-mcmc", "-mcmc2", "-mcsave", "-mcrb", "-mcprobe", "-mcgrope", "-lmn", "-lmn2", "-hess_step"})
    drop(flag, false, 1);
  for (const char* flag : {"-is", "-isb"}) drop(flag, false, 2);
}

std::vector<double> by_phase(const CommandLine& flags, const char* flag) {
  std::vector<double> values = flags.numbers(flag);
  if (std::ranges::any_of(values, [](double value) { return value < 0; }))
    throw Error("", fmt::format("{} takes no negative number", flag));
  return values;
}

QuadratureOptions read_quadrature(const CommandLine& flags) {
  QuadratureOptions asked;
  asked.hermite_points = flags.count("-gh", 1).value_or(0);
  asked.balances_samples = flags.has_any({"-isb", "-anti"});
  const char* sampling = flags.has("-isb") ? "-isb" : "-is";
  asked.importance_samples = flags.count(sampling, 1).value_or(0);
  asked.importance_seed = flags.second_count(sampling, 1).value_or(asked.importance_seed);
  if (asked.hermite_points > 0 && asked.importance_samples > 0)
    throw Error("", fmt::format("-gh and {} are two ways to integrate the random effects out; give one", sampling));
  return asked;
}

ProblemOptions read_problem(const CommandLine& flags) {
  constexpr std::array modes{ReplayMode::automatic, ReplayMode::always, ReplayMode::never};
  return {.last_phase = flags.count("-maxph", 1),
          .replay = modes.at(flags.one_of("-replay", {"auto", "always", "never"})),
          .quadrature = read_quadrature(flags)};
}

FitRequest read_fit(const CommandLine& flags) {
  constexpr int usual_memory = 10;
  FitRequest request;
  request.most_evaluations = by_phase(flags, "-maxfn");
  request.gradient_limits = by_phase(flags, "-crit");
  request.first_phase = flags.count("-phase", 1).value_or(1);
  for (const char* flag : {"-lmn2", "-lmn"}) {
    if (flags.has(flag)) request.memory = flags.count_or(flag, usual_memory);
  }
  if (flags.one_of("-minimiser", {"standard", "admb"}) == 1) {
    flags.refuse_beside("-minimiser", {"-lmn", "-lmn2", "-neldmead", "-simplex", "-hess_step"});
    request.method = FitMethod::admb;
  }
  request.uses_simplex = flags.has_any({"-neldmead", "-simplex"});
  if (flags.has("-dercheck"))
    request.check_interval = flags.text("-dercheck") == "off" ? std::nullopt : flags.count("-dercheck", 1);
  request.compare_after = flags.count("-dd", 0);
  return request;
}

void read_after_fit(const CommandLine& flags, RunOptions& asked) {
  flags.refuse_beside("-lprof", {"-noest"});
  asked.profiles = std::ranges::count(flags.uses("-lprof"), "") > 0;
  asked.sampling = read_sampling(flags);
  if (flags.has("-est") || flags.has("-mceval")) {
    if (flags.has("-est") && (asked.profiles || asked.sampling))
      warn("-est ends the run after the fit, so there are no profiles and no chain");
    asked.profiles = false;
    asked.sampling.reset();
  }

  flags.refuse_beside("-replicates", {"-replicate", "-noest", "-mceval", "-mcr", "-check", "-bench"});
  asked.replicates = flags.count("-replicates", 1, RunOptions::most_replicates).value_or(0);
  [[maybe_unused]] const int seed = seed_of(replicate_in(flags), flags);  // So that a bad one is refused now.
  asked.is_replicate = replicate_in(flags) > 0;
  if (flags.numbers("-jitter") != std::vector{0.0}) asked.jitter = flags.number("-jitter", 0).value_or(0);
  asked.writes_html = flags.has("-html");
  asked.writes_json = flags.has("-json");
}

}  // namespace

RunOptions read_options(CommandLine flags) {
  accept_idle_flags();
  drop_zeros(flags);
  RunOptions asked;
  asked.problem = read_problem(flags);
  asked.fit = read_fit(flags);
  if (flags.has("-hess_step")) {
    flags.refuse_beside("-hess_step", {"-noest"});
    PolishRequest newton;
    newton.most_steps = flags.count_or("-hess_step", newton.most_steps);
    newton.gradient_limit = flags.number("-hess_step_tol", 0).value_or(newton.gradient_limit);
    asked.polish = newton;
  }
  asked.estimates = !flags.has("-noest");
  asked.finds_errors = !flags.has_any({"-nohess", "-est", "-noest"});
  asked.finds_hessian = !flags.has("-sdonly");
  asked.writes_eigenvectors = flags.has("-eigvec");
  asked.maps_by_logistic = flags.has("-hbf");
  asked.evaluates_draws = flags.has("-mceval");
  asked.only_checks = flags.has("-check");
  asked.timed_gradients = flags.count("-bench", 1);
  read_after_fit(flags, asked);

  asked.console.display = flags.count("-display", 0).value_or(asked.console.display);
  asked.console.progress_interval = flags.count("-iprint", 0).value_or(asked.console.progress_interval);
  asked.console.prints_tables = !flags.has("-nox");
  asked.prints_profile = flags.has("-profile");
  asked.job = {.home = flags.text("-job_of"),
               .runs_chain = flags.has("-job_chain"),
               .fits_again = flags.has("-job_fit"),
               .has_task = flags.has("-job_task"),
               .start = flags.count("-job_start", 1)};
  asked.may_have_further_runs = !asked.job.home && may_have_further_runs(flags);
  flags.refuse_beside("-best_of", {"-noest", "-hess_step", "-neldmead", "-simplex", "-check", "-bench"});
  asked.best_of = flags.count("-best_of", 1, RunOptions::most_starts).value_or(0);
  if (asked.evaluates_draws) asked.best_of = 0;
  if (asked.job.only_tries_start()) {
    asked.finds_errors = asked.profiles = false;
    asked.sampling.reset();
  }
  asked.fit.wants_hessian = asked.finds_errors && asked.finds_hessian;
  return asked;
}

int replicate_in(const CommandLine& flags) { return flags.count("-replicate", 0).value_or(0); }

int seed_of(std::int64_t replicate, const CommandLine& flags) {
  // The modulus is prime, so one run's seeds all differ, and those of runs with neighbouring numbers lie far apart.
  constexpr std::int64_t prime = INT_MAX;
  const std::int64_t run = flags.count("-replicate_seed", 1).value_or(1);
  return static_cast<int>(1 + (run * 1000003 + replicate) % prime * 1327217885 % prime);
}

}  // namespace admb
