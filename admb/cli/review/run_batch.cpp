#include "admb/cli/review/run_batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "admb/base/archive.hpp"
#include "admb/base/asked_flags.hpp"
#include "admb/base/files.hpp"
#include "admb/base/interruption.hpp"
#include "admb/base/spelling.hpp"
#include "admb/cli/input_watch.hpp"
#include "admb/cli/job_folder.hpp"
#include "admb/cli/review/review_flags.hpp"
#include "admb/cli/start_up.hpp"
#include "admb/model/file_names.hpp"

namespace admb {
namespace {

namespace fs = std::filesystem;

/// The base fit's flags that a run does not get. Those that may be repeated add up; of the rest, the first would count.
std::vector<std::string_view> flags_dropped_for(const PlannedRun& run, const RunOptions& options) {
  constexpr std::array repeatable{"fix", "free", "tie", "random", "sdreport", "set", "track"};
  std::vector<std::string_view> dropped = flags_for_base_fit_only();
  std::ranges::copy(options.flags_for_replicates_only(), std::back_inserter(dropped));
  for (const std::string& word : run.flags) {
    const std::string_view bare = std::string_view(word).substr(std::min(word.find_first_not_of('-'), word.size()));
    if (is_flag(word) && (std::ranges::count(repeatable, bare) == 0 || is_models_flag(word)))
      dropped.emplace_back(word);
  }
  return dropped;
}

std::uint64_t checksum_of_run(const PlannedRun& run, const RunOptions& options, std::uint64_t of_inputs) {
  std::vector<std::string_view> idle = flags_dropped_for(run, options);
  std::ranges::copy(flags_that_change_no_result, std::back_inserter(idle));
  const std::vector<std::string> shared = program_flags().without(idle);
  std::uint64_t sum = checksum(run.task_summary, of_inputs);
  for (const std::string& word : std::span(shared).subspan(1)) sum = checksum(word + '\n', sum);
  for (const std::string& word : run.flags) {
    sum = checksum(word + '\n', sum);
    std::error_code is_no_path;
    if (fs::is_regular_file(word, is_no_path)) sum = checksum(read_file(word), sum);  // As after -ind.
  }
  return sum;
}

}  // namespace

RunBatch::RunBatch(const std::string& kind, const std::vector<PlannedRun>& runs, double base_objective,
                   const RunOptions& options, const Console& console)
    : kind_(kind) {
  const fs::path home = model_file('.' + kind);
  const std::uint64_t of_inputs = checksum_of_inputs();
  std::vector<std::size_t> missing;
  for (const PlannedRun& run : runs) {
    runs_.push_back({home / run.folder, {checksum_of_run(run, options, of_inputs), base_objective}});
    if (const std::optional<ReviewResult> earlier = result(runs_.size() - 1); !earlier || !earlier->is_complete)
      missing.push_back(runs_.size() - 1);
  }
  const int count = static_cast<int>(missing.size());
  console.say(
      fmt::format("\nStarting {} runs in {}; {} are done already\n", count, home.string(), runs.size() - count));

  InputWatch inputs(of_inputs);
  std::map<int, JobFolder> running;
  int finished = 0;
  JobList jobs{.count = count};
  jobs.prepare = [&](int i) {
    const PlannedRun& run = runs[missing[i]];
    const Entry& entry = runs_[missing[i]];
    fs::remove_all(entry.folder);
    const JobFolder& folder = running.insert_or_assign(i, JobFolder(entry.folder)).first->second;
    ReviewTask task = run.prepare ? run.prepare(entry.folder) : ReviewTask();
    task.identity = entry.identity;
    write_task(entry.folder / task_file, std::move(task));
    std::vector<std::string> added = run.flags;
    added.emplace_back("-job_task");
    return folder.job(flags_dropped_for(run, options), added, count);
  };
  jobs.finish = [&](int i, int status) {
    const JobFolder folder = std::move(running.extract(i).mapped());
    Entry& entry = runs_[missing[i]];
    folder.tidy();
    fs::remove(entry.folder / task_file);
    if (inputs.have_changed()) {
      fs::remove(entry.folder / result_file);
      throw Error("", fmt::format("an input file was changed while the {} ran; give the same command again", kind));
    }
    if (const std::optional<ReviewResult> left = result(missing[i]); !left || !left->is_complete)
      entry.failure = folder.failure(status);
    if (!Interruption::has_come()) say_progress(console, kind, ++finished, count);
  };
  if (!run_jobs(jobs, jobs_at_once(count)))
    throw Error(
        "",
        fmt::format("the {} were interrupted. Those that ended are kept, and the same command does the rest", kind));
}

std::optional<ReviewResult> RunBatch::result(std::size_t run) const {
  std::optional<ReviewResult> found = read_result(runs_[run].folder / result_file);
  return found && found->identity.is_same_as(runs_[run].identity) ? found : std::nullopt;
}

int RunBatch::failure_count() const {
  return static_cast<int>(std::ranges::count_if(runs_, [](const Entry& run) { return !run.failure.empty(); }));
}

void RunBatch::warn_of_failures() const {
  constexpr int most_named = 3;
  int named = 0;
  for (const Entry& run : runs_) {
    if (run.failure.empty() || ++named > most_named) continue;
    warn(fmt::format("{} failed; see {}\n{}", run.folder.filename().string(), (run.folder / job_console).string(),
                     run.failure));
  }
  if (named > most_named) warn(fmt::format("{} of {} {} failed in all", named, runs_.size(), kind_));
}

std::string folder_name_for(const std::string& name) {
  constexpr std::size_t longest = 40;
  std::string plain = name.substr(0, longest);
  std::ranges::replace_if(
      plain, [](unsigned char c) { return c > 127 || (std::isalnum(c) == 0 && c != '_'); }, '_');
  constexpr std::array devices_of_windows{"con", "prn", "aux", "nul", "com", "lpt"};
  const bool is_reserved =
      plain.size() <= 4 && std::ranges::count(devices_of_windows, lower_case(plain.substr(0, 3))) > 0;
  return plain == name && !is_reserved ? plain : fmt::format("{}-{:08x}", plain, checksum(name) & 0xFFFFFFFFU);
}

}  // namespace admb
