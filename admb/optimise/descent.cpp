#include "admb/optimise/descent.hpp"

#include <tuple>

#include "admb/base/interruption.hpp"
#include "admb/device/dispatch.hpp"
#include "admb/objective/costs.hpp"

namespace admb {

template <class Evaluation>
auto Descent::audited(const Evaluation& evaluation) {
  std::optional<dispatch::Audit> audit;
  if (options_.check != nullptr) audit.emplace(options_.check->kernels());
  recording_is_lost_ = true;
  return evaluation();
}

Descent::Descent(Replay& replay, const FitOptions& options, const Vector& start)
    : replay_(replay),
      objective_(replay.objective()),
      options_(options),
      has_exact_hessian_(objective_.is_recorded()),
      now_{QuasiNewton(first_point(start), options.memory)},
      trusted_(start),
      wrong_results_(dispatch::wrong_results()),
      check_due_(1 + options.check_interval) {}

Point Descent::first_point(const Vector& start) {
  Point first = audited([&] { return evaluate(start); });
  if (!first.is_finite()) throw UnusableStart(objective_.explain(first));
  return first;
}

void Descent::run() {
  has_checked_start_ = options_.check != nullptr && options_.check->can_afford_another();
  if (has_checked_start_) check_gradient(best(), true);
  watch();
  if (options_.first_hessian != nullptr) now_.method.use_hessian(*options_.first_hessian);
  if (dispatch::SinglePrecision::is_available() && objective_.is_recorded() && !is_finished())
    descend_in_single_precision();
  if (!objective_.is_recorded() && options_.first_hessian == nullptr && options_.memory == 0 && !is_finished()) {
    if (std::optional<Matrix> shape = objective_.computed()->shape(best().x)) now_.method.use_shape(std::move(*shape));
  }
  descend();
}

void Descent::run(Restart restart) {
  now_.method.jump_to(std::move(restart.from));
  if (restart.units.size() > 0) now_.method.rescale(std::move(restart.units), restart.reach);
  if (restart.hessian.size() > 0) {
    now_.method.use_hessian(std::move(restart.hessian));
    now_.time_since_hessian = 0;
    now_.evaluations_at_hessian = now_.evaluations;
  }
  negligible_decrease_ = restart.negligible_decrease;
  avoids_hessians_ = restart.avoids_hessians;
  descend();
}

void Descent::check_result(const Point& result) {
  if (options_.check == nullptr) return;
  // The host computes what the check compares with, so only a device's batches need another look here.
  if (&dispatch::backend() != &cpu_backend()) audited([&] { return objective_.evaluate(result.x); });
  const bool is_unchecked = method().iterations() > 0 || !has_checked_start_;
  if (!was_misled() && is_unchecked && (options_.is_last || options_.check->can_afford_another()))
    check_gradient(result, false);
}

bool Descent::was_misled() const { return dispatch::wrong_results() != wrong_results_; }

bool Descent::has_evaluations_left() const {
  return now_.evaluations < options_.most_evaluations && !Interruption::has_come();
}

bool Descent::has_converged() const {
  if (best().steepest() > options_.gradient_limit) return false;
  return negligible_decrease_ == HUGE_VAL || method().is_stuck() ||
         (method().last_decrease() <= negligible_decrease_ && method().expected_decrease() <= negligible_decrease_);
}

bool Descent::is_finished() const { return has_converged() || !has_evaluations_left() || method().is_stuck(); }

Fit::Ending Descent::ending() const {
  if (has_converged()) return Fit::Ending::converged;
  return method().is_stuck() ? Fit::Ending::stuck : Fit::Ending::out_of_evaluations;
}

void Descent::descend() {
  do {
    while (!is_finished()) {
      search_line(options_.most_evaluations);
      if (replay_.is_confirmation_due()) confirm();
      // A check has an evaluation of its own, so that the fit takes the same path without it.
      if (options_.check != nullptr && now_.evaluations >= check_due_) {
        const Point own = audited([&] { return objective_.evaluate(best().x); });
        if (!was_misled() && own.is_finite()) trusted_ = own.x;
        if (own.is_finite()) check_gradient(own, true);
      }
      if (was_misled()) return;
      watch();
    }
    const bool was_walled_in = is_stuck_at_false_wall();
    // Within rounding of the limit, the two could go on contradicting each other.
    if (confirm() && !is_finished() && !was_walled_in)
      replay_.stop("rounding errors kept a replay from meeting the limit on the gradient");
    if (was_walled_in) now_.method.jump_to(noted(replay_.record(best().x)));
  } while (!is_finished());
}

bool Descent::is_stuck_at_false_wall() {
  const std::optional<Point> beyond = std::exchange(turned_down_, std::nullopt);
  if (!beyond || !method().is_stuck() || has_converged() || !replay_.is_ready()) return false;
  evaluated_at_.resize(0);
  // The wall may be the replay's, or a device's.
  return !audited([&] { return replay_.confirm(*beyond); });
}

void Descent::descend_in_single_precision() {
  constexpr double relative_noise = 1e-6;  // A smaller decrease than this is lost in single precision.
  constexpr int most_trials = 8;           // A longer search is groping in that noise.
  const Progress before = now_;
  {
    const dispatch::SinglePrecision single;
    Point first = audited([&] { return evaluate(before.method.best().x); });
    if (first.is_finite() && !first.is_replayed) now_.method.correct(std::move(first));
    while (!is_finished() && !method().has_failed() && !was_misled() &&
           method().last_decrease() > relative_noise * (1 + std::fabs(best().f))) {
      const bool has_ended = search_line(most_trials);
      if (replay_.is_confirmation_due()) confirm();
      watch();
      if (!has_ended) break;
    }
    confirm();
  }
  const Point last = noted(replay_.record(best().x));
  if (!was_misled() && last.is_finite() && last.f <= before.method.best().f) {
    now_.method.jump_to(last);
  } else {
    now_ = before;
  }
  wrong_results_ = dispatch::wrong_results();
  // Steps in single precision come on top of the limit, so that they cannot stand in for those in double.
  now_.evaluations = now_.evaluations_at_hessian = before.evaluations;
}

bool Descent::search_line(int most_trials) {
  constexpr int trials_of_a_short_search = 3;
  // A device that is wrong beyond some place makes a wall there, which only the points that are turned down show. So
  // the search after a long one is audited.
  const bool is_audited = dispatch::uses_device() && last_search_was_long_;
  last_search_was_long_ = false;
  if (method().has_failed()) look_for_change();
  if (!confirmed_ && replay_.is_ready()) confirmed_ = now_;  // The Hessian may come from a replay too.
  if (is_hessian_due()) renew_metric();
  if (!objective_.is_recorded()) renew_rough_metric();
  now_.time_since_hessian += method().direction_time();
  time_spent_ += method().direction_time();
  for (int trial = 0; trial < most_trials && has_evaluations_left(); ++trial) {
    if (!confirmed_ && replay_.is_ready()) confirmed_ = now_;
    last_search_was_long_ = trial >= trials_of_a_short_search;
    const auto at_trial = [&] { return evaluate(now_.method.trial()); };
    const Point tried = counted(is_audited && !replay_.is_ready() ? audited(at_trial) : at_trial());
    if (tried.is_replayed && tried.f > best().f) turned_down_ = tried;
    if (now_.method.report(tried)) return true;
  }
  return false;
}

void Descent::look_for_change() {
  constexpr int most_changes = 5;  // Beyond these the model is taken to be noisy.
  if (changes_met_ >= most_changes) return;
  confirm();
  Point again = noted(replay_.record(best().x));
  if (!again.is_finite() || std::fabs(again.f - best().f) <= 1e-9 * (1 + std::fabs(best().f))) return;
  ++changes_met_;
  now_.method.jump_to(std::move(again));
}

bool Descent::confirm() {
  if (!confirmed_) return true;
  const bool was_replayed = best().is_replayed;
  const std::optional<Point> own = replay_.confirm(best());
  if (own) {
    now_.method.correct(*own);
    if (was_replayed) noted(*own);
  } else {
    now_ = std::move(*confirmed_);
    evaluated_at_.resize(0);
  }
  confirmed_.reset();
  return own.has_value();
}

Point Descent::probe(const Vector& x) { return counted(noted(replay_.record(x))); }

Point Descent::evaluate(const Vector& x) { return noted(replay_.evaluate(x)); }

Point Descent::noted(Point point) {
  evaluated_at_ = point.x;
  recording_is_lost_ = false;
  estimate_hessian_time();
  return point;
}

Point Descent::counted(Point point) {
  const double time = point.is_replayed ? replay_time(*replay_.last_program()) : objective_.recording_time();
  ++now_.evaluations;
  now_.time_since_hessian += time;
  time_spent_ += time;
  if (options_.check != nullptr) options_.check->count_work(time);
  return point;
}

void Descent::check_gradient(const Point& at, bool goes_on) {
  check_due_ = now_.evaluations + options_.check_interval;
  recording_is_lost_ = true;
  const auto predicted = [&](const Vector& x) { return replay_.predicted_value(x); };
  if (replay_.is_of_vectors() && options_.check->passes_by_prediction(predicted, at, curvatures_)) return;
  options_.check->check_gradient(objective_, at, curvatures_, options_.name);
  if (goes_on && !options_.check->is_thrifty()) std::ignore = objective_.evaluate(at.x);
}

void Descent::watch() {
  if (options_.watch && options_.watch(best(), method().iterations(), now_.evaluations)) recording_is_lost_ = true;
}

/// Before the first Hessian, the work of its graph is a guess.
void Descent::estimate_hessian_time() {
  const Tape& last = replay_.last_tape();
  const double work = hessian_work_ > 0 ? hessian_work_ : 2.0 * static_cast<double>(last.slot_count());
  hessian_time_ = hessian_time(last, replay_.last_program(), work, static_cast<double>(evaluated_at_.size()));
}

bool Descent::is_hessian_due() const {
  if (!has_exact_hessian_ || avoids_hessians_ || options_.memory != 0 || best().x.size() > most_for_hessians)
    return false;
  if (method().has_failed() || now_.time_since_hessian >= hessian_time_) return true;
  // Cheap evaluations could use up their limit before they had paid for a Hessian. A last phase must converge, so it
  // takes one whenever a quarter of what it had left has gone.
  constexpr int least_between = 100;
  const int used = now_.evaluations - now_.evaluations_at_hessian;
  const int available = options_.most_evaluations - now_.evaluations_at_hessian;
  return options_.is_last && used >= std::max(available / 4, least_between);
}

std::optional<Matrix> Descent::exact_hessian(const Tape& differentiated) {
  std::optional<ExactHessian> hessian = hessian_of_recording(best().x.size(), differentiated);
  has_exact_hessian_ = hessian.has_value();
  if (!hessian) return std::nullopt;
  hessian_work_ = hessian->work;
  estimate_hessian_time();
  time_spent_ += hessian_time_;
  if (options_.check != nullptr) options_.check->count_work(hessian_time_);
  curvatures_ = hessian->matrix.diagonal();
  return std::move(hessian->matrix);
}

void Descent::renew_metric() {
  const Vector& x = best().x;
  if (evaluated_at_.size() == 0 || evaluated_at_ != x) counted(evaluate(x));
  if (recording_is_lost_ && replay_.last_program() == nullptr) std::ignore = objective_.evaluate(x);
  if (recording_is_lost_ && replay_.is_of_vectors()) std::ignore = replay_.fused_tape_at(best());  // After a check.
  std::optional<Matrix> hessian = exact_hessian(replay_.last_tape());
  if (!hessian) return;
  replay_.count_work(2 * objective_.recording_time());
  now_.time_since_hessian = 0;
  now_.evaluations_at_hessian = now_.evaluations;
  now_.method.use_hessian(std::move(*hessian));
}

/// A new metric forgets what the steps have learnt of the part that a rough Hessian lacks. So it is renewed only after
/// a move of more than a standard error. A few parameters are mostly variances, whose curvature it misses most, and
/// BFGS soon learns them by itself.
void Descent::renew_rough_metric() {
  constexpr double least_decrease = 1;
  constexpr int least_evaluations_between = 3;
  constexpr Eigen::Index fewest_parameters = 10;
  const Eigen::Index n = best().x.size();
  if (avoids_hessians_ || options_.memory != 0 || n < fewest_parameters || n > most_for_hessians) return;
  const bool has_moved = best().f < value_at_rough_hessian_ - least_decrease &&
                         now_.evaluations >= now_.evaluations_at_hessian + least_evaluations_between;
  if (value_at_rough_hessian_ < HUGE_VAL && !has_moved) return;
  std::optional<Matrix> rough = objective_.computed()->rough_hessian(best().x);
  if (!rough) return;
  value_at_rough_hessian_ = best().f;
  now_.evaluations_at_hessian = now_.evaluations;
  now_.method.use_hessian(std::move(*rough));
}

std::optional<CheckedHessian> Descent::hessian_at_best(double time_allowed) {
  const Vector& x = best().x;
  if (x.size() > most_for_hessians || hessian_time_ > time_allowed) return std::nullopt;
  if (has_exact_hessian_) {
    const bool is_on_tape =
        evaluated_at_.size() > 0 && evaluated_at_ == x && !recording_is_lost_ && replay_.last_program() == nullptr;
    const Tape* fused = replay_.fused_tape_at(best());
    if (fused == nullptr && !is_on_tape) std::ignore = objective_.evaluate(x);
    std::optional<Matrix> exact = exact_hessian(fused != nullptr ? *fused : tape);
    evaluated_at_.resize(0);
    if (exact && exact->allFinite()) return CheckedHessian{std::move(*exact), true};
  }
  const double time = 2 * static_cast<double>(x.size()) * objective_.recording_time();
  if (time > time_allowed) return std::nullopt;
  time_spent_ += time;
  evaluated_at_.resize(0);
  Matrix differenced = hessian_from_differences(objective_, x);
  if (!differenced.allFinite()) return std::nullopt;
  curvatures_ = differenced.diagonal();
  return CheckedHessian{std::move(differenced), false};
}

}  // namespace admb
