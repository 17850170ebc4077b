#include "admb/process/jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <optional>
#include <utility>

#include "admb/base/error.hpp"
#include "admb/base/interruption.hpp"
#include "admb/base/platform.hpp"
#include "admb/process/naps.hpp"
#include "admb/process/ranks.hpp"

namespace admb {
namespace {

class Farm {
 public:
  Farm(const JobList& jobs, int side_by_side)
      : jobs_(jobs), waiting_(jobs.count), seats_(rank_count() > 1 ? rank_count() : side_by_side) {
    std::iota(waiting_.begin(), waiting_.end(), 0);
  }

  void run() {
    for (; has_work(); naps_.take()) {
      if (jobs_.watch) jobs_.watch();
      if (Interruption::has_come() && !is_stopping_) stop_all();
      hear_ranks();
      for (int place = 0; place < std::ssize(seats_); ++place) attend(place);
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// Where one job at a time runs: in a child process here, or on the rank with the seat's number.
  struct Seat {
    std::optional<int> job;
    std::optional<platform::ChildProcess> child;
    Clock::time_point last_heard;
  };

  [[nodiscard]] static bool is_remote(int place) { return rank_count() > 1 && place > 0; }

  [[nodiscard]] bool has_work() const {
    return (!waiting_.empty() && !is_stopping_) ||
           std::ranges::any_of(seats_, [](const Seat& seat) { return seat.job.has_value(); });
  }

  void stop_all() {
    is_stopping_ = true;
    for (int place = 0; place < std::ssize(seats_); ++place) {
      if (seats_[place].child) seats_[place].child->stop();
      if (seats_[place].job && is_remote(place)) stop_job_on(place);
    }
  }

  void hear_ranks() {
    while (const std::optional<RankReport> report = next_rank_report()) {
      Seat& seat = seats_[report->rank];
      seat.last_heard = Clock::now();
      if (seat.job && report->exit_status) vacate(seat, *report->exit_status);
    }
    heard_at_ = Clock::now();
  }

  void attend(int place) {
    Seat& seat = seats_[place];
    if (const std::optional<int> status = seat.child ? seat.child->status() : std::nullopt) vacate(seat, *status);
    if (seat.job && is_remote(place) && heard_at_ - seat.last_heard > longest_silence()) give_up(place);
    if (seat.job || is_stopping_ || waiting_.empty() || (is_remote(place) && is_given_up(place))) return;
    const Job job = jobs_.prepare(waiting_.front());
    if (is_remote(place)) {
      send_job(place, job);
    } else {
      seat.child.emplace(job.words, job.folder, job.folder / job_console);
    }
    seat.job = waiting_.front();
    seat.last_heard = Clock::now();
    waiting_.pop_front();
  }

  void vacate(Seat& seat, int status) {
    seat.child.reset();
    naps_.note_event();
    jobs_.finish(*std::exchange(seat.job, std::nullopt), status);
  }

  void give_up(int rank) {
    warn(fmt::format("rank {} has not answered for {:g} s, so it is taken for dead, and its job goes to another", rank,
                     longest_silence().count()));
    give_up_rank(rank);
    waiting_.push_front(*std::exchange(seats_[rank].job, std::nullopt));
  }

  const JobList& jobs_;
  std::deque<int> waiting_;
  std::vector<Seat> seats_;
  bool is_stopping_ = false;
  Clock::time_point heard_at_;  ///< When the last report that was waiting had been read.
  Naps naps_;
};

}  // namespace

bool run_jobs(const JobList& jobs, int side_by_side) {
  const Interruption interruption;
  Farm(jobs, side_by_side).run();
  return !Interruption::has_come();
}

}  // namespace admb
