#pragma once

#include <array>
#include <string_view>

#include "admb/cli/flags.hpp"
#include "admb/process/jobs.hpp"

namespace admb {

/// Before any file is read: makes this run a job, if it was started as one, or one of several MPI ranks. Of several
/// copies that a launcher has started in one folder with no work to share, it ends all but one.
void take_part_in_jobs(const RunOptions& options);

/// For a run in a folder that is not the model's own: has it find its input files in `folder`. Small ones are copied,
/// as for a job, until the program ends.
void borrow_inputs_from(const std::filesystem::path& folder, const RunOptions& options);

/// Keeps other runs of this model from writing the same chains or replicates, until this program ends. Throws if one
/// is doing so.
void lock_results(const RunOptions& options);

/// Jobs that are done need not be done again for a change in these.
constexpr std::array<std::string_view, 10> flags_that_change_no_result{
    "-replicates", "-threads", "-html", "-json", "-display", "-iprint", "-nox", "-profile", "-device", "-wd"};

/// At each tenth of the jobs. `kind` is a plural.
void say_progress(const Console& console, std::string kind, int finished, int count);

/// How many of `count` jobs run at once on this machine.
[[nodiscard]] int jobs_at_once(int count);

/// A folder in which a chain or a replicate runs, so that what its model writes disturbs no other.
class JobFolder {
 public:
  /// Makes it, with copies of the small files of the current folder, since a model may open any of them.
  explicit JobFolder(const std::filesystem::path& path);
  /// The current folder, with copies of those small files of `inputs` that it lacks.
  [[nodiscard]] static JobFolder here_with(const std::filesystem::path& inputs);

  /// This run's command, less `dropped` and with `added`, as one of `count` jobs.
  [[nodiscard]] Job job(std::vector<std::string_view> dropped, const std::vector<std::string>& added, int count) const;

  /// Removes the copies that the job left as they were.
  void tidy() const;

  /// Why a job that ended with this status failed, in a line.
  [[nodiscard]] std::string failure(int status) const;

 private:
  struct Copy {
    std::filesystem::path path;
    std::filesystem::file_time_type time;
  };

  enum class Existing { replaced, kept };

  JobFolder() = default;
  void copy_files(const std::filesystem::path& from, std::uintmax_t most_bytes, Existing existing = Existing::replaced);

  std::filesystem::path path_;
  std::vector<Copy> copies_;
};

}  // namespace admb
