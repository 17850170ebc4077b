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
  /// Makes job number i ready, just before it starts. They start in order.
  std::function<Job(int i)> prepare;
  std::function<void(int i, int exit_status)> finish;
  /// Called every few milliseconds meanwhile. It may be empty.
  std::function<void()> watch;
};

/// If a launcher such as mpirun started this program several times, every copy but the first runs the first one's jobs
/// and then exits. Otherwise it does nothing.
void join_ranks();

/// Whether jobs go to MPI ranks, one to each at a time.
[[nodiscard]] bool has_ranks();

/// Runs them, `side_by_side` at a time unless there are ranks. After Ctrl-C it stops those that are running, starts no
/// more, and returns false.
bool run_jobs(const JobList& jobs, int side_by_side);

}  // namespace admb
