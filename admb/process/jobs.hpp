#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

/// Further runs of this program, on this machine's cores or on the ranks of an MPI job.
namespace admb {

/// What a job prints goes to this file in its folder.
constexpr const char* job_console = "console.txt";

struct Job {
  std::filesystem::path folder;    ///< Absolute, and the same on every rank.
  std::vector<std::string> words;  ///< Its whole argv.
};

struct JobList {
  int count = 0;
  /// Makes job number i ready, just before it starts. They start in order, but the job of a
  /// rank that has died is made ready again, for another.
  std::function<Job(int i)> prepare;
  std::function<void(int i, int exit_status)> finish;
  /// Called every few milliseconds meanwhile. It may be empty.
  std::function<void()> watch;
};

/// Runs them, `side_by_side` at a time or, if there are ranks, one on each. After Ctrl-C it stops those that are
/// running, starts no more, and returns false.
bool run_jobs(const JobList& jobs, int side_by_side);

}  // namespace admb
