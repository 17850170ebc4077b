#include "admb/optimise/minimise.hpp"

#include "admb/base/interruption.hpp"
#include "admb/device/dispatch.hpp"
#include "admb/objective/costs.hpp"
#include "admb/objective/hessian.hpp"
#include "admb/optimise/quasi_newton.hpp"

namespace admb {
namespace {

constexpr Eigen::Index most_for_hessians = 5000;
constexpr double single_noise = 1e-6;  // Relative. A smaller decrease than this is lost in single precision.
constexpr int most_changes = 5;        // Beyond these the model is taken to be noisy.
constexpr int most_trials_in_single = 8;

class Minimiser {
 public:
  Minimiser(Replay& replay, const FitOptions& options)
      : replay_(replay), objective_(replay.objective()), options_(options) {}

  /// Returns nothing if a device gave wrong results on the way; trusted() is then where to go on from.
  std::optional<Fit> run(const Vector& start) {
    const Point first = audited([&] { return evaluate(start); });
    if (!first.is_finite()) throw objective_.explain(first);
    wrong_results_ = dispatch::wrong_results();
    trusted_ = start;
    uses_hessians_ = objective_.is_recorded() && options_.memory == 0 && start.size() <= most_for_hessians;
    now_ = {QuasiNewton(first, options_.memory), 1, 0};
    check_due_ = 1 + options_.check_interval;
    const bool checks_start = options_.check != nullptr && options_.check->can_afford_another();
    if (checks_start) check_gradient(first, true);
    watch();

    if (dispatch::SinglePrecision::is_available() && objective_.is_recorded() && !is_finished())
      descend_in_single_precision();
    if (!descend()) return std::nullopt;
    const QuasiNewton& method = now_->method;
    // The host computes what the check compares with, so only a device's batches need another look here.
    if (options_.check != nullptr && &dispatch::backend() != &cpu_backend())
      static_cast<void>(audited([&] { return objective_.evaluate(method.best().x); }));
    if (dispatch::wrong_results() != wrong_results_) return std::nullopt;
    if (options_.check != nullptr && (method.iterations() > 0 || !checks_start) &&
        (options_.is_last || options_.check->can_afford_another())) {
      check_gradient(method.best(), false);
    }
    const Fit::Ending ending = method.best().steepest() <= options_.gradient_limit ? Fit::Ending::converged
                               : method.is_stuck()                                 ? Fit::Ending::stuck
                                                                                   : Fit::Ending::out_of_evaluations;
    return Fit{method.best(), ending, method.iterations(), now_->evaluations};
  }

  [[nodiscard]] const Vector& trusted() const { return trusted_; }

 private:
  /// What is taken back when the model's own code disagrees with a replay.
  struct Progress {
    QuasiNewton method;
    int evaluations;
    double time_since_hessian;
  };

  [[nodiscard]] bool has_evaluations_left() const {
    return now_->evaluations < options_.most_evaluations && !Interruption::has_come();
  }

  [[nodiscard]] bool is_finished() const {
    return now_->method.best().steepest() <= options_.gradient_limit || !has_evaluations_left() ||
           now_->method.is_stuck();
  }

  /// Returns false if a device gave wrong results.
  bool descend() {
    do {
      while (!is_finished()) {
        step(options_.most_evaluations);
        if (replay_.is_confirmation_due()) confirm();
        // A check has an evaluation of its own, so that the fit takes the same path without it.
        if (options_.check != nullptr && now_->evaluations >= check_due_) {
          const Point own = audited([&] { return objective_.evaluate(now_->method.best().x); });
          if (dispatch::wrong_results() == wrong_results_ && own.is_finite()) trusted_ = own.x;
          if (own.is_finite()) check_gradient(own, true);
        }
        if (dispatch::wrong_results() != wrong_results_) return false;
        watch();
      }
      // Within rounding of the limit, the two could go on contradicting each other.
      if (confirm() && !is_finished())
        replay_.stop("rounding errors kept a replay from meeting the limit on the gradient");
    } while (!is_finished());
    return true;
  }

  /// Goes on for as long as steps stand out from the rounding errors, and leaves best() evaluated in full precision.
  void descend_in_single_precision() {
    const Progress before = *now_;
    {
      const dispatch::SinglePrecision single;
      Point first = audited([&] { return evaluate(before.method.best().x); });
      if (first.is_finite() && !first.is_replayed) now_->method.correct(std::move(first));
      while (!is_finished() && !now_->method.has_failed() && dispatch::wrong_results() == wrong_results_ &&
             now_->method.last_decrease() > single_noise * (1 + std::fabs(now_->method.best().f))) {
        const bool has_ended = step(most_trials_in_single);
        if (replay_.is_confirmation_due()) confirm();
        watch();
        if (!has_ended) break;
      }
      confirm();
    }
    const Point last = noted(replay_.record(now_->method.best().x));
    if (dispatch::wrong_results() == std::exchange(wrong_results_, dispatch::wrong_results()) && last.is_finite() &&
        last.f <= before.method.best().f) {
      now_->method.correct(last);
      now_->method.take_heart();
    } else {
      now_ = before;
    }
    // Steps in single precision come on top of the limit, so that they cannot stand in for those in double.
    now_->evaluations = before.evaluations;
  }

