#include "admb/cli/review/review_job.hpp"

#include "admb/base/interruption.hpp"
#include "admb/output/replicate_files.hpp"

namespace admb {

void take_start_from_task() { start_from(read_task(task_file).start); }

ReviewJob::ReviewJob(const std::vector<Selector>& tracked)
    : task_(read_task(task_file)),
      names_variables_(!tracked.empty()),
      tracker_(tracked, true),
      result_{task_.identity} {
  if (!task_.data.empty()) simulated_.emplace(task_.data);
}

void ReviewJob::follow_segment(Problem& problem, const FitRequest& request) {
  Estimate estimate = retrace(problem, request, read_phase_ends(base_fit_file));
  std::filesystem::remove(base_fit_file);
  // The objective differs if the model depends on how often it has run.
  if (!estimate.was_interrupted && !task_.identity.is_same_as({task_.identity.checksum, estimate.objective()}))
    estimate = fit(problem, request);
  const Interruption interruption;
  if (estimate.was_interrupted) throw Error("", "the profile was interrupted");
  admb::follow_segment(problem, estimate, task_.segment, names_variables_ ? &tracker_ : nullptr, [&](GridPoint point) {
    result_.points.push_back(std::move(point));
    result_.is_complete = result_.points.size() == task_.segment.values.size();
    write_result(result_file, result_);
  });
}

void ReviewJob::note_estimate(Problem& problem, const Findings& found) {
  result_.outcome = found.outcome();
  result_.tracked = track_estimate(problem, found, tracker_);
}

void ReviewJob::finish() {
  result_.warnings = kept_warnings();
  result_.is_complete = true;
  write_result(result_file, result_);
}

}  // namespace admb
