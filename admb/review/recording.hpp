#pragma once

#include <map>

#include "admb/analysis/problem.hpp"

namespace admb {

/// One run of PROCEDURE_SECTION on the tape, with the template line of each operation. It lasts until the model is next
/// evaluated.
class LinedRecording {
 public:
  /// At these internal values of the parameters, and with the random effects at the values that they hold.
  LinedRecording(const Problem& problem, const Vector& x);
  LinedRecording(const LinedRecording&) = delete;
  LinedRecording& operator=(const LinedRecording&) = delete;
  ~LinedRecording() { Objective::forget_recording(); }

  /// The model's own, without the penalties of the bounds and with the effects not integrated out.
  [[nodiscard]] Cell objective() const { return objective_; }
  [[nodiscard]] std::size_t inputs() const { return inputs_; }

  /// That objective, read as a sum. A term counts for the line that computes it; but one that the model also uses in
  /// another way counts for the line that adds it in.
  [[nodiscard]] std::map<int, double> terms_by_line() const;

 private:
  [[nodiscard]] int line_of(Index slot) const;

  std::size_t inputs_ = 0;
  Cell objective_{};
  std::vector<std::pair<Index, int>> line_starts_;  ///< The first slot of each run of one line.
};

}  // namespace admb