  /// One line search. Returns whether it ended within so many trials.
  bool step(int most_trials) {
    // A device that is wrong beyond some place makes a wall there, which only the points that are turned down show. So
    // the search after a long one is audited.
    const bool is_audited = dispatch::uses_device() && was_long_;
    was_long_ = false;
    if (now_->method.has_failed() && changes_met_ < most_changes) look_for_change();
    if (!confirmed_ && replay_.is_ready()) confirmed_ = now_;  // The Hessian may come from a replay too.
    if (uses_hessians_ && (now_->time_since_hessian >= hessian_time_ || now_->method.has_failed())) renew_metric();
    for (int trial = 0; trial < most_trials && has_evaluations_left(); ++trial) {
      if (!confirmed_ && replay_.is_ready()) confirmed_ = now_;
      was_long_ = trial >= 3;
      const auto at_trial = [&] { return evaluate(now_->method.trial()); };
      if (now_->method.report(counted(is_audited && !replay_.is_ready() ? audited(at_trial) : at_trial()))) return true;
    }
    return false;
  }

  /// A line search fails if the model has changed since best() was evaluated, as one with a counter may.
  void look_for_change() {
    confirm();
    const Point& best = now_->method.best();
    Point again = noted(replay_.record(best.x));
    if (!again.is_finite() || std::fabs(again.f - best.f) <= 1e-9 * (1 + std::fabs(best.f))) return;
    ++changes_met_;
    now_->method.correct(std::move(again));
    now_->method.take_heart();
  }

  /// Returns false if progress was taken back.
  bool confirm() {
    if (!confirmed_) return true;
    const bool was_replayed = now_->method.best().is_replayed;
    const std::optional<Point> own = replay_.confirm(now_->method.best());
    if (own) {
      now_->method.correct(*own);
      if (was_replayed) noted(*own);
    } else {
      now_ = std::move(confirmed_);
      evaluated_at_.resize(0);
    }
    confirmed_.reset();
    return own.has_value();
  }

  template <class Evaluation>
  Point audited(const Evaluation& evaluation) {
    std::optional<dispatch::Audit> audit;
    if (options_.check != nullptr) audit.emplace(options_.check->kernels());
    recording_is_lost_ = true;
    return evaluation();
  }

  Point evaluate(const Vector& x) { return noted(replay_.evaluate(x)); }

  /// Keeps track of the tape that a Hessian would come from.
  Point noted(Point point) {
    evaluated_at_ = point.x;
    recording_is_lost_ = false;
    estimate_hessian_time();
    return point;
  }

  Point counted(Point point) {
    const double time = point.is_replayed ? replay_time(*replay_.last_program()) : objective_.recording_time();
    ++now_->evaluations;
    now_->time_since_hessian += time;
    if (options_.check != nullptr) options_.check->count_work(time);
    return point;
  }

  void check_gradient(const Point& at, bool goes_on) {
    options_.check->check_gradient(objective_, at, curvatures_, options_.name);
    check_due_ = now_->evaluations + options_.check_interval;
    recording_is_lost_ = true;
    if (goes_on && !options_.check->is_thrifty()) static_cast<void>(objective_.evaluate(at.x));
  }

  void watch() {
    if (options_.watch && options_.watch(now_->method.best(), now_->method.iterations(), now_->evaluations))
      recording_is_lost_ = true;
  }

  /// Before the first Hessian, the work of its graph is a guess.
  void estimate_hessian_time() {
    const Tape& last = replay_.last_tape();
    const double work = hessian_work_ > 0 ? hessian_work_ : 2.0 * static_cast<double>(last.slot_count());
    hessian_time_ = hessian_time(last, replay_.last_program(), work, static_cast<double>(evaluated_at_.size()));
  }

  void renew_metric() {
    const Vector& x = now_->method.best().x;
    if (evaluated_at_.size() == 0 || evaluated_at_ != x) static_cast<void>(counted(evaluate(x)));
    if (recording_is_lost_ && replay_.last_program() == nullptr) static_cast<void>(objective_.evaluate(x));
    std::optional<ExactHessian> hessian = hessian_of_recording(x.size(), replay_.last_tape());
    uses_hessians_ = hessian.has_value();
    if (!hessian) return;
    hessian_work_ = hessian->work;
    estimate_hessian_time();
    if (options_.check != nullptr) options_.check->count_work(hessian_time_);
    replay_.count_work(2 * objective_.recording_time());
    now_->time_since_hessian = 0;
    curvatures_ = hessian->matrix.diagonal();
    now_->method.restart(std::move(hessian->matrix));
  }

  Replay& replay_;
  Objective& objective_;
  const FitOptions& options_;
  std::optional<Progress> now_;
  std::optional<Progress> confirmed_;  ///< Nothing while all progress is.
  Vector trusted_, evaluated_at_, curvatures_;
  int check_due_ = 0, wrong_results_ = 0, changes_met_ = 0;
  double hessian_work_ = 0, hessian_time_ = 0;
  bool uses_hessians_ = false;
  bool was_long_ = false;           ///< The last line search.
  bool recording_is_lost_ = false;  ///< A check has used the tape since.
};

}  // namespace

Fit minimise(Replay& replay, const Vector& start, const FitOptions& options) {
  for (Vector from = start;;) {
    replay.start_phase();
    Minimiser minimiser(replay, options);
    if (const std::optional<Fit> fit = minimiser.run(from)) return *fit;
    from = minimiser.trusted();
  }
}

}  // namespace admb
