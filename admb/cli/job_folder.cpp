#include "admb/cli/job_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <iostream>
#include <map>

#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"
#include "admb/base/platform/windows_words.hpp"
#include "admb/cli/start_up.hpp"
#include "admb/model/file_names.hpp"
#include "admb/process/launch.hpp"
#include "admb/process/ranks.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_copied_bytes = 16 << 20;

/// What no model reads, and what a job must not mistake for its own.
bool is_left_out(const std::string& name) {
  constexpr std::array names{"adaptation.csv", "unbounded.csv", "unbounded.lock", "rwm_lp.txt", job_console};
  constexpr std::array endings{".obj",
                               ".cpp",
                               ".htp",
                               ".html",
                               ".json",
                               ".std",
                               ".cor",
                               ".psv",
                               ".hst",
                               ".fit",
                               ".done",
                               ".chain",
                               ".phases",
                               ".lock",
                               ".corrected.csv",
                               ".estimates.csv",
                               ".residuals.csv",
                               ".profile.csv",
                               ".scenarios.csv",
                               ".retro.csv",
                               ".rho.csv",
                               ".simulation.csv",
                               ".draws.csv",
                               ".draws.tmp",
                               ".diagnostics.csv",
                               ".replicates.csv"};
  return std::ranges::find(names, name) != names.end() || platform::without_exe(name) == model_file_name("") ||
         std::ranges::any_of(endings, [&](const char* ending) { return name == model_file_name(ending); });
}

/// Returns false if another run holds it.
bool hold_lock(const std::string& file) {
  static std::map<fs::path, platform::FileLock> held;
  const fs::path path = fs::absolute(file);
  return !held.try_emplace(path, path).first->second.is_refused();
}

[[noreturn]] void stand_down(const Launch& launch) {
  std::cerr << fmt::format("Copy {} of {} does nothing, since another runs the model in this folder.\n",
                           launch.rank + 1, launch.copies);
  std::exit(0);
}

}  // namespace

void take_part_in_jobs(const RunOptions& options) {
  if (options.job.home) {
    seek_inputs_in(*options.job.home);
    platform::end_with_parent();
    return;
  }
  const std::optional<Launch> launch = find_launch();
  if (!launch) return;
  const bool has_jobs = options.replicates > 0 || options.best_of > 0 || options.may_have_further_runs ||
                        (options.sampling && options.sampling->asks_for_chains);
  if (has_jobs && launch->has_mpi) {
    if (!join_ranks(launch->rank) && launch->rank > 0) stand_down(*launch);
    return;
  }
  if (launch->copies == 1) return;
  // A script may give each copy a folder of its own, for a fit of its own. If they meet in one all the same, the lock
  // tells.
  if (!launch->is_in_common_folder || !working_file("").empty()) {
    if (!hold_lock(model_file(".lock"))) stand_down(*launch);
    return;
  }
  if (launch->rank > 0) stand_down(*launch);
  warn(fmt::format("{} copies of the program were started, and only this one works, since {}", launch->copies,
                   has_jobs ? "they cannot reach one another\nhint: give srun --mpi=pmix, or use mpirun"
                            : "one fit cannot be shared\nhint: only -replicates, -chains, -best_of and the runs of a "
                              "review spread over ranks"));
}

void borrow_inputs_from(const fs::path& folder, const RunOptions& options) {
  if (!fs::is_directory(folder)) throw Error("", fmt::format("there is no folder {}", folder.string()));
  seek_inputs_in(folder);
  if (options.job.home) return;  // It has the copies already.
  static const JobFolder here = JobFolder::here_with(folder);
  std::atexit([] { here.tidy(); });
}

void lock_results(const RunOptions& options) {
  const auto lock = [](const std::string& file) {
    if (hold_lock(file)) return;
    throw Error(
        "", fmt::format("another run is writing its draws or replicates in this folder, and holds {}\nhint: wait "
                        "for it to end, or give this run a folder of its own with -wd; -chains N runs several chains",
                        file));
  };
  if (options.sampling || options.replicates > 0 || options.best_of > 0 || options.may_have_further_runs)
    lock(model_file(".lock"));
  // The files for adnuts do not bear the model's name.
  if (options.sampling && options.sampling->is_named && options.sampling->chains == 1)
    lock(working_file("unbounded.lock"));
}

void say_progress(const Console& console, std::string kind, int finished, int count) {
  if (finished * 10 / count == (finished - 1) * 10 / count) return;
  kind[0] = static_cast<char>(std::toupper(kind[0]));
  console.say(fmt::format("{}: {} of {} have ended\n", kind, finished, count));
}

int jobs_at_once(int count) { return std::clamp(count, 1, thread_count()); }

JobFolder::JobFolder(const fs::path& path) : path_(fs::absolute(path)) {
  fs::create_directories(path_);
  copy_files(".", most_copied_bytes);
  if (const std::string other = working_file(""); !other.empty()) copy_files(other, UINTMAX_MAX);
}

JobFolder JobFolder::here_with(const fs::path& inputs) {
  JobFolder here;
  here.path_ = fs::current_path();
  here.copy_files(inputs, most_copied_bytes, Existing::kept);
  return here;
}

void JobFolder::copy_files(const fs::path& from, std::uintmax_t most_bytes, Existing existing) {
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    std::error_code is_gone;
    if (!entry.is_regular_file(is_gone) || entry.file_size(is_gone) > most_bytes ||
        is_left_out(entry.path().filename().string()) || !std::ifstream(entry.path())) {
      continue;
    }
    const fs::path copy = path_ / entry.path().filename();
    if (existing == Existing::kept && fs::exists(copy)) continue;
    fs::remove(copy);
    fs::copy_file(entry.path(), copy);
    fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);  // The model may write a file of this name.
    // Set back, so that a change shows however coarse the file system's clock is.
    fs::last_write_time(copy, fs::last_write_time(copy) - std::chrono::minutes(1));
    copies_.push_back({copy, fs::last_write_time(copy)});
  }
}

Job JobFolder::job(std::vector<std::string_view> dropped, const std::vector<std::string>& added, int count) const {
  const CommandLine flags = program_flags();
  const int threads = rank_count() > 1 ? flags.count("-threads", 1).value_or(1) : thread_count() / jobs_at_once(count);
  dropped.insert(dropped.end(), {"-replicates", "-wd", "-threads", "-job_of", "-job_task", "-html", "-json"});
  Job job{path_, flags.without(dropped)};
  job.words.insert(job.words.end(), added.begin(), added.end());
  job.words.insert(job.words.end(), {"-threads", std::to_string(threads), "-job_of",
                                     flags.text("-job_of").value_or(fs::current_path().string())});
  return job;
}

void JobFolder::tidy() const {
  std::error_code is_gone;
  for (const auto& [path, time] : copies_) {
    if (fs::last_write_time(path, is_gone) == time) fs::remove(path, is_gone);
  }
}

std::string JobFolder::failure(int status) const {
  if (status > 128 && status < 192) return fmt::format("ended by signal {}", status - 128);
  std::ifstream console(path_ / job_console);
  std::string last, error;
  for (std::string line; std::getline(console, line);) {
    if (line.find("error: ") != std::string::npos) error = line;
    if (line.find_first_not_of(" \t\r") != std::string::npos) last = line;
  }
  return (error.empty() ? fmt::format("exit status {}{}{}", status, last.empty() ? "" : " after: ", last) : error)
      .substr(0, 300);
}

}  // namespace admb
