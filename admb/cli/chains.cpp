#include "admb/cli/chains.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "admb/base/files.hpp"
#include "admb/base/interruption.hpp"
#include "admb/base/partial_file.hpp"
#include "admb/cli/best_of.hpp"
#include "admb/cli/chain_set_up.hpp"
#include "admb/cli/job_folder.hpp"
#include "admb/model/file_names.hpp"
#include "admb/output/binary.hpp"
#include "admb/output/replicate_files.hpp"
#include "admb/output/tables.hpp"

namespace admb {
namespace {

namespace fs = std::filesystem;

void run_here(SavedChain& chain, int label, Posterior& posterior, const SamplingOptions& asked, Console& console) {
  const profile::Stopwatch watch;
  console.label_chain(label);
  chain.advance(posterior, {.minutes = asked.minutes, .refresh = asked.refresh});
  const ChainFacts made = ChainFacts::of(chain.chain());
  std::string text =
      fmt::format("Chain {}: {} {} iterations after {:.2f} s", label,
                  made.iterations < chain.run().end ? "stopped at" : "finished", made.iterations, watch.seconds());
  if (made.iterations > made.warmup)
    text +=
        fmt::format("; acceptance {:.2f}, step {:.3g}, {} divergences", made.acceptance, made.step, made.divergences);
  if (std::isfinite(made.fraction_of_missing_information))
    text += fmt::format(", E-BFMI {:.2f}", made.fraction_of_missing_information);
  console.say(text + '\n');
}

void run_as_worker(Posterior& posterior, const RunOptions& options, Console& console) {
  SavedChain chain = SavedChain::load("");
  if (const std::optional<std::string> mismatch = mismatch_of(chain, posterior)) {
    if (!options.job.fits_again) throw MustFitAgain();
    throw cannot_go_on(chain, *mismatch);
  }
  run_here(chain, chain.run().number, posterior, *options.sampling, console);
}

/// A worker's folder, and what it has printed so far.
class Worker {
 public:
  explicit Worker(const fs::path& path) : folder(path), console_file(path / job_console) { fs::remove(console_file); }

  /// Passes on the lines in which it tells of its chain.
  void relay(const Console& console) {
    if (!printed_.is_open()) printed_.open(console_file, std::ios::binary);
    if (!printed_.is_open()) return;
    printed_.clear();
    std::streampos line_start = printed_.tellg();
    for (std::string line; !std::getline(printed_, line).eof(); line_start = printed_.tellg()) {
      if (line.starts_with("Chain ")) console.say(line + '\n');
      if (line.starts_with(replay_warning)) warn(line.substr(std::string_view("warning: ").size()));
    }
    printed_.clear();
    printed_.seekg(line_start);  // The rest of that line has yet to come.
  }

  JobFolder folder;
  fs::path console_file;

 private:
  static constexpr const char* replay_warning = "warning: the model's own code disagreed";

