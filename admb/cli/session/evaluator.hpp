#pragma once

#include "admb/analysis/findings.hpp"

namespace admb {

/// A problem's objective in its last phase, at points that somebody else chooses. Each point is in internal values.
class Evaluator {
 public:
  /// Passes through the earlier phases, and evaluates the model once in each.
  explicit Evaluator(Problem& problem);

  [[nodiscard]] double value(const Vector& x);
  [[nodiscard]] Point gradient(const Vector& x);
  /// Leaves the model evaluated there by its own code, with sd_phase() true, as some need for their sdreport values.
  void run_model_at(const Vector& x);

  /// These throw, saying why, if the objective is not finite at x.
  [[nodiscard]] Matrix hessian(const Vector& x);
  /// What a fit that had ended at x would find, with standard errors. The model is left there.
  [[nodiscard]] Findings findings_at(const Vector& x);

 private:
  /// With random effects: evaluates again if the model's own code does not bear the point out.
  void confirm_mode(Point& point);
  /// Warns of the reason if no point has been finite yet, since a search could then only fail in silence.
  void note(const Point& point);
  [[nodiscard]] Point finite_point(const Vector& x);

  Problem& problem_;
  /// No confirmation ends somebody else's search, so like a sampler this replays only where no branch can hide.
  Replay replay_;
  std::int64_t gradients_ = 0;
  bool explains_failure_ = true;
};

}  // namespace admb
