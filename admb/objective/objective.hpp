#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "admb/base/error.hpp"
#include "admb/base/matrix.hpp"
#include "admb/tape/cell.hpp"

namespace admb {

/// A place, with the objective and its gradient there.
struct Point {
  Vector x;
  double f = NAN;
  Vector gradient;
  bool is_replayed = false;  ///< It is a prediction, until the objective's own code confirms it.

  [[nodiscard]] bool is_finite() const { return std::isfinite(f) && gradient.allFinite(); }
  [[nodiscard]] double steepest() const { return gradient.size() == 0 ? 0 : gradient.cwiseAbs().maxCoeff(); }
};

/// Which component of the gradient is the largest. It must have one.
[[nodiscard]] inline Eigen::Index steepest_index(const Point& at) {
  Eigen::Index index = 0;
  at.gradient.cwiseAbs().maxCoeff(&index);
  return index;
}

/// A function of n numbers, known by a callback that records it on this thread's tape.
class Objective {
 public:
  using Recorder = std::function<Cell(std::span<Cell> x)>;

  /// A function that works its gradient out by itself, as the Laplace approximation does. No tape holds it, so it has
  /// no replay and no exact Hessian.
  class Computed {
   public:
    virtual double value(const Vector& x) = 0;
    [[nodiscard]] virtual Point evaluate(const Vector& x) = 0;
    [[nodiscard]] virtual Error explain(const Vector& x) = 0;
    /// Of an evaluation; see costs.hpp.
    [[nodiscard]] virtual double time() const = 0;
    /// A matrix near enough to the Hessian to be a minimiser's metric, if one costs no more than a few evaluations.
    [[nodiscard]] virtual std::optional<Matrix> rough_hessian(const Vector& /*x*/) { return std::nullopt; }
    /// A matrix that shows the parameters' units and how they go together, though it may curve far more than the
    /// objective, if it costs no more than a few evaluations.
    [[nodiscard]] virtual std::optional<Matrix> shape(const Vector& /*x*/) { return std::nullopt; }
    /// The Hessian, if there is a cheaper way to it than by differences of evaluations. Those must yet bear it out.
    [[nodiscard]] virtual std::optional<Matrix> hessian(const Vector& /*x*/) { return std::nullopt; }

   protected:
    ~Computed() = default;
  };

  explicit Objective(Recorder recorder) : recorder_(std::move(recorder)) {}

  /// Has value(), evaluate() and explain() ask `computed` in place of the callback; null undoes that.
  void delegate_to(Computed* computed) { computed_ = computed; }
  [[nodiscard]] bool is_recorded() const { return computed_ == nullptr; }
  [[nodiscard]] Computed* computed() const { return computed_; }

  /// Runs the callback on constants, so that nothing is recorded.
  double value(const Vector& x);
  /// Records and differentiates. The tape keeps that recording until the next evaluation.
  [[nodiscard]] Point evaluate(const Vector& x);
  /// Records, and returns the result.
  Cell record(const Vector& x);
  /// The gradient of any variable of the last recording.
  [[nodiscard]] Vector gradient_of(Cell output) const;

  /// The result of the last recording.
  [[nodiscard]] Cell output() const { return output_; }
  [[nodiscard]] bool has_run() const { return has_run_; }
  /// Whether the callback's last run was at x.
  [[nodiscard]] bool last_ran_at(const Vector& x) const { return std::ranges::equal(inputs_, x, {}, &Cell::value); }
  /// Of the last recording; see costs.hpp.
  [[nodiscard]] double recording_time() const { return is_recorded() ? recording_time_ : computed_->time(); }

  /// Turns its variables into constants, so that what the model does next is not recorded.
  static void forget_recording();

  /// Says why a point is not finite: which function was given what, or which line of the template it began in.
  /// Evaluates there again.
  [[nodiscard]] Error explain(const Point& point);

 private:
  Cell run();

  Recorder recorder_;
  Computed* computed_ = nullptr;
  std::vector<Cell> inputs_, handed_out_;
  std::optional<Error> fault_;
  Cell output_{};
  bool has_run_ = false;
  double recording_time_ = 0;
};

}  // namespace admb
