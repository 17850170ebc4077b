#pragma once

#include <filesystem>

#include "admb/model/starting_values.hpp"
#include "admb/review/review.hpp"

/// The files through which a run and the further runs of its review talk.
namespace admb {

/// What tells a finished run that still serves from one that is out of date.
struct RunIdentity {
  std::uint64_t checksum = 0;   ///< Of the program, its input files, its flags and its task.
  double base_objective = NAN;  ///< Shows a change in a file that the model opens by itself.

  [[nodiscard]] bool is_same_as(const RunIdentity& other) const;
  template <class Archive>
  void store(Archive& archive) {
    archive(checksum, base_objective);
  }
};

/// What a further run is to do, besides what its flags say.
struct ReviewTask {
  RunIdentity identity;
  ProfileSegment segment;  ///< It has no values unless the run is to follow one, from the fit in base_fit_file.
  std::vector<SimulatedLine> data;
  NamedStartingValues start;

  template <class Archive>
  void store(Archive& archive) {
    archive(identity, segment, data, start);
  }
};

struct ReviewResult {
  RunIdentity identity;
  bool is_complete = false;  ///< A segment leaves its points as it goes.
  FitOutcome outcome;
  std::vector<Quantity> tracked;
  std::vector<GridPoint> points;
  std::vector<std::string> warnings;

  template <class Archive>
  void store(Archive& archive) {
    archive(identity, is_complete, outcome, tracked, points, warnings);
  }
};

/// In the run's folder. They do not bear the model's name, which a scenario may change.
constexpr const char* task_file = "review.task";
constexpr const char* base_fit_file = "review.phases";
constexpr const char* result_file = "review.result";

void write_task(const std::filesystem::path& file, ReviewTask task);
[[nodiscard]] ReviewTask read_task(const std::filesystem::path& file);
void write_result(const std::filesystem::path& file, ReviewResult result);
/// Nothing if it is missing, damaged or of a later version; that run is then made anew.
[[nodiscard]] std::optional<ReviewResult> read_result(const std::filesystem::path& file);

}  // namespace admb
