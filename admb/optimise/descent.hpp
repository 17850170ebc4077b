#pragma once

#include "admb/optimise/minimise.hpp"
#include "admb/optimise/quasi_newton.hpp"

namespace admb {

/// Drives QuasiNewton down an objective, and decides when to replay, to confirm, to check and to work out a Hessian.
///
/// Once the steps since the last Hessian have cost as much as a new one, the exact Hessian of the current recording
/// replaces the metric, so about half of the time at worst goes to Hessians that were not needed. Steps may come from
/// replays and, at first, from single precision; best() comes from neither whenever a public function returns.
class Descent {
 public:
  /// With more parameters than this, no dense matrix is made.
  static constexpr Eigen::Index most_for_hessians = 5000;

  /// Evaluates at `start`, and throws if the objective is not finite there.
  Descent(Replay& replay, const FitOptions& options, const Vector& start);

  /// Goes on until the gradient is within its limit, the evaluations are used up, or the method is stuck.
  void run();

  /// What a second run starts with. Empty members keep what the method has.
  struct Restart {
    Point from;
    Vector units;      ///< Each parameter's standard error if the others were known, roughly.
    Matrix hessian;    ///< At `from`.
    double reach = 1;  ///< How many units the first step may move a parameter.
    /// The run goes on, whatever the gradient, while a step gains or promises more than this.
    double negligible_decrease = HUGE_VAL;
    bool avoids_hessians = false;
  };
  void run(Restart restart);

  /// The derivative checks that are due at the end.
  void check_result(const Point& result);

  /// Whether a device gave wrong results. Nothing here is then to be used but trusted(), the place to go on from.
  [[nodiscard]] bool was_misled() const;
  [[nodiscard]] const Vector& trusted() const { return trusted_; }

  [[nodiscard]] const QuasiNewton& method() const { return now_.method; }
  [[nodiscard]] const Point& best() const { return now_.method.best(); }
  [[nodiscard]] Fit::Ending ending() const;
  [[nodiscard]] int evaluations() const { return now_.evaluations; }
  [[nodiscard]] bool has_evaluations_left() const;
  /// Of all its evaluations, steps and Hessians, in the units of costs.hpp.
  [[nodiscard]] double time_spent() const { return time_spent_; }

  /// An evaluation by the model's own code, which counts towards the limit.
  [[nodiscard]] Point probe(const Vector& x);
  /// The Hessian at best(), exact if it can be, unless it would take longer than `time_allowed` or is not finite.
  [[nodiscard]] std::optional<CheckedHessian> hessian_at_best(double time_allowed);

 private:
  /// What is taken back when the model's own code disagrees with a replay.
  struct Progress {
    QuasiNewton method;
    int evaluations = 1;
    double time_since_hessian = 0;
    int evaluations_at_hessian = 0;
  };

  [[nodiscard]] Point first_point(const Vector& start);
  [[nodiscard]] bool has_converged() const;
  [[nodiscard]] bool is_finished() const;
  void descend();
  /// Goes on for as long as steps stand out from the rounding errors, and leaves best() evaluated in full precision.
  void descend_in_single_precision();
  /// One line search. Returns whether it ended within so many trials.
  bool search_line(int most_trials);
  /// A line search fails if the model has changed since best() was evaluated, as one with a counter may.
  void look_for_change();
  /// Has the model's own code confirm the replayed steps. Returns false if it took them back.
  bool confirm();
  /// A replay that is wrong only at points that are turned down makes a wall, which no confirmation of best() shows. So
  /// a descent that is stuck has the last such point confirmed too. If that fails, replay has ended.
  bool is_stuck_at_false_wall();

  /// An evaluation during which a device's batches are compared with the host's.
  template <class Evaluation>
  auto audited(const Evaluation& evaluation);
  Point evaluate(const Vector& x);
  /// Keeps track of the tape that a Hessian would come from.
  Point noted(Point point);
  Point counted(Point point);
  void check_gradient(const Point& at, bool goes_on);
  void watch();

  void estimate_hessian_time();
  [[nodiscard]] bool is_hessian_due() const;
  [[nodiscard]] std::optional<Matrix> exact_hessian(const Tape& differentiated);
  void renew_metric();
  /// For a computed objective, which has no exact Hessian.
  void renew_rough_metric();

  Replay& replay_;
  Objective& objective_;
  const FitOptions& options_;

  Vector evaluated_at_;             ///< Where the last tape was made; empty if that is not known.
  bool recording_is_lost_ = false;  ///< A check has used the tape since.
  bool has_exact_hessian_;          ///< Until a recording shows otherwise.
  double hessian_work_ = 0, hessian_time_ = 0, time_spent_ = 0;
  Vector curvatures_;  ///< The last Hessian's diagonal.
  double value_at_rough_hessian_ = HUGE_VAL;

  Progress now_;
  std::optional<Progress> confirmed_;  ///< Nothing while all progress is.
  std::optional<Point> turned_down_;   ///< The last trial that a replay found to be higher than best().
  double negligible_decrease_ = HUGE_VAL;
  bool avoids_hessians_ = false;
  int changes_met_ = 0;

  Vector trusted_;
  int wrong_results_;  ///< The device's count of them, as it was at the start.
  bool last_search_was_long_ = false;
  bool has_checked_start_ = false;
  int check_due_;
};

}  // namespace admb
