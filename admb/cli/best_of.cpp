#include "admb/cli/best_of.hpp"

#include <fmt/format.h>

#include <map>

#include "admb/base/interruption.hpp"
#include "admb/cli/job_folder.hpp"
#include "admb/cli/start_up.hpp"
#include "admb/model/file_names.hpp"
#include "admb/output/replicate_files.hpp"
#include "admb/output/tables.hpp"

namespace admb {

Start start_of(int number, const RunOptions& options) {
  constexpr double usual_jitter = 0.1;
  const FitMethod own = options.fit.method;
  const FitMethod other = own == FitMethod::admb ? FitMethod::standard : FitMethod::admb;
  const CommandLine flags = program_flags();
  // No replicate has so high a number, so no replicate has this seed.
  const std::int64_t seed_number = replicate_in(flags) + std::int64_t{number} * (RunOptions::most_replicates + 1);
  const double jitter = options.jitter > 0 ? options.jitter : usual_jitter;
  return {number % 2 == 1 ? own : other, number > 2 ? jitter : 0, seed_of(seed_number, flags)};
}

std::vector<StartOutcome> run_starts(const RunOptions& options, const Console& console) {
  namespace fs = std::filesystem;
  const fs::path home = model_file(".starts");
  const auto folder_of = [&](int i) { return home / std::to_string(i + 1); };
  console.say(fmt::format("\nFitting from {} starts in {}\n", options.best_of, home.string()));
  fs::remove_all(home);

  std::vector<StartOutcome> starts(options.best_of);
  std::map<int, JobFolder> running;
  JobList jobs{.count = options.best_of};
  jobs.prepare = [&](int i) {
    const JobFolder& folder = running.insert_or_assign(i, JobFolder(folder_of(i))).first->second;
    return folder.job(options.flags_for_replicates_only(), {"-job_start", std::to_string(i + 1)}, options.best_of);
  };
  jobs.finish = [&](int i, int status) {
    const JobFolder folder = std::move(running.extract(i).mapped());
    folder.tidy();
    if (Interruption::has_come()) return;
    const Start start = start_of(i + 1, options);
    starts[i] = {start.method == FitMethod::admb ? "admb" : "standard", start.jitter, {i + 1, start.seed}};
    const fs::path outcome = folder_of(i) / model_file_name(".fit");
    if (status == 0 && fs::exists(outcome)) {
      starts[i].run.outcome = read_outcome(outcome);
    } else {
      starts[i].run.failure = folder.failure(status);
      warn(fmt::format("start {} failed; see {}\n{}", i + 1, (folder_of(i) / job_console).string(),
                       starts[i].run.failure));
    }
  };
  if (!run_jobs(jobs, jobs_at_once(options.best_of)))
    throw Error("", "the fits of -best_of were interrupted; earlier results stay as they are");
  console.say(fmt::format("{}This run repeats start {}.\n", start_table(starts), lowest_start(starts)));
  return starts;
}

int lowest_start(const std::vector<StartOutcome>& starts) {
  constexpr double tie = 1e-6;  // Fits that end at one optimum differ by about this much.
  double least = HUGE_VAL;
  for (const StartOutcome& start : starts) least = std::fmin(least, start.run.objective());
  for (const bool must_have_converged : {true, false}) {
    for (const StartOutcome& start : starts) {
      const Replicate& run = start.run;
      if (run.objective() <= least + tie && (run.outcome->has_converged || !must_have_converged)) return run.index;
    }
  }
  return 1;
}

}  // namespace admb
