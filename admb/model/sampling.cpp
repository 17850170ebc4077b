// The first process sets every chain up in its folder. A worker fits the model as that one did, so that the model is in
// the same state, and then only runs the chain that it finds.
#include "admb/model/sampling.hpp"

#include <fmt/format.h>

#include "admb/base/files.hpp"
#include "admb/base/interruption.hpp"
#include "admb/model/console.hpp"
#include "admb/model/draws.hpp"
#include "admb/model/job_folder.hpp"
#include "admb/model/result_files.hpp"
#include "admb/model/saved_chain.hpp"

namespace admb {
namespace {

namespace fs = std::filesystem;
using Method = SamplerSettings::Method;

const char* name_of(Method method) {
  return method == Method::no_u_turn     ? "the no-U-turn sampler"
         : method == Method::hamiltonian ? "Hamiltonian Monte Carlo"
                                         : "random-walk Metropolis";
}

fs::path folder_of(int number, const ChainSettings& asked) {
  return asked.chains == 1 ? fs::path(ad_comm::working_directory_path.text())
                           : fs::path(model_file(".chains")) / std::to_string(number);
}

/// R-hat needs chains that start apart. This is a draw from the normal approximation, pulled in if it is implausible.
Point start_near(const Point& centre, const Metric& metric, Posterior& posterior, RandomStream& random) {
  Vector z(centre.x.size());
  for (double& each : z) each = random.normal();
  const Vector offset = metric.to_values(z);
  for (int halvings = 0; halvings < 30; ++halvings) {
    const Vector x = centre.x + std::ldexp(1.0, -halvings) * offset;
    Point point = centre.gradient.size() > 0 ? posterior.evaluate(x) : posterior.value(x);
    if (point.is_finite() && point.f < centre.f + z.squaredNorm() + 10 && posterior.confirm(point)) return point;
  }
  return centre;
}

std::vector<SavedChain> new_chains(Posterior& posterior, const ChainSettings& asked) {
  const Point centre = posterior.start_at(posterior.first_position(asked), asked.sampler);
  const Metric metric = posterior.first_metric(asked, centre.x);
  std::vector<SavedChain> chains;
  for (int number = 1; number <= asked.chains; ++number) {
    RandomStream random(asked.seed, number);
    Point start = number == 1 || asked.start_file ? centre : start_near(centre, metric, posterior, random);
    chains.emplace_back(folder_of(number, asked), Chain(asked.sampler, std::move(start), metric, random), posterior,
                        asked, number);
  }
  if (asked.chains == 1) return chains;
  fs::remove_all(model_file(".chains"));
  for (const char* extension : {".chain", ".draws.csv"}) fs::remove(model_file(extension));
  if (asked.thinning) fs::remove(model_file(".psv"));
  return chains;
}

/// A chain that goes on from the last draw of a .psv, which is all that ADMB leaves of one.
SavedChain chain_after_psv(Posterior& posterior, const ChainSettings& asked) {
  const std::string file = model_file(".psv");
  const std::string heading = psv_heading(posterior.names().size());
  const std::uintmax_t row = posterior.names().size() * sizeof(double), size = fs::file_size(file);
  std::ifstream in(file, std::ios::binary);
  std::string start(heading.size(), '\0');
  in.read(start.data(), std::ssize(start));
  if (start != heading || size < heading.size() + row || (size - heading.size()) % row != 0) {
    throw Error("", fmt::format("-mcr cannot append to {}: it does not hold whole draws of this model's {} parameters",
                                file, posterior.names().size()));
  }
  Vector last(posterior.names().size());
  in.seekg(static_cast<std::streamoff>(size - row));
  in.read(reinterpret_cast<char*>(last.data()), static_cast<std::streamsize>(last.size() * sizeof(double)));
  Point point = posterior.start_at(posterior.position_of(last(posterior.sampled())), asked.sampler);
  Metric metric = posterior.first_metric(asked, point.x);
  // Each such restart needs numbers of its own, though it has the same seed.
  const RandomStream random(asked.seed, -static_cast<int>(size / row % INT_MAX));
  SavedChain chain(folder_of(1, asked), Chain(asked.sampler, std::move(point), std::move(metric), random), posterior,
                   asked, 1);
  chain.adopt_psv(size);
  return chain;
}

std::vector<SavedChain> load_chains(const ChainSettings& asked) {
  std::vector<SavedChain> chains;
  for (int number = 1; number <= asked.chains; ++number) chains.push_back(SavedChain::load(folder_of(number, asked)));
  return chains;
}

std::vector<SavedChain> resumed_chains(Posterior& posterior, const ChainSettings& asked) {
  if (asked.chains == 1 && !SavedChain::exists_in(folder_of(1, asked))) {
    if (fs::exists(model_file(".chains")))
      throw Error("", "the last run had several chains; give -mcr its -chains too");
    if (fs::exists(model_file(".psv"))) return {chain_after_psv(posterior, asked)};
  }
  std::vector<SavedChain> chains = load_chains(asked);
  const bool finishes = std::ranges::any_of(chains, [&](const SavedChain& each) { return each.was_cut_short(asked); });
  for (SavedChain& chain : chains) chain.extend(posterior, asked, finishes ? 0 : asked.iterations);
  return chains;
}

/// Passes on the lines in which a worker tells of its chain.
void relay(std::ifstream& console, const fs::path& file) {
  if (!console.is_open()) console.open(file, std::ios::binary);
  console.clear();
  for (std::string line; console.is_open();) {
    const std::streampos start = console.tellg();
    if (std::getline(console, line).eof()) {
      console.clear();
      return static_cast<void>(console.seekg(start));
    }
    if (line.starts_with("Chain ")) console::say(line + '\n');
  }
}

/// Returns why each chain that failed did.
std::string run_workers(const ChainSettings& asked) {
  std::vector<std::optional<JobFolder>> folders(asked.chains);
  std::vector<std::ifstream> consoles(asked.chains);
  const auto console_of = [&](int i) { return folder_of(i + 1, asked) / job_console; };
  std::string failures;
  JobList jobs{.count = asked.chains};
  jobs.prepare = [&](int i) {
    fs::remove(console_of(i));
    return folders[i]
        .emplace(folder_of(i + 1, asked))
        .job({"-chains", "-lprof", "-jitter"}, {"-job_chain"}, asked.chains);
  };
  jobs.watch = [&] {
    for (int i = 0; i < asked.chains; ++i) {
      if (folders[i]) relay(consoles[i], console_of(i));
    }
  };
  jobs.finish = [&](int i, int status) {
    relay(consoles[i], console_of(i));
    consoles[i].close();
    folders[i]->tidy();
    if (status != 0) failures += fmt::format("\n{}: {}", console_of(i).string(), folders[i]->failure(status));
    folders[i].reset();
  };
  run_jobs(jobs, jobs_at_once(asked.chains));
  return failures;
}

void report(const std::vector<SavedChain>& chains, const ChainSettings& asked) {
  const SavedChain& first = chains[0];
  Findings::Sampling& sampling = findings().sampling.emplace(Findings::Sampling{});
  sampling.method = name_of(asked.sampler.method);
  std::vector<fs::path> files;
  for (const SavedChain& each : chains) {
    sampling.chains.push_back(each.facts());
    files.push_back(each.draws_file());
  }
  const Draws draws(files, first.names(), first.parameters());
  draws.describe(sampling);
  if (draws.size() > 0) {
    if (chains.size() > 1) write_file(model_file(".draws.csv"), draws.csv());
    if (chains.size() > 1 && first.writes_psv()) write_file(model_file(".psv"), draws.psv());
    write_file(model_file(".diagnostics.csv"), diagnostics_csv(sampling));
    if (!asked.sampler.uses_gradients()) {
      write_file(model_file(".ecm"), draws.ecm());
      const double step_factor = first.chain().step() / Chain::usual_walk_step(first.chain().at().x.size());
      const std::string histograms = draws.hst(sampling, step_factor, asked.seed);
      if (!histograms.empty()) write_file(model_file(".hst"), histograms);
    }
    console::say(fmt::format("\n{}{} draws after warm-up are in {}, and every summary is in {}.\n{}",
                             diagnostics_table(sampling), draws.size(), model_file(".draws.csv"),
                             model_file(".diagnostics.csv"),
                             first.writes_psv() ? "" : "Without -mcsave, none went to a .psv for -mceval.\n"));
  }
  for (const std::string& complaint : sampling.complaints) warn(complaint);
}

void stop_if_interrupted() {
  if (Interruption::has_come())
    throw Error("", "sampling was interrupted. The draws so far are kept, and the same command with -mcr finishes it");
}

}  // namespace

void sample(function_minimizer& model, Replay& replay, const ChainSettings& asked) {
  const bool needs_hessian = asked.shape == ChainSettings::Shape::hessian && !asked.resumes && !asked.is_worker;
  if (needs_hessian && findings().hessian == Findings::Hessian::unusable)
    return warn("there is no chain, because there is no usable Hessian to shape its steps; -mcdiag needs none");
  Posterior posterior(model, replay, asked.samples_effects);
  if (posterior.active().size() == 0) throw Error("", "there is nothing to sample: no parameter is estimated");
  if (asked.is_worker) {
    SavedChain::load("").run(posterior, asked);
    return stop_if_interrupted();
  }

  std::vector<SavedChain> chains = asked.resumes ? resumed_chains(posterior, asked) : new_chains(posterior, asked);
  fs::remove(model_file(".diagnostics.csv"));
  console::say(
      fmt::format("\nSampling {} parameters with {}\n", posterior.active().size(), name_of(asked.sampler.method)));
  for (const initial_params* parameter : estimated_parameters()) {
    if (parameter->is_centred()) {
      console::say(
          fmt::format("Note: {} is centred to a sum of zero while sampling, as in estimation; ADMB does not do so.\n",
                      parameter->label()));
    }
  }
  if (!integrated_effects().empty()) {
    console::say(
        "Note: the random effects are integrated out, and a draw holds their modes, which vary less than they do; "
        "-mcmc2 samples them.\n");
  }
  if (asked.chains == 1) {
    chains[0].run(posterior, asked);
  } else {
    for (int number = 1; number <= asked.chains; ++number) {
      fs::create_directories(folder_of(number, asked));
      chains[number - 1].save();
    }
    const std::string failures = run_workers(asked);
    if (!failures.empty() && !Interruption::has_come())
      throw Error("",
                  fmt::format("not every chain reached its end. Their draws are kept, and -mcr goes on{}", failures));
    chains = load_chains(asked);
  }
  report(chains, asked);
  stop_if_interrupted();
}

}  // namespace admb
