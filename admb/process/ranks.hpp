#pragma once

#include <chrono>
#include <optional>

#include "admb/process/jobs.hpp"

/// The ranks of an MPI job. Rank 0 runs the model, and the others wait for its jobs.
namespace admb {

/// Makes this copy of the program that rank. Any but rank 0 runs jobs until that one ends, and never returns from here.
/// Returns false, after a warning from rank 0, if admb-cl's support for MPI cannot be loaded.
bool join_ranks(int rank);

/// 1 unless join_ranks() has succeeded.
[[nodiscard]] int rank_count();

/// For rank 0: starts a job on another rank, or asks that rank to stop the one that it has.
void send_job(int rank, const Job& job);
void stop_job_on(int rank);

/// A rank that has a job reports every second.
struct RankReport {
  int rank;
  std::optional<int> exit_status;  ///< Nothing while its job runs.
};
[[nodiscard]] std::optional<RankReport> next_rank_report();

/// A rank that has a job and is silent for so long is taken for dead: $ADMB_RANK_TIMEOUT seconds, or else 120.
[[nodiscard]] std::chrono::duration<double> longest_silence();
/// It gets no more jobs, and the others do not wait for it at the end.
void give_up_rank(int rank);
[[nodiscard]] bool is_given_up(int rank);

}  // namespace admb
