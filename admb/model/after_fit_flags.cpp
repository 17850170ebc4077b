#include "admb/model/after_fit_flags.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/base/error.hpp"

namespace admb {
namespace {

using Learning = SamplerSettings::Learning;
using Method = SamplerSettings::Method;
using Flags = std::vector<const char*>;

constexpr int most_chains = 1000, most_replicates = 100000;

/// The one of these flags that is there, or nothing. Throws if two are.
std::string_view one_among(const CommandLine& flags, const Flags& names) {
  std::string_view found;
  for (const char* name : names) {
    if (!flags.has(name)) continue;
    if (!found.empty()) throw Error("", fmt::format("give {} or {}, not both", found, name));
    found = name;
  }
  return found;
}

void refuse_beside(const CommandLine& flags, const char* flag, const Flags& others) {
  for (const char* other : others) one_among(flags, {flag, other});
}

/// For a flag whose value may be left out.
int count_or(const CommandLine& flags, std::string_view flag, int otherwise, int most = INT_MAX) {
  return flags.has_value(flag) ? *flags.count(flag, 1, most) : otherwise;
}

void read_random_walk(const CommandLine& flags, ChainSettings& chain) {
  SamplerSettings& sampler = chain.sampler;
  const int usual = chain.is_named ? chain.iterations / 2 : std::min(2500, chain.iterations / 2);
  sampler.tunes_step = !flags.has("-mcnoscale");
  sampler.warmup = flags.count("-warmup", 0).value_or(flags.count("-mcscale", 0).value_or(usual));
  sampler.step = flags.number("-mcmult", 0).value_or(1);
  sampler.has_uniform_steps = flags.has("-mcu");
  if (const std::string_view probe = one_among(flags, {"-mcprobe", "-mcgrope"}); !probe.empty())
    sampler.long_step_share = flags.has_value(probe) ? *flags.number(probe, 0, 0.5) : 0.05;
}

void read_hamiltonian(const CommandLine& flags, ChainSettings& chain) {
  SamplerSettings& sampler = chain.sampler;
  chain.thinning = chain.thinning.value_or(1);
  sampler.warmup = flags.count("-warmup", 0, chain.iterations).value_or(chain.iterations / 2);
  sampler.step = flags.number("-hyeps", 0).value_or(0);
  sampler.tunes_step = sampler.step == 0;
  sampler.target_acceptance = flags.number("-adapt_delta", 0, 1).value_or(sampler.target_acceptance);
  sampler.most_depth = flags.count("-max_treedepth", 1, 30).value_or(sampler.most_depth);
  refuse_beside(flags, "-nuts", {"-hynstep"});
  sampler.leapfrogs = flags.count("-hynstep", 1, 1000000).value_or(sampler.leapfrogs);

  sampler.first_buffer = flags.count("-adapt_init_buffer", 0).value_or(sampler.first_buffer);
  sampler.first_window = flags.count("-adapt_window", 2).value_or(sampler.first_window);
  sampler.last_buffer = flags.count("-adapt_term_buffer", 1).value_or(sampler.last_buffer);
  const std::string_view mass = one_among(flags, {"-adapt_mass", "-adapt_mass_dense"});
  sampler.learning = mass == "-adapt_mass" ? Learning::diagonal
                     : !mass.empty()       ? Learning::dense
                     : sampler.tunes_step  ? Learning::scales
                                           : Learning::nothing;
  if (!mass.empty() && !sampler.has_room_for_windows() && !chain.resumes) {
    warn(
        fmt::format("{} has no effect: -warmup must exceed -adapt_init_buffer, -adapt_window and -adapt_term_buffer "
                    "added up",
                    mass));
  }
}

std::optional<ChainSettings> read_sampling(const CommandLine& flags) {
  const std::string_view asked = one_among(flags, {"-mcmc", "-mcmc2"});
  const std::string_view method = one_among(flags, {"-nuts", "-rwm", "-hmc", "-hybrid"});
  if (asked.empty()) {
    // Going on would leave the user with older draws that pass for new ones.
    if (flags.has("-mceval") || (method.empty() && !flags.has("-chains"))) return std::nullopt;
    throw Error("", fmt::format("{} needs -mcmc N, the number of iterations", method.empty() ? "-chains" : method));
  }
  ChainSettings chain;
  chain.is_named = !method.empty();
  chain.samples_effects = asked == "-mcmc2";
  chain.iterations = count_or(flags, asked, 100000);
  chain.chains = flags.count("-chains", 1, most_chains).value_or(1);
  chain.seed = flags.count("-mcseed", 1).value_or(36519);
  chain.label = flags.count("-chain", 1).value_or(1);
  chain.refresh = flags.count("-refresh", -1).value_or(std::max(chain.iterations / 10, 1));
  chain.thinning = flags.count("-mcsave", 1);
  chain.minutes = flags.number("-duration", 0);
  chain.start_file = flags.text("-mcpin");
  if (const std::string_view shape = one_among(flags, {"-mcdiag", "-mcec"}); !shape.empty())
    chain.shape = shape == "-mcdiag" ? ChainSettings::Shape::identity : ChainSettings::Shape::earlier_chain;
  if (flags.has("-mcrb")) chain.weakening = count_or(flags, "-mcrb", 5, 9);
  chain.keeps_derived = !flags.has("-nosdmcmc");
  chain.resumes = flags.has("-mcr");
  chain.is_worker = flags.has("-job_chain");
  if (method.empty() || method == "-rwm") {
    read_random_walk(flags, chain);
  } else {
    chain.sampler.method = method == "-nuts" ? Method::no_u_turn : Method::hamiltonian;
    read_hamiltonian(flags, chain);
  }
  return chain;
}

}  // namespace

AfterFit read_after_fit(const CommandLine& flags) {
  AfterFit asked;
  if (flags.has("-hess_step")) {
    refuse_beside(flags, "-hess_step", {"-noest"});
    asked.newton_steps = count_or(flags, "-hess_step", 5);
    asked.newton_limit = flags.number("-hess_step_tol", 0).value_or(1e-12);
  }
  refuse_beside(flags, "-lprof", {"-noest"});
  asked.profiles = flags.has("-lprof");
  asked.sampling = read_sampling(flags);
  if (flags.has("-est") || flags.has("-mceval")) {
    if (flags.has("-est") && (asked.profiles || asked.sampling))
      warn("-est ends the run after the fit, so there are no profiles and no chain");
    asked.profiles = false;
    asked.sampling.reset();
  }

  refuse_beside(flags, "-replicates", {"-replicate", "-noest", "-mceval", "-mcr", "-check", "-bench"});
  asked.replicates = flags.count("-replicates", 1, most_replicates).value_or(0);
  static_cast<void>(seed_of(replicate_in(flags), flags));
  if (flags.numbers("-jitter") != std::vector{0.0}) asked.jitter = flags.number("-jitter", 0).value_or(0);
  asked.writes_html = flags.has("-html");
  asked.writes_json = flags.has("-json");
  return asked;
}

int replicate_in(const CommandLine& flags) { return flags.count("-replicate", 0).value_or(0); }

int seed_of(int replicate, const CommandLine& flags) {
  // The modulus is prime, so one run's seeds all differ, and those of runs with neighbouring numbers lie far apart.
  constexpr std::int64_t prime = INT_MAX;
  const std::int64_t run = flags.count("-replicate_seed", 1).value_or(1);
  return static_cast<int>(1 + (run * 1000003 + replicate) % prime * 1327217885 % prime);
}

const char* const after_fit_help =
    R"(  -hess_step [N]     up to N Newton steps (5) from an earlier fit, to -hess_step_tol (1e-12)
  -lprof             profile each likeprof_number
  -html, -json       write a report to MODEL.html or MODEL.json
Sampling
  -mcmc [N]          N iterations (100000) of random-walk Metropolis, with any random effects integrated out
  -mcmc2 [N]         the same, but the random effects are sampled too
  -rwm, -nuts, -hmc  with -mcmc: Metropolis with the files of adnuts, the no-U-turn sampler, or fixed trajectories
  -chains N          N chains side by side
  -mcsave K          keep every Kth draw, in MODEL.psv too
  -mcr               finish a chain that was cut short, or add N iterations to one
  -mcseed S          the seed (36519)
  -mcpin FILE        start at these values of the estimated parameters
  -warmup N          iterations of tuning (N/2; for plain -mcmc at most 2500); -mcscale N is the same for a walk
  -duration MINUTES  stop after so long
  -mcdiag, -mcec     shape the steps by the identity, or by the last walk, not by admodel.cov
  -mcrb 1..9         weaken the correlations of the steps
  -nosdmcmc          leave out the sdreport objects
  -chain N, -refresh N  the chain's number in messages, and iterations between them
  -mcmult X, -mcnoscale, -mcu, -mcprobe [P]  a walk's steps: scaled, untuned, uniform, or a share of them long
  -adapt_delta X, -max_treedepth N, -hyeps X, -hynstep N  target acceptance, depth, fixed step, leapfrogs of -hmc
  -adapt_mass, -adapt_mass_dense  learn a diagonal or a full metric
  -adapt_init_buffer N, -adapt_window N, -adapt_term_buffer N  the windows in which it is learnt (50, 50, 75)
Replicates
  -replicates N      after the fit, N more, each in its own folder; under mpirun they spread over the ranks
  -jitter X          perturb their starting values; 0.1 is moderate
  -replicate_seed S  what their seeds are made from (1)
  -replicate I       run as replicate I, in the current folder
)";

}  // namespace admb
