#include "admb/model/job_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"
#include "admb/model/ad_comm.hpp"
#include "admb/model/flags.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_copied_bytes = 16 << 20;

/// What no model reads, and what a job must not mistake for its own.
bool is_left_out(const std::string& name) {
  constexpr std::array names{"adaptation.csv", "unbounded.csv", "rwm_lp.txt", job_console};
  constexpr std::array endings{"",
                               ".exe",
                               ".obj",
                               ".cpp",
                               ".htp",
                               ".html",
                               ".json",
                               ".std",
                               ".cor",
                               ".psv",
                               ".hst",
                               ".fit",
                               ".chain",
                               ".draws.csv",
                               ".diagnostics.csv",
                               ".replicates.csv",
                               ".done"};
  const std::string model = fs::path(ad_comm::adprogram_name.text()).filename().string();
  return std::ranges::find(names, name) != names.end() ||
         std::ranges::any_of(endings, [&](const char* ending) { return name == model + ending; });
}

}  // namespace

void take_part_in_jobs(const CommandLine& flags) {
  const AfterFit& asked = settings().after_fit;
  if (const std::optional<std::string> home = flags.text("-job_of")) {
    seek_inputs_in(*home);
    platform::end_with_parent();
  } else if (asked.replicates > 0 || (asked.sampling && flags.has("-chains"))) {
    join_ranks();
  }
}

int jobs_at_once(int count) { return std::clamp(count, 1, thread_count()); }

JobFolder::JobFolder(const fs::path& path) : path_(fs::absolute(path)) {
  fs::create_directories(path_);
  copy_files(".", most_copied_bytes);
  if (const std::string other = ad_comm::working_directory_path.text(); !other.empty()) copy_files(other, UINTMAX_MAX);
}

void JobFolder::copy_files(const fs::path& from, std::uintmax_t most_bytes) {
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    std::error_code is_gone;
    if (!entry.is_regular_file(is_gone) || entry.file_size(is_gone) > most_bytes ||
        is_left_out(entry.path().filename().string()) || !std::ifstream(entry.path())) {
      continue;
    }
    const fs::path copy = path_ / entry.path().filename();
    fs::remove(copy);
    fs::copy_file(entry.path(), copy);
    // Set back, so that a change shows however coarse the file system's clock is.
    fs::last_write_time(copy, fs::last_write_time(copy) - std::chrono::minutes(1));
    copies_.push_back({copy, fs::last_write_time(copy)});
  }
}

Job JobFolder::job(std::vector<std::string_view> dropped, const std::vector<std::string>& added, int count) const {
  const CommandLine flags(ad_comm::argc, ad_comm::argv);
  const int threads = has_ranks() ? flags.count("-threads", 1).value_or(1) : thread_count() / jobs_at_once(count);
  dropped.insert(dropped.end(), {"-replicates", "-wd", "-threads", "-job_of", "-html", "-json"});
  Job job{path_, flags.without(dropped)};
  job.words.insert(job.words.end(), added.begin(), added.end());
  job.words.insert(job.words.end(), {"-threads", std::to_string(threads), "-job_of",
                                     flags.text("-job_of").value_or(fs::current_path().string())});
  return job;
}

void JobFolder::tidy() const {
  std::error_code is_gone;
  for (const auto& [path, time] : copies_) {
    if (fs::last_write_time(path, is_gone) == time) fs::remove(path);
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
