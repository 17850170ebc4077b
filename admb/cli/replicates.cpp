#include "admb/cli/replicates.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "admb/base/files.hpp"
#include "admb/base/renaming.hpp"
#include "admb/cli/input_watch.hpp"
#include "admb/cli/job_folder.hpp"
#include "admb/cli/start_up.hpp"
#include "admb/model/file_names.hpp"
#include "admb/output/replicate_files.hpp"
#include "admb/output/tables.hpp"

namespace admb {
namespace {

namespace fs = std::filesystem;

fs::path replicate_folder(int index) { return fs::path(model_file(".replicates")) / fmt::format("{:04}", index); }
fs::path replicate_file(int index, const char* extension) {
  return replicate_folder(index) / model_file_name(extension);
}

ReplicatePlan plan_of_this_run(double objective, double jitter) {
  const CommandLine flags = program_flags();
  std::vector<std::string_view> idle(flags_that_change_no_result.begin(), flags_that_change_no_result.end());
  idle.insert(idle.end(), {"-replicate_seed", "-jitter"});
  std::vector<std::string> words = flags.without(idle);
  words.erase(words.begin());
  return {seed_of(1, flags), jitter, objective, std::move(words), checksum_of_inputs()};
}

/// Renames the replicates' folder, with their table in it, and returns its new name.
std::string set_replicates_aside() {
  const std::string folder = model_file(".replicates");
  int number = 1;
  while (fs::exists(fmt::format("{}.old{}", folder, number))) ++number;
  std::string aside = fmt::format("{}.old{}", folder, number);
  rename_or_refuse(folder, aside, aside);
  // There may be no table.
  std::ignore = rename_patiently(model_file(".replicates.csv"), fs::path(aside) / model_file_name(".replicates.csv"));
  return aside;
}

/// Sees to it that the replicates which are done already belong with those of `plan`: it refuses ones that differ by
/// design, sets aside those of other data, and warns of other flags.
void keep_to_plan(const ReplicatePlan& plan) {
  const std::string folder = model_file(".replicates");
  const fs::path file = fs::path(folder) / "plan";
  const auto is_done = [](const fs::directory_entry& entry) {
    return fs::exists(entry.path() / model_file_name(".done"));
  };
  if (fs::exists(folder) && std::ranges::any_of(fs::directory_iterator(folder), is_done)) {
    const std::string hint = fmt::format("move or remove {} to make them all anew", folder);
    const ReplicatePlan before = read_plan(file, hint);
    if (before.first_seed != plan.first_seed || before.jitter != plan.jitter) {
      throw Error("", fmt::format("the replicates in {} were made with another {}\nhint: {}", folder,
                                  before.jitter != plan.jitter ? "-jitter" : "-replicate_seed", hint));
    }
    const bool has_other_objective = std::fabs(before.objective - plan.objective) > same_objective;
    if (!has_other_objective && before.inputs.value_or(*plan.inputs) == *plan.inputs) {
      if (before.flags != plan.flags) {
        warn(fmt::format("the first replicates were made with other flags (\"{}\"). They are kept; {}",
                         fmt::join(before.flags, " "), hint));
      }
      return;
    }
    const std::string change = has_other_objective ? fmt::format("the objective was {:.10g}, and is {:.10g} now",
                                                                 before.objective, plan.objective)
                                                   : "the program or the values in its input files are others";
    warn(
        fmt::format("the model or its data may have changed since the first replicates were made: {}. Those are now in "
                    "{}, and all are made anew",
                    change, set_replicates_aside()));
  }
  fs::create_directories(folder);
  write_plan(file, plan);
}

/// Returns why each that failed did.
std::map<int, std::string> run_missing(const std::vector<int>& missing, InputWatch inputs, const Console& console) {
  const int count = static_cast<int>(missing.size());
  std::map<int, JobFolder> running;
  std::map<int, std::string> failures;
  int finished = 0;
  JobList jobs{.count = count};
  jobs.prepare = [&](int i) {
    fs::remove_all(replicate_folder(missing[i]));
    const JobFolder& folder = running.insert_or_assign(i, JobFolder(replicate_folder(missing[i]))).first->second;
    return folder.job({}, {"-replicate", std::to_string(missing[i])}, count);
  };
  jobs.finish = [&](int i, int status) {
    const JobFolder folder = std::move(running.extract(i).mapped());
    folder.tidy();
    if (inputs.have_changed()) {
      throw Error("",
                  "an input file was changed while the replicates ran. Those that ended before that are kept, and "
                  "the same command does the rest, or makes them all anew for the new values");
    }
    if (status != 0 || rename_patiently(replicate_file(missing[i], ".fit"), replicate_file(missing[i], ".done")))
      failures[missing[i]] = folder.failure(status);
    say_progress(console, "replicates", ++finished, count);
  };
  if (!run_jobs(jobs, jobs_at_once(count)))
    throw Error("", "the replicates were interrupted. Those that ended are kept, and the same command does the rest");
  return failures;
}

void report(const Replicates& replicates, const Console& console) {
  constexpr int most_failures_named = 3;
  const std::span<const Replicate> rows = std::span(replicates.rows).subspan(1);
  const auto count = [&](std::string_view status) { return std::ranges::count(rows, status, &Replicate::status); };
  console.say(fmt::format("\n{}Of {} replicates, {} converged, {} did not and {} failed; see {}.\n",
                          replicate_table(replicates), rows.size(), count("converged"), count("not converged"),
                          count("failed"), model_file(".replicates.csv")));
  if (!replicates.has_better_optimum()) console.say(replicates.verdict + '\n');
  int failures = 0;
  for (const Replicate& row : rows) {
    if (row.outcome || ++failures > most_failures_named) continue;
    warn(fmt::format("replicate {} failed; see {}\n{}", row.index, (replicate_folder(row.index) / job_console).string(),
                     row.failure));
  }
  if (replicates.has_better_optimum()) warn(replicates.verdict);
}

}  // namespace

Replicates run_replicates(Problem& problem, const Findings& found, const RunOptions& options, const Console& console) {
  const ReplicatePlan plan = plan_of_this_run(found.estimate.objective(), options.jitter);
  keep_to_plan(plan);
  std::vector<int> missing;
  for (int index = 1; index <= options.replicates; ++index) {
    if (!fs::exists(replicate_file(index, ".done"))) missing.push_back(index);
  }
  console.say(fmt::format("\nRunning {} replicates in {}; {} are done already\n", missing.size(),
                          model_file(".replicates"), options.replicates - missing.size()));
  fs::remove(model_file(".replicates.csv"));
  std::map<int, std::string> failures = run_missing(missing, InputWatch(*plan.inputs), console);

  const CommandLine flags = program_flags();
  std::vector<Replicate> rows{{0, seed_of(0, flags), found.outcome()}};
  for (int index = 1; index <= options.replicates; ++index) {
    Replicate& row = rows.emplace_back(Replicate{index, seed_of(index, flags)});
    if (failures.contains(index)) {
      row.failure = failures[index];
    } else {
      row.outcome = read_outcome(replicate_file(index, ".done"));
    }
  }
  Replicates all = compare_replicates(problem, found.estimate, std::move(rows));
  if (all.has_better_optimum())
    all.verdict += fmt::format("; -binp {} starts from it", replicate_file(all.best, ".bar").string());
  write_replicate_table(model_file(".replicates.csv"), all);
  report(all, console);
  return all;
}

}  // namespace admb
