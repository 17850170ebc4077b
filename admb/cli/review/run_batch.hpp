#pragma once

#include "admb/cli/flags.hpp"
#include "admb/output/review/task_files.hpp"

namespace admb {

struct PlannedRun {
  std::string folder;              ///< A plain name.
  std::vector<std::string> flags;  ///< They go after the base fit's, and take the place of those that hold one value.
  std::string task_summary;        ///< What else tells it from other runs of this folder's name.
  /// Makes its task, and any other file that it needs in its folder. It may be empty, and may be called again.
  std::function<ReviewTask(const std::filesystem::path& folder)> prepare;
};

/// Further runs of this program, each in a folder of its own under MODEL.KIND. Those that an earlier run has finished
/// with the same inputs are not made again.
class RunBatch {
 public:
  /// Runs them on every core or rank. `kind` is a plural, such as "peels". Throws after an interruption.
  RunBatch(const std::string& kind, const std::vector<PlannedRun>& runs, double base_objective,
           const RunOptions& options, const Console& console);

  /// Nothing if the run left none.
  [[nodiscard]] std::optional<ReviewResult> result(std::size_t run) const;
  /// Why it did not finish; empty if it did.
  [[nodiscard]] const std::string& failure(std::size_t run) const { return runs_[run].failure; }
  /// Warns of the first few that did not.
  void warn_of_failures() const;
  [[nodiscard]] int failure_count() const;

 private:
  struct Entry {
    std::filesystem::path folder;
    RunIdentity identity;
    std::string failure;
  };

  std::string kind_;
  std::vector<Entry> runs_;
};

/// A name of the user's as that of a folder, on any system. Two that differ in more than case stay apart.
[[nodiscard]] std::string folder_name_for(const std::string& name);

}  // namespace admb
