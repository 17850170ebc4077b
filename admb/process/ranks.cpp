// Rank 0 sends a job as its folder and words, each ended by a zero byte, and gets its exit status back. Ranks look for
// messages between naps, because one that waits in MPI keeps a core busy.
#include "admb/process/ranks.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <set>
#include <sstream>

#include "admb/base/error.hpp"
#include "admb/base/platform.hpp"
#include "admb/process/messenger.hpp"
#include "admb/process/naps.hpp"

namespace admb {
namespace {

constexpr std::string_view stop_job = "stop", still_running = "running";
/// MPI's own ending waits for every rank, so it is left out once one is dead.
constexpr std::string_view leave = "leave", leave_at_once = "abandon";
constexpr int cannot_start_status = 127;

Messenger* messenger = nullptr;
std::set<int> dead_ranks;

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

/// Returns whether MPI is to be ended in good order.
bool serve_first_rank() {
  using Clock = std::chrono::steady_clock;
  std::optional<platform::ChildProcess> child;
  Clock::time_point next_report;
  for (Naps naps;; naps.take()) {
    if (const std::optional<int> status = child ? child->status() : std::nullopt) {
      child.reset();
      send(0, std::to_string(*status));
      naps.note_event();
    }
    if (child && Clock::now() >= next_report) {
      send(0, still_running);
      next_report = Clock::now() + std::chrono::seconds(1);
    }
    const std::optional<Message> message = next_message();
    if (!message) continue;
    naps.note_event();
    if (message->text == leave || message->text == leave_at_once) return message->text == leave;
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
      send(0, std::to_string(cannot_start_status));
    }
  }
}

void dismiss_ranks() {
  for (int other = 1; other < messenger->size(); ++other) {
    if (!is_given_up(other)) send(other, dead_ranks.empty() ? leave : leave_at_once);
  }
  if (dead_ranks.empty()) messenger->finish();
}

}  // namespace

bool join_ranks(int rank) {
  try {
    messenger = reinterpret_cast<decltype(&admb_start_mpi)>(
        platform::library_function(std::string("libadmb-mpi") + platform::library_suffix, "admb_start_mpi"))();
  } catch (const Error& error) {
    if (rank == 0)
      warn(fmt::format("only this machine's cores are used, since admb-cl's support for MPI did not load\n{}",
                       error.what()));
    return false;
  }
  if (messenger->rank() != rank) {
    throw Error("",
                "the launcher and admb-cl's MPI do not work together; use the mpirun of the MPI that admb-cl was "
                "built with, or srun --mpi=pmix");
  }
  if (rank > 0) {
    if (serve_first_rank()) messenger->finish();
    std::exit(0);
  }
  std::atexit(dismiss_ranks);  // A model may end the program itself.
  return true;
}

int rank_count() { return messenger != nullptr ? messenger->size() : 1; }

void send_job(int rank, const Job& job) { send(rank, packed(job)); }

void stop_job_on(int rank) { send(rank, stop_job); }

std::optional<RankReport> next_rank_report() {
  const std::optional<Message> message = next_message();
  if (!message) return std::nullopt;
  if (message->text == still_running) return RankReport{message->from, std::nullopt};
  return RankReport{message->from, std::stoi(message->text)};
}

std::chrono::duration<double> longest_silence() {
  const char* given = std::getenv("ADMB_RANK_TIMEOUT");
  const double seconds = given != nullptr ? std::atof(given) : 0;
  return std::chrono::duration<double>(seconds > 0 ? seconds : 120);
}

void give_up_rank(int rank) { dead_ranks.insert(rank); }

bool is_given_up(int rank) { return dead_ranks.contains(rank); }

}  // namespace admb
