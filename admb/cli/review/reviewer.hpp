#pragma once

#include "admb/cli/review/review_flags.hpp"
#include "admb/cli/review/run_batch.hpp"
#include "admb/output/review/scenario_file.hpp"

namespace admb {

/// Does the analyses of a review that the flags ask for, with their files and messages.
class Reviewer {
 public:
  /// Before the fit: throws if a request cannot be met. All four must outlive it.
  Reviewer(Problem& problem, const ReviewOptions& asked, const RunOptions& options, const Console& console);

  /// While the model is as track_estimate() needs it.
  void note_estimate(const Findings& found);
  /// Adds what the verdict should say to `found`, and leaves the model at its estimate.
  void review(Findings& found);

  [[nodiscard]] const Review& results() const { return results_; }

 private:
  void find_residuals(Findings& found);
  void run_profiles(Findings& found);
  void run_scenarios(Findings& found);
  void run_retrospective(Findings& found);
  void run_simulations(Findings& found);
  /// The base fit, and then a run for each.
  [[nodiscard]] std::vector<ComparedRun> compare(const std::string& kind, const std::vector<Scenario>& scenarios,
                                                 Findings& found) const;

  Problem& problem_;
  const ReviewOptions& asked_;
  const RunOptions& options_;
  const Console& console_;
  Tracker tracker_;
  std::vector<GridRequest> grids_;
  std::vector<Scenario> scenarios_, peels_;
  std::vector<Quantity> tracked_;
  Review results_;
};

}  // namespace admb
