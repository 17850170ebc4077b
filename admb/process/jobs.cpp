// Rank 0 sends a job as its folder and words, each ended by a zero byte, and gets its exit status back. Ranks look for
// messages between naps, because one that waits in MPI keeps a core busy.
#include "admb/process/jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <thread>
#include <utility>

#include "admb/base/error.hpp"
#include "admb/base/interruption.hpp"
#include "admb/base/platform.hpp"
#include "admb/process/messenger.hpp"

namespace admb {
namespace {

constexpr std::string_view stop_job = "stop", leave = "leave";
constexpr int cannot_start = 127;

Messenger* messenger = nullptr;

struct Message {
  int from = 0;
  std::string text;
};

void send(int to, std::string_view text) { messenger->send(to, text.data(), static_cast<int>(text.size())); }

std::optional<Message> next_message() {
  Message message;
  const int size = messenger != nullptr ? messenger->peek(message.from) : -1;
  if (size < 0) return std::nullopt;
  message.text.resize(size);
  messenger->receive(message.from, message.text.data(), size);
  return message;
}

/// Naps that grow while nothing happens, so that short jobs wait little and long ones are seldom disturbed.
class Naps {
 public:
  void take() { std::this_thread::sleep_for(std::chrono::microseconds(std::min(200 + 20 * idle_++, 20000LL))); }
  void note_event() { idle_ = 0; }

 private:
  long long idle_ = 0;
};

std::string packed(const Job& job) {
  std::string text = job.folder.string() + '\0';
  for (const std::string& word : job.words) text += word + '\0';
  return text;
}

Job unpacked(const std::string& text) {
  std::istringstream parts(text);
  std::string part;
  std::getline(parts, part, '\0');
  Job job{part, {}};
  while (std::getline(parts, part, '\0')) job.words.push_back(part);
  return job;
}

[[noreturn]] void serve_first_rank() {
  std::optional<platform::ChildProcess> child;
  for (Naps naps;; naps.take()) {
    if (const std::optional<int> status = child ? child->status() : std::nullopt) {
      child.reset();
      send(0, std::to_string(*status));
      naps.note_event();
    }
    const std::optional<Message> message = next_message();
    if (!message) continue;
    naps.note_event();
    if (message->text == leave) break;
    if (message->text == stop_job) {
      if (child) child->stop();
      continue;
    }
    try {
      const Job job = unpacked(message->text);
      child.emplace(job.words, job.folder, job.folder / job_console);
    } catch (const Error& error) {
      warn(fmt::format("rank {} cannot do its job; all ranks must see the same folders\n{}", messenger->rank(),
                       error.what()));
      send(0, std::to_string(cannot_start));
    }
  }
  child.reset();
  messenger->finish();
  std::exit(0);
}

/// As Open MPI, PMIx and PMI, and so Slurm and MPICH, tell it.
std::optional<int> launched_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
    if (const char* value = std::getenv(name)) return std::atoi(value);
  }
  return std::nullopt;
}

/// Where one job at a time runs: here, or on the rank with the same number.
struct Seat {
  std::optional<int> job;
  std::optional<platform::ChildProcess> child;
};

}  // namespace

void join_ranks() {
  const std::optional<int> rank = launched_rank();
  if (!rank) return;
  try {
    messenger = reinterpret_cast<decltype(&admb_start_mpi)>(
        platform::library_function(std::string("libadmb-mpi") + platform::library_suffix, "admb_start_mpi"))();
  } catch (const Error& error) {
    if (*rank > 0) std::exit(0);  // Or else every copy would do all the work, in the same folders.
    return warn(fmt::format("only this machine's cores are used, since admb-cl's support for MPI did not load\n{}",
                            error.what()));
  }
  if (messenger->rank() != *rank) {
    throw Error("",
                "the launcher and admb-cl's MPI do not work together; use the mpirun of the MPI that admb-cl was "
                "built with, or srun --mpi=pmix");
  }
  if (*rank > 0) serve_first_rank();
  std::atexit([] {  // A model may end the program itself.
    for (int other = 1; other < messenger->size(); ++other) send(other, leave);
    messenger->finish();
  });
}

bool has_ranks() { return messenger != nullptr && messenger->size() > 1; }

bool run_jobs(const JobList& jobs, int side_by_side) {
  const Interruption interruption;
  std::vector<Seat> seats(has_ranks() ? messenger->size() : side_by_side);
  int started = 0, running = 0;
  bool is_stopping = false;
  Naps naps;
  const auto vacate = [&](Seat& seat, int status) {
    seat.child.reset();
    --running;
    naps.note_event();
    jobs.finish(*std::exchange(seat.job, std::nullopt), status);
  };
  for (; running > 0 || (started < jobs.count && !is_stopping); naps.take()) {
    if (jobs.watch) jobs.watch();
    while (const std::optional<Message> message = next_message())
      vacate(seats[message->from], std::stoi(message->text));
    const bool stops_now = Interruption::has_come() && !std::exchange(is_stopping, true);
    for (int place = 0; place < std::ssize(seats); ++place) {
      Seat& seat = seats[place];
      if (seat.child && seat.child->status()) vacate(seat, *seat.child->status());
      if (seat.job && stops_now) seat.child ? seat.child->stop() : send(place, stop_job);
      if (seat.job || is_stopping || started == jobs.count) continue;
      const Job job = jobs.prepare(started);
      if (has_ranks() && place > 0) {
        send(place, packed(job));
      } else {
        seat.child.emplace(job.words, job.folder, job.folder / job_console);
      }
      seat.job = started++;
      ++running;
    }
  }
  return !Interruption::has_come();
}

}  // namespace admb
