#include "admb/cli/sampling_flags.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/base/error.hpp"

namespace admb {
namespace {

using Learning = SamplerSettings::Learning;
using Method = SamplerSettings::Method;

constexpr int most_chains = 1000;
constexpr int usual_iterations = 100000, usual_seed = 36519, longest_usual_tuning = 2500;  // As in ADMB.

void read_random_walk(const CommandLine& flags, SamplingOptions& chain) {
  SamplerSettings& sampler = chain.sampler;
  const int usual = chain.is_named ? chain.iterations / 2 : std::min(longest_usual_tuning, chain.iterations / 2);
  sampler.tunes_step = !flags.has("-mcnoscale");
  sampler.warmup = flags.count("-warmup", 0).value_or(flags.count("-mcscale", 0).value_or(usual));
  sampler.step = flags.number("-mcmult", 0).value_or(1);
  sampler.has_uniform_steps = flags.has("-mcu");
  if (const std::string_view probe = flags.one_among({"-mcprobe", "-mcgrope"}); !probe.empty())
    sampler.long_step_share = flags.has_value(probe) ? *flags.number(probe, 0, 0.5) : 0.05;
}

void read_hamiltonian(const CommandLine& flags, SamplingOptions& chain) {
  SamplerSettings& sampler = chain.sampler;
  chain.thinning = chain.thinning.value_or(1);
  sampler.warmup =
      flags.count(flags.has("-nwarmup") ? "-nwarmup" : "-warmup", 0, chain.iterations).value_or(chain.iterations / 2);
  sampler.step = flags.number("-hyeps", 0).value_or(0);
  sampler.tunes_step = sampler.step == 0;
  sampler.target_acceptance = flags.number("-adapt_delta", 0, 1).value_or(sampler.target_acceptance);
  sampler.most_depth = flags.count("-max_treedepth", 1, 30).value_or(sampler.most_depth);
  flags.refuse_beside("-nuts", {"-hynstep"});
  sampler.leapfrogs = flags.count("-hynstep", 1, 1000000).value_or(sampler.leapfrogs);

  sampler.first_buffer = flags.count("-adapt_init_buffer", 0).value_or(sampler.first_buffer);
  sampler.first_window = flags.count("-adapt_window", 2).value_or(sampler.first_window);
  sampler.last_buffer = flags.count("-adapt_term_buffer", 1).value_or(sampler.last_buffer);
  const std::string_view mass = flags.one_among({"-adapt_mass", "-adapt_mass_dense"});
  if (!mass.empty()) {
    sampler.learning = mass == "-adapt_mass" ? Learning::diagonal : Learning::dense;
  } else if (sampler.tunes_step) {
    sampler.learning = Learning::scales;
  }
  if (sampler.learning == Learning::nothing || sampler.has_room_for_windows() || chain.resumes) return;
  warn(fmt::format(
      "{}a warm-up of {} iterations is too short to learn a metric, so the steps keep the shape of {}\nhint: -warmup "
      "must exceed -adapt_init_buffer, -adapt_window and -adapt_term_buffer added up, which is {}",
      mass.empty() ? "" : fmt::format("{} has no effect: ", mass), sampler.warmup,
      chain.shape == SamplingOptions::Shape::identity ? "the identity" : "the covariance that they start with",
      std::int64_t{sampler.first_buffer} + sampler.first_window + sampler.last_buffer));
}

}  // namespace

std::optional<SamplingOptions> read_sampling(const CommandLine& flags) {
  const std::string_view asked = flags.one_among({"-mcmc", "-mcmc2"});
  const std::string_view method = flags.one_among({"-nuts", "-rwm", "-hmc", "-hybrid"});
  if (asked.empty()) {
    // Going on would leave the user with older draws that pass for new ones.
    if (flags.has("-mceval") || (method.empty() && !flags.has("-chains"))) return std::nullopt;
    throw Error("", fmt::format("{} needs -mcmc N, the number of iterations", method.empty() ? "-chains" : method));
  }
  SamplingOptions chain;
  chain.is_named = !method.empty();
  chain.samples_effects = asked == "-mcmc2";
  chain.iterations = flags.count_or(asked, usual_iterations);
  chain.chains = flags.count("-chains", 1, most_chains).value_or(1);
  chain.asks_for_chains = flags.has("-chains");
  chain.seed = flags.count("-mcseed", 1).value_or(usual_seed);
  chain.label = flags.count("-chain", 1).value_or(1);
  chain.refresh = flags.count("-refresh", -1).value_or(std::max(chain.iterations / 10, 1));
  chain.is_thinning_given = flags.has("-mcsave");
  if (chain.is_thinning_given) chain.thinning = flags.count_or("-mcsave", 1);
  chain.minutes = flags.number("-duration", 0);
  chain.start_file = flags.text("-mcpin");
  if (const std::string_view shape = flags.one_among({"-mcdiag", "-mcec"}); !shape.empty())
    chain.shape = shape == "-mcdiag" ? SamplingOptions::Shape::identity : SamplingOptions::Shape::earlier_chain;
  if (flags.has("-mcrb")) chain.weakening = flags.count_or("-mcrb", 5, 9);
  chain.keeps_derived = !flags.has("-nosdmcmc");
  chain.resumes = flags.has("-mcr");
  if (method.empty() || method == "-rwm") {
    read_random_walk(flags, chain);
  } else {
    chain.sampler.method = method == "-nuts" ? Method::no_u_turn : Method::hamiltonian;
    read_hamiltonian(flags, chain);
  }
  return chain;
}

}  // namespace admb