  std::ifstream printed_;
};

struct WorkerEndings {
  std::vector<int> must_fit_again;  ///< Their chains' numbers.
  std::string failures;
};

WorkerEndings run_workers(const std::vector<int>& numbers, const std::vector<std::string>& added_flags,
                          const RunOptions& options, const Console& console) {
  const SamplingOptions& asked = *options.sampling;
  std::vector<std::string_view> dropped_flags = options.flags_for_replicates_only();
  dropped_flags.insert(dropped_flags.end(), {"-chains", "-lprof"});
  const int count = static_cast<int>(numbers.size());
  std::vector<std::optional<Worker>> workers(count);
  WorkerEndings endings;
  JobList jobs{.count = count};
  jobs.prepare = [&](int i) {
    const Worker& worker = workers[i].emplace(chain_folder(numbers[i], asked));
    return worker.folder.job(dropped_flags, added_flags, count);
  };
  jobs.watch = [&] {
    for (std::optional<Worker>& worker : workers) {
      if (worker) worker->relay(console);
    }
  };
  jobs.finish = [&](int i, int status) {
    Worker& worker = *workers[i];
    worker.relay(console);
    worker.folder.tidy();
    if (status == MustFitAgain::exit_status) endings.must_fit_again.push_back(numbers[i]);
    if (status != 0 && status != MustFitAgain::exit_status)
      endings.failures += fmt::format("\n{}: {}", worker.console_file.string(), worker.folder.failure(status));
    workers[i].reset();
  };
  run_jobs(jobs, jobs_at_once(count));
  return endings;
}

void run_in_workers(std::vector<SavedChain>& chains, const Findings& found, const RunOptions& options,
                    const Console& console) {
  const SamplingOptions& asked = *options.sampling;
  std::vector<int> numbers(asked.chains);
  std::iota(numbers.begin(), numbers.end(), 1);
  for (const int number : numbers) {
    const fs::path folder = chain_folder(number, asked);
    fs::create_directories(folder);
    chains[number - 1].save();
    write_phase_ends(folder / model_file_name(phase_ends_extension), found.estimate.phases);
  }
  WorkerEndings endings = run_workers(numbers, {"-job_chain"}, options, console);
  if (!endings.must_fit_again.empty() && !Interruption::has_come()) {
    console.say("Note: the model's state depends on the evaluations that it has seen, so each chain fits it again.\n");
    const std::vector<std::string> added{"-job_chain", "-job_fit", "-job_start",
                                         std::to_string(lowest_start(found.starts))};
    endings.failures += run_workers(endings.must_fit_again, added, options, console).failures;
  }
  for (const int number : numbers) fs::remove(chain_folder(number, asked) / model_file_name(phase_ends_extension));
  if (!endings.failures.empty() && !Interruption::has_come()) {
    throw Error(
        "", fmt::format("not every chain reached its end. Their draws are kept, and -mcr goes on{}", endings.failures));
  }
  chains = load_chains(asked);
  for (SavedChain& chain : chains) chain.save();  // A worker that was killed may have left draws in its archive only.
}

/// Reads the chains' draws back, cut to the shortest that has any. Those of several chains also go into common files.
Draws pool_draws(const std::vector<SavedChain>& chains) {
  const SavedChain& first = chains[0];
  Draws draws{first.chain().settings().method,
              {},
              0,
              first.names(),
              first.parameters(),
              DrawTable(first.names().size(), model_file(".draws.tmp"))};
  std::size_t shortest = SIZE_MAX;
  for (const SavedChain& chain : chains) {
    draws.chains.push_back(ChainFacts::of(chain.chain()));
    if (chain.kept() == 0) continue;
    ++draws.pooled_chains;
    shortest = std::min(shortest, chain.kept());
  }
  if (draws.pooled_chains == 0) return draws;

  std::optional<PartialFile> csv;
  std::optional<PartialFile> psv;
  if (chains.size() > 1) csv.emplace(model_file(".draws.csv")).append(first.draws_heading());
  if (chains.size() > 1 && first.writes_psv()) psv.emplace(model_file(".psv")).append(psv_heading(draws.parameters));
  for (const SavedChain& chain : chains) {
    if (chain.kept() == 0) continue;
    read_draws(chain.draws_file(), draws.names.size(), shortest,
               [&](std::string_view line, std::span<const double> values) {
                 draws.table.add(values);
                 if (csv) csv->append(std::string(line) + '\n');
                 if (psv) psv->append(bytes_of(values.subspan(1, draws.parameters)));
               });
  }
  if (csv) csv->commit();
  if (psv) psv->commit();
  return draws;
}

SampleSummary summarise_chains(const std::vector<SavedChain>& chains, const SamplingOptions& asked,
                               const Console& console) {
  const Draws draws = pool_draws(chains);
  SampleSummary summary = summarise(draws);
  if (draws.table.size() > 0) {
    write_diagnostics(model_file(".diagnostics.csv"), summary);
    if (!asked.sampler.uses_gradients()) write_draw_covariance(model_file(".ecm"), covariance_of(draws, summary));
    if (!summary.histograms.empty()) {
      const Chain& first = chains[0].chain();
      write_histograms(model_file(".hst"), summary, first.step() / Chain::usual_walk_step(first.at().x.size()),
                       asked.seed);
    }
    console.say(fmt::format("\n{}{} draws after warm-up are in {}, and every summary is in {}.\n{}",
                            diagnostics_table(summary), draws.table.size(), model_file(".draws.csv"),
                            model_file(".diagnostics.csv"),
                            chains[0].writes_psv() ? "" : "Without -mcsave, none went to a .psv for -mceval.\n"));
  }
  for (const std::string& complaint : summary.complaints) warn(complaint);
  return summary;
}

void announce(const Posterior& posterior, const SamplingOptions& asked, const Console& console) {
  console.say(
      fmt::format("\nSampling {} parameters with {}\n", posterior.active().size(), name_of(asked.sampler.method)));
  for (const auto& [parameter, cells] : parts_that_are(Roles::Use::estimated)) {
    if (parameter->is_centred()) {
      console.say(
          fmt::format("Note: {} is centred to a sum of zero while sampling, as in estimation; ADMB does not do so.\n",
                      parameter->label()));
    }
  }
  if (!parts_that_are(Roles::Use::integrated).empty()) {
    console.say(
        "Note: the random effects are integrated out, and a draw holds their modes, which vary less than they do; "
        "-mcmc2 samples them.\n");
  }
}

}  // namespace

SamplingOutcome run_chains(Problem& problem, const Findings& found, const RunOptions& options, Console& console) {
  const SamplingOptions& asked = *options.sampling;
  const bool needs_hessian =
      asked.shape == SamplingOptions::Shape::hessian && !asked.resumes && !options.job.runs_chain;
  if (needs_hessian && found.uncertainty && !found.has_errors()) {
    warn("there is no chain, because there is no usable Hessian to shape its steps; -mcdiag needs none");
    return {};
  }
  Posterior posterior(problem, asked.samples_effects);
  SamplingOutcome outcome;
  if (options.job.runs_chain) {
    run_as_worker(posterior, options, console);
  } else {
    std::vector<SavedChain> chains =
        asked.resumes ? resumed_chains(posterior, found, asked) : new_chains(posterior, found, asked);
    fs::remove(model_file(".diagnostics.csv"));
    announce(posterior, asked, console);
    if (asked.chains == 1) {
      run_here(chains[0], asked.label, posterior, asked, console);
    } else {
      run_in_workers(chains, found, options, console);
    }
    outcome.summary = summarise_chains(chains, asked, console);
  }
  if (Interruption::has_come())
    throw Error("", "sampling was interrupted. The draws so far are kept, and the same command with -mcr finishes it");
  if (asked.chains == 1) outcome.replay = posterior.replay().summary();
  return outcome;
}

}  // namespace admb
