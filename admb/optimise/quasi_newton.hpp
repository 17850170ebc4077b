#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "admb/hessian/dense.hpp"
#include "admb/objective/objective.hpp"
#include "admb/optimise/line_search.hpp"

namespace admb {

/// The BFGS method, driven by its caller, who evaluates at trial() and reports back. Its metric is a list of past steps
/// on top of a diagonal matrix or of a damped Hessian. A short list makes it the limited-memory method.
class QuasiNewton {
 public:
  /// `start` must be finite. With `memory` 0 it keeps as many steps as is cheap for the number of parameters.
  explicit QuasiNewton(Point start, int memory = 0);

  /// The last point accepted.
  [[nodiscard]] const Point& best() const { return best_; }
  [[nodiscard]] int iterations() const { return iterations_; }
  /// Whether it has stopped getting anywhere: line searches fail, or steps are lost in rounding.
  [[nodiscard]] bool is_stuck() const;
  /// Whether the last line search failed.
  [[nodiscard]] bool has_failed() const { return failures_ > 0; }
  [[nodiscard]] double last_decrease() const { return last_decrease_; }
  /// What the next step would gain if the metric were the Hessian.
  [[nodiscard]] double expected_decrease() const;
  /// For each parameter, the least that its element of the Hessian's diagonal can be near best(), to judge by the
  /// latest short steps. It is 0 where they show nothing.
  [[nodiscard]] const Vector& least_curvatures() const { return least_curvatures_; }
  /// Of finding the next direction, in the units of costs.hpp.
  [[nodiscard]] double direction_time() const;

  [[nodiscard]] Vector trial();
  /// Returns whether that ended a line search.
  bool report(const Point& point);

  /// Between line searches, replaces best() with a more exact evaluation at the same place.
  void correct(Point best);
  /// Goes on from this point, and forgets that it was getting nowhere.
  void jump_to(Point best);
  /// Between line searches, forgets the metric and measures each parameter in its own unit from now on. The next step
  /// may be `reach` units long.
  void rescale(Vector units, double reach);
  /// Between line searches, replaces the metric with the Hessian at best(), damped until it is positive definite.
  void use_hessian(Matrix hessian);
  /// The same for a matrix that only has the Hessian's shape. The latest step then gives it its size.
  void use_shape(Matrix shape);

 private:
  struct Step {
    Vector s, y;  ///< The changes in the parameters and in the gradient.
    double inverse_curvature;
  };

  [[nodiscard]] bool has_hessian() const { return factor_ && !is_only_shape_; }
  [[nodiscard]] Vector newton_direction() const;
  [[nodiscard]] double diagonal_scale() const;
  [[nodiscard]] double length_of(const Vector& step) const;
  void forget_metric();
  void start_search();
  void accept(const Point& point);

  Point best_;
  Vector units_;  ///< 1 until rescale().
  std::size_t memory_;
  std::deque<Step> steps_;
  std::shared_ptr<const CholeskyFactor> factor_;
  bool is_only_shape_ = false;  ///< The factor.
  double damping_ = 0;
  Vector least_curvatures_;
  Vector direction_;
  std::optional<LineSearch> search_;
  double reach_;  ///< How many units a first trial may move any parameter.
  double last_decrease_ = HUGE_VAL;
  double least_steepness_ = HUGE_VAL;
  int iterations_ = 0;
  int failures_ = 0;
  int idle_iterations_ = 0;
};

}  // namespace admb
