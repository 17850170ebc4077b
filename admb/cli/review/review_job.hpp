#pragma once

#include "admb/cli/flags.hpp"
#include "admb/output/review/task_files.hpp"

namespace admb {

/// Before the model declares its parameters: has them start from the values of the task.
void take_start_from_task();

/// A run's part when a review has started it. It takes its task from its folder, and leaves its result there.
class ReviewJob {
 public:
  /// From here on, the model's densities take the task's data, if it has any.
  explicit ReviewJob(const std::vector<Selector>& tracked);

  [[nodiscard]] bool has_segment() const { return !task_.segment.values.empty(); }
  /// Goes back to the base fit, and on along the segment.
  void follow_segment(Problem& problem, const FitRequest& request);

  /// After a fit of its own, as track_estimate().
  void note_estimate(Problem& problem, const Findings& found);
  /// Once the model has run all its sections.
  void finish();

 private:
  ReviewTask task_;
  std::optional<SimulatedData> simulated_;
  bool names_variables_;
  Tracker tracker_;
  ReviewResult result_;
};

}  // namespace admb
