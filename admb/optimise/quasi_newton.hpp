#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "admb/hessian/dense.hpp"
#include "admb/objective/objective.hpp"
#include "admb/optimise/line_search.hpp"

namespace admb {

/// The BFGS method, driven by its caller, who evaluates at trial() and reports back. Its metric is a list of past steps
/// on top of the identity or of a damped Hessian. A short list makes it the limited-memory method.
class QuasiNewton {
 public:
  /// `start` must be finite. With `memory` 0 it keeps as many steps as is cheap for the number of parameters.
  explicit QuasiNewton(Point start, int memory = 0);

  /// The last point accepted.
  [[nodiscard]] const Point& best() const { return best_; }
  [[nodiscard]] int iterations() const { return iterations_; }
  /// Whether it has stopped getting anywhere: line searches fail, or steps are lost in rounding.
  [[nodiscard]] bool is_stuck() const;
  [[nodiscard]] double last_decrease() const { return last_decrease_; }
  /// Whether the last line search failed.
  [[nodiscard]] bool has_failed() const { return failures_ > 0; }

  [[nodiscard]] Vector trial();
  /// Returns whether that ended a line search.
  bool report(const Point& point);

  /// Between line searches, replaces best() with a more exact evaluation at the same place.
  void correct(Point best);
  /// Forgets that it was getting nowhere, when the reason has gone.
  void take_heart();
  /// Between line searches, replaces the metric with the Hessian at best(), damped until it is positive definite.
  void restart(Matrix hessian);

 private:
  struct Step {
    Vector s, y;
    double inverse_curvature;
  };

  [[nodiscard]] Vector newton_direction() const;
  void start_search();
  void accept(const Point& point);

  Point best_;
  std::size_t memory_;
  std::deque<Step> steps_;
  std::shared_ptr<const CholeskyFactor> factor_;
  double damping_ = 0;
  Vector direction_;
  std::optional<LineSearch> search_;
  double reach_ = 0.5;  ///< How far a first trial may move any parameter.
  double last_decrease_ = HUGE_VAL;
  double least_steepness_ = HUGE_VAL;
  int iterations_ = 0;
  int failures_ = 0;
  int idle_iterations_ = 0;
};

}  // namespace admb
