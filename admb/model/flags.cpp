#include "admb/model/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "admb/base/error.hpp"
#include "admb/device/choice.hpp"
#include "admb/math/elementary.hpp"

namespace admb {
namespace {

Settings current;

// Sizes of buffers that grow by themselves here, and settings that change no result.
constexpr std::array ignored_flags{"-ams",
                                   "-gbs",
                                   "-cbs",
                                   "-mno",
                                   "-mdl",
                                   "-mip",
                                   "-ndv",
                                   "-l1",
                                   "-l2",
                                   "-l3",
                                   "-nl1",
                                   "-nl2",
                                   "-nl3",
                                   "-ndi",
                                   "-ndb",
                                   "-isf",
                                   "-shess",
                                   "-noinit",
                                   "-bw",
                                   "-newht",
                                   "-ddnr",
                                   "-ilmn",
                                   "-imaxfn",
                                   "-icrit",
                                   "-nr",
                                   "-nrcrit",
                                   "-iiprint",
                                   "-nrdbg",
                                   "-isdiag",
                                   "-verbose_adapt_mass",
                                   "-verbose_find_epsilon",
                                   "-rs",
                                   "-time",
                                   "-noatlas"};

std::vector<double> by_phase(const CommandLine& flags, const char* flag) {
  std::vector<double> values = flags.numbers(flag);
  if (std::ranges::any_of(values, [](double value) { return value < 0; }))
    throw Error("", fmt::format("{} takes no negative number", flag));
  return values;
}

void read_integration(const CommandLine& flags, Settings& s) {
  s.hermite_points = flags.count("-gh", 1).value_or(0);
  s.balances_samples = flags.has("-isb");
  const char* sampling = s.balances_samples ? "-isb" : "-is";
  s.importance_samples = flags.count(sampling, 1).value_or(0);
  s.importance_seed = flags.second_count(sampling, 1).value_or(s.importance_seed);
  if (s.hermite_points > 0 && s.importance_samples > 0)
    throw Error("", fmt::format("-gh and {} are two ways to integrate the random effects out; give one", sampling));
}

}  // namespace

const Settings& settings() { return current; }

void read_settings(const CommandLine& flags) {
  for (const char* flag : ignored_flags) static_cast<void>(flags.has(flag));
  const auto any_of = [&](auto... names) { return (static_cast<int>(flags.has(names)) + ...) > 0; };
  Settings s;
  s.most_evaluations = by_phase(flags, "-maxfn");
  s.gradient_limits = by_phase(flags, "-crit");
  s.first_phase = flags.count("-phase", 1).value_or(1);
  s.last_phase = flags.count("-maxph", 1);
  s.estimates = !flags.has("-noest");
  s.finds_errors = !any_of("-nohess", "-est", "-noest");
  s.finds_hessian = !flags.has("-sdonly");
  s.writes_eigenvectors = flags.has("-eigvec");
  s.memory = flags.count("-lmn", 1).value_or(flags.count("-lmn2", 1).value_or(0));
  s.uses_simplex = any_of("-neldmead", "-simplex");
  s.evaluates_draws = flags.has("-mceval");
  read_integration(flags, s);
  s.replay = std::array{ReplayMode::automatic, ReplayMode::always, ReplayMode::never}.at(
      flags.one_of("-replay", {"auto", "always", "never"}));
  s.precision = precision_from(flags);
  s.memory_kind = memory_from(flags);
  bound_map = flags.has("-hbf") ? BoundMap::logistic : BoundMap::sine;

  if (flags.has("-dercheck"))
    s.check_interval = flags.text("-dercheck") == "off" ? std::nullopt : flags.count("-dercheck", 1);
  s.tabulate_after = flags.count("-dd", 0);
  s.only_checks = flags.has("-check");
  s.timed_gradients = flags.count("-bench", 1);

  s.display = flags.count("-display", 0).value_or(1);
  s.progress_interval = flags.count("-iprint", 0).value_or(20);
  s.prints_tables = !flags.has("-nox");
  s.prints_profile = flags.has("-profile");
  s.after_fit = read_after_fit(flags);
  current = s;
}

std::string help_text(const std::string& program) {
  return fmt::format(R"(Usage: {} [flags]

Input
  -ind FILE          the data (default: MODEL.dat)
  -ainp FILE         starting values as text (default: MODEL.pin, if there is one)
  -binp FILE         starting values in binary (default: MODEL.bin, if there is one)
  -wd FOLDER         read and write the model's files there
Fitting
  -maxfn A,B,..      most evaluations, by phase (1000); 0 only evaluates
  -crit A,B,..       largest gradient component at convergence, by phase (1e-4)
  -phase N           start in phase N
  -maxph N           make N the last phase
  -hbf               map bounded parameters with a logistic, not a sine
  -lmn N, -lmn2 N    limited-memory BFGS with N steps
  -neldmead, -simplex  the simplex method, which uses no derivatives
  -noest             do not fit
Random effects
  -gh N              integrate them out by Gauss-Hermite quadrature, with N points for each effect of a block
  -is N [SEED]       or by importance sampling, with N draws (seed 3456); -isb adds each draw's mirror image
After the fit
  -nohess, -est      no Hessian or standard errors
  -sdonly            use the Hessian in admodel.hes
  -eigvec            add the eigenvectors to MODEL.eva
  -mceval            instead of fitting, run the model for each draw in MODEL.psv
{}Where it runs
  -device D          auto, cpu, gpu, opencl, opencl:N, opencl:N,M, list or ask (default: $ADMB_DEVICE, or auto)
  -precision P       double (default), or single for a device's first steps in each phase
  -memory M          explicit (default), or unified to share addresses with a device
  -replay R          auto (default), always or never: run an optimised recording in place of the model's code
  -threads N         threads on the CPU (default: one a core)
  -profile           print time, calls and bytes moved, by kernel and device, and how replay fared
  -bench N           instead of fitting, time N gradients
Checking derivatives
  -dercheck off|N    no checks, or one every N evaluations (200) besides those at each phase's ends
  -dd N              after N evaluations, compare each derivative with a finite difference
  -check             instead of fitting, do that at the starting values; this is what admb-check runs
Console
  -display 0|1|2     silent, brief, or with tables of the parameters
  -iprint N          progress every N iterations (20); 0 for none
  -nox               leave out the tables
  -help, -version

ADMB's buffer sizes (-ams, -gbs, -cbs and their kin) are accepted and not needed.
)",
                     program, after_fit_help);
}

std::string version_text(const std::string& program) {
  return fmt::format(
      "ADMB Program: {}\n\nADMB-13.2 compatible; built with admb-cl {}, which is independent of the ADMB Foundation.\n"
      "Copyright (c) 2026 the admb-cl contributors, under the BSD 3-Clause licence.\n\n",
      program, ADMB_VERSION);
}

}  // namespace admb
