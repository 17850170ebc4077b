#include "admb/objective/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "admb/base/side_effect_watch.hpp"
#include "admb/device/dispatch.hpp"
#include "admb/device/profile.hpp"
#include "admb/graph/loops/loops.hpp"
#include "admb/graph/read_values.hpp"
#include "admb/objective/costs.hpp"
#include "admb/objective/vector_recording.hpp"

namespace admb {
namespace {

constexpr int recordings_compared = 2;  // So many must agree before one is compiled.
constexpr int longest_pause = 64;       // In recordings.
constexpr int highest_backoff = 1 << 20;
constexpr int most_between_confirmations = 1024;
// A good replay takes 1 off the score, so a program is dropped if more than one replay in five fails.
constexpr int score_of_failure = 4, highest_failure_score = 10;
constexpr int most_trials = 4;                        // Of a candidate whose guards fail.
constexpr std::size_t least_rows_to_fuse_always = 8;  // With -replay always, so that small models test fusion.

constexpr const char* writing = "prints or writes to a file";

bool differ(const Vector& a, const Vector& b) { return a.size() != b.size() || a != b; }

/// Allows for sums in another order, and for the precision in use.
bool agree(const Point& replayed, const Point& recorded) {
  const bool is_single = dispatch::backend().precision() == Precision::single;
  const double size = 1 + std::fabs(recorded.f);
  return replayed.is_finite() && recorded.is_finite() &&
         std::fabs(replayed.f - recorded.f) <= (is_single ? 1e-4 : 1e-9) * size &&
         (replayed.gradient.size() == 0 || recorded.gradient.size() == 0 ||
          (replayed.gradient - recorded.gradient).lpNorm<Eigen::Infinity>() <=
              (is_single ? 1e-2 : 1e-8) * (size + recorded.steepest()));
}

}  // namespace

void Replay::drop_program() {
  if ((program_ || candidate_) && phase_.program_gain < 0) backoff_ = std::min(2 * backoff_, highest_backoff);
  program_.reset();
  phase_.is_of_vectors = false;
  candidate_.reset();
  was_replayed_ = false;
}

void Replay::start_phase() {
  drop_program();
  if (phase_.evaluations > 0) evaluations_of_last_phase_ = phase_.evaluations;
  phase_ = {};
}

Point Replay::replayed(const Vector& x, Wanted wanted) {
  Point point{x, NAN, Vector(wanted == Wanted::gradient ? x.size() : 0), true};
  const auto size = static_cast<std::size_t>(x.size());
  point.f = wanted == Wanted::gradient ? program_->run({x.data(), size}, {point.gradient.data(), size})
                                       : program_->value({x.data(), size});
  was_replayed_ = true;
  return point;
}

Point Replay::evaluate(const Vector& x) { return program_ ? predict(x, Wanted::gradient) : record(x); }

Point Replay::value(const Vector& x) {
  if (program_ || is_worth_studying()) {
    Point point = program_ ? predict(x, Wanted::value) : record(x);
    point.gradient.resize(0);
    return point;
  }
  phase_.recording_cost += objective_.recording_time() / 2;  // A run that records nothing takes about half as long.
  was_replayed_ = false;
  ++recordings_;
  phase_.last_x = x;
  return {x, objective_.value(x)};
}

Point Replay::predict(const Vector& x, Wanted wanted) {
  const Traffic before = profile::traffic();
  if (Point point = replayed(x, wanted); point.is_finite()) {
    const Traffic after = profile::traffic();
    traffic_ += {after.bytes - before.bytes, after.launches - before.launches};
    profiled_replays_ += after.launches > before.launches ? 1 : 0;
    ++replays_;
    ++phase_.evaluations;
    ++phase_.unconfirmed_replays;
    phase_.failure_score = std::max(phase_.failure_score - 1, 0);
    phase_.program_gain += objective_.recording_time() - replay_time(*program_);
    return point;
  }
  // A guard failed, or else the objective is not finite here and only its own code can say why.
  Point point = record(x);
  if (!point.is_finite()) return point;
  ++failed_guards_;
  if (!program_) return point;
  phase_.failure_score += score_of_failure;
  if (phase_.failure_score > highest_failure_score) suspend("comparisons of variables kept changing their outcome");
  return point;
}

bool Replay::is_worth_studying() {
  if (mode_ == ReplayMode::never || phase_.has_stopped || !objective_.is_recorded()) return false;
  if (program_ || candidate_ || mode_ == ReplayMode::always) return true;
  if (phase_.recordings_to_skip > 0) {
    --phase_.recordings_to_skip;
    return false;
  }
  return would_pay_after(recordings_compared);
}

bool Replay::would_pay_after(int more_recordings) const {
  // A phase is expected to go on for as long again as it has, or else until it is as long as the last one was.
  const double each = objective_.recording_time();
  const double expected = std::max(phase_.recording_cost + more_recordings * each,
                                   (evaluations_of_last_phase_ - phase_.evaluations) * each);
  return mode_ == ReplayMode::always || share_saved_by_replay * expected >= backoff_ * phase_.compile_cost;
}

Point Replay::record(const Vector& x) {
  // A phase starts where the one before it ended, so its first recording follows a run at the same point.
  const Vector before = phase_.last_x.size() == 0 && objective_.has_run() ? x : phase_.last_x;
  const bool is_first = std::exchange(phase_.last_x, x).size() == 0;
  std::optional<SideEffects> effects;
  if (is_worth_studying()) effects.emplace();
  has_read_value = false;
  Point point = objective_.evaluate(x);
  was_replayed_ = false;
  ++recordings_;
  ++phase_.evaluations;
  if (effects) phase_.compile_cost = compilation_time(tape);
  phase_.recording_cost += objective_.recording_time();
  if (effects && point.is_finite() && is_first && may_compile_at_once()) {
    compile_at_once(point, *effects);
  } else if (effects && point.is_finite() && (program_ || candidate_ || would_pay_after(recordings_compared - 1))) {
    study(point, before, *effects);
  }
  return point;
}

bool Replay::suspend_if_unreplayable(bool has_adjoint_code, const SideEffects& effects) {
  const char* deed = has_adjoint_code ? "runs adjoint code" : SideEffects::unrepeatable();
  const std::optional<std::uint64_t> output = mode_ == ReplayMode::always ? 0 : effects.output();
  if (deed == nullptr && (!output || ((program_ || candidate_) && *output != phase_.compiled_output))) deed = writing;
  if (deed == nullptr && cover_ == Cover::guarded && has_read_value)
    deed = "reads a value(), which could hide a branch from a chain";
  if (deed == nullptr) return false;
  phase_.last_studied.reset();
  suspend(fmt::format("the model {}", deed));
  return true;
}

/// A guard is harmless if its other outcome changed nothing else, not even which other comparisons were made.
bool Replay::reconcile_guards(const Fingerprint& a, const Fingerprint& b) {
  if (cover_ == Cover::guarded) return a.guards == b.guards;
  if (!std::ranges::equal(a.guards, b.guards, {}, &Fingerprint::Guard::comparison, &Fingerprint::Guard::comparison))
    return false;
  for (std::size_t i = 0; i < a.guards.size(); ++i) {
    if (a.guards[i] != b.guards[i]) phase_.harmless_guards.insert(a.guards[i].comparison);
  }
  return true;
}

Fingerprint Replay::fingerprint(const Point& point) const {
  const auto inputs = static_cast<std::size_t>(point.x.size());
  if (!phase_.follows_reads) return {tape, inputs, objective_.output()};
  const ReadValues read_values(tape);
  return {tape, inputs, objective_.output(), &read_values};
}

void Replay::study(const Point& point, const Vector& before, const SideEffects& effects) {
  if (candidate_) {
    const StudiedRecording& compiled = *phase_.last_studied;
    const bool is_elsewhere = differ(compiled.point.x, point.x) && differ(compiled.x_before, before);
    if (!suspend_if_unreplayable(false, effects) && is_elsewhere) try_candidate(point);
    return;
  }
  StudiedRecording now{fingerprint(point), point, before,
                       mode_ == ReplayMode::always ? 0 : effects.output().value_or(0)};
  if (suspend_if_unreplayable(now.fingerprint.has_adjoint_code, effects)) return;
  const bool have_branches_changed = cover_ == Cover::confirmed && phase_.branches.add(tape);
  if (program_ && phase_.compiled->hash == now.fingerprint.hash) {
    const std::size_t harmless = phase_.harmless_guards.size();
    reconcile_guards(*phase_.compiled, now.fingerprint);
    if (phase_.harmless_guards.size() > harmless) suspend("");  // The next program goes without them.
  }

  const std::optional<StudiedRecording> last = std::exchange(phase_.last_studied, std::move(now));
  const StudiedRecording& latest = *phase_.last_studied;
  if (!last) return;
  if (last->output != latest.output) return suspend(fmt::format("the model {}", writing));
  const bool is_same = last->fingerprint.hash == latest.fingerprint.hash;
  if (!is_same || !reconcile_guards(last->fingerprint, latest.fingerprint))
    return study_difference(*last, have_branches_changed);
  // What is left over from the evaluation before is a constant, so those two points must differ as well.
  if (differ(last->point.x, point.x) && differ(last->x_before, before)) phase_.have_agreed = true;
  if (!program_ && phase_.unconfirmed_replays == 0 && phase_.have_agreed && would_pay_after(0)) compile(point);
}

void Replay::study_difference(const StudiedRecording& last, bool have_branches_changed) {
  StudiedRecording& latest = *phase_.last_studied;
  const Point point = latest.point;
  phase_.have_agreed = false;
  const bool is_elsewhere = differ(last.point.x, point.x) && differ(last.x_before, latest.x_before);
  if (have_branches_changed && is_elsewhere) phase_.before_branches_changed = last.point;
  if (program_) return;
  if (have_branches_changed) {
    const bool may_compile = is_elsewhere && phase_.unconfirmed_replays == 0 && would_pay_after(0);
    if (may_compile && compile(point, true)) return;
  } else if (cover_ == Cover::confirmed && !phase_.follows_reads && !tape.reads().empty()) {
    phase_.follows_reads = true;
    latest.fingerprint = fingerprint(point);
    if (latest.fingerprint.has_read_values) return;  // The next recording may agree with this one.
  }
  back_off("the operations or constants changed from one recording to the next");
}

bool Replay::compile(const Point& point, bool must_merge) {
  const Fingerprint& fingerprint = phase_.last_studied->fingerprint;
  std::vector<bool> keeps_guard;
  keeps_guard.reserve(fingerprint.guards.size());
  for (const Fingerprint::Guard guard : fingerprint.guards)
    keeps_guard.push_back(!phase_.harmless_guards.contains(guard.comparison));
  const std::size_t least_rows = mode_ == ReplayMode::always ? least_rows_to_fuse_always : least_rows_to_fuse;
  const bool may_merge = may_merge_ && !phase_.has_merging_failed && !fingerprint.has_read_values;
  if (must_merge && !may_merge) return false;
  const auto inputs = static_cast<std::size_t>(point.x.size());
  const std::set<std::uint32_t> lines = may_merge ? phase_.branches.changing_lines() : std::set<std::uint32_t>();
  try {
    std::optional<Loops> loops;
    std::optional<ReadValues> read_values;
    if (fingerprint.has_read_values) {
      read_values.emplace(tape);
    } else {
      loops.emplace(tape, inputs, objective_.output(), least_rows, lines);
    }
    merged_guards_of_candidate_ = loops ? loops->merged_guards : 0;
    const auto changes = [&](GuardPlace guard) { return lines.contains(guard.line); };
    if (must_merge &&
        std::cmp_less_equal(2 * merged_guards_of_candidate_, std::ranges::count_if(tape.guards(), changes)))
      return false;
    program_ = std::make_unique<Program>(tape, inputs, objective_.output(), keeps_guard, least_rows,
                                         loops ? &*loops : nullptr, read_values ? &*read_values : nullptr);
  } catch (const std::length_error&) {
    stop("a recording had more than 2,000,000,000 values");
  } catch (const std::bad_alloc&) {
    stop("there was not enough memory to optimise a recording");
  }
  if (!program_) return true;
  ++programs_;
  phase_.compiled = fingerprint;
  phase_.compiled_output = phase_.last_studied->output;
  phase_.is_predicted = merged_guards_of_candidate_ > 0 || fingerprint.has_read_values;
  phase_.recording_cost = 0;
  phase_.program_gain = -phase_.compile_cost;
  phase_.failure_score = 0;

  if (merged_guards_of_candidate_ > 0) {
    candidate_ = std::move(program_);
    phase_.trials_left = most_trials;
    const std::optional<Point>& earlier = phase_.before_branches_changed;
    if (earlier && differ(earlier->x, point.x)) try_candidate(*earlier);
    if (!program_) return true;
  }
  if (!agree(replayed(point.x), point) && !blames_device(point))
    stop("a replay did not reproduce its recording, as when a model assigns to a value()");
  return true;
}

void Replay::try_candidate(const Point& recorded) {
  program_ = std::move(candidate_);
  const Point predicted = replayed(recorded.x);
  if (agree(predicted, recorded)) {
    most_merged_guards_ = std::max(most_merged_guards_, merged_guards_of_candidate_);
    return;
  }
  candidate_ = std::move(program_);
  was_replayed_ = false;
  if (predicted.is_finite()) {
    phase_.has_merging_failed = true;
    suspend("the operations or constants changed from one recording to the next");
  } else if (--phase_.trials_left == 0) {
    suspend("comparisons of variables kept changing their outcome");
  }
}

bool Replay::may_compile_at_once() const {
  return mode_ != ReplayMode::always && cover_ == Cover::confirmed && trusts_first_recordings_ && !has_read_value &&
         is_vector_recording(tape);
}

void Replay::compile_at_once(const Point& point, const SideEffects& effects) {
  study(point, {}, effects);
  if (!phase_.last_studied || phase_.last_studied->output != 0) return;  // One run cannot show that output repeats.
  compile(point);
  phase_.is_of_vectors = is_ready();
  if (is_ready()) phase_.replays_between_confirmations = most_between_confirmations;
}

bool Replay::blames_device(const Point& recorded) {
  if (!program_ || !program_->has_resident_work() || !dispatch::uses_device()) return false;
  if (const dispatch::OnCpu on_cpu; !agree(replayed(recorded.x), recorded)) return false;
  dispatch::distrust_device("a replay on the device disagrees with the model's own code, and one on the CPU does not");
  return true;
}

void Replay::back_off(const std::string& reason) {
  if (!reason.empty() && std::ranges::find(reasons_, reason) == reasons_.end()) reasons_.push_back(reason);
  phase_.recordings_to_skip = std::exchange(phase_.next_pause, std::min(2 * phase_.next_pause + 1, longest_pause));
  if (phase_.recordings_to_skip > 0 && mode_ != ReplayMode::always) phase_.last_studied.reset();
}

void Replay::suspend(const std::string& reason) {
  drop_program();
  phase_.have_agreed = false;
  back_off(reason);
}

void Replay::stop(const std::string& reason) {
  suspend(reason);
  phase_.has_stopped = true;
}

bool Replay::is_confirmation_due() const {
  return phase_.unconfirmed_replays >= (program_ ? phase_.replays_between_confirmations : 1);
}

std::optional<Point> Replay::confirm(const Point& point) {
  if (std::exchange(phase_.unconfirmed_replays, 0) >= phase_.replays_between_confirmations)
    phase_.replays_between_confirmations =
        std::min(2 * phase_.replays_between_confirmations, most_between_confirmations);
  if (!point.is_replayed) return point;
  const SideEffects effects;
  has_read_value = false;
  phase_.last_x = point.x;
  Point own = objective_.evaluate(point.x);
  was_replayed_ = false;
  ++recordings_;
  const auto has_same_fingerprint = [&] {
    const Fingerprint found(tape, point.x.size(), objective_.output());
    return found.hash == phase_.compiled->hash && !found.has_adjoint_code;
  };
  const bool is_same = !phase_.is_predicted && has_same_fingerprint();
  if ((is_same || phase_.is_predicted) && agree(point, own)) {
    suspend_if_unreplayable(false, effects);
    return own;
  }
  const bool is_device_wrong = (is_same || phase_.is_predicted) && blames_device(own);
  if (phase_.is_predicted && !is_device_wrong) may_merge_ = false;
  if (!is_same || is_device_wrong) ++wrong_predictions_;
  if (!is_same && phase_.is_of_vectors) {
    // The first run may have been the odd one, as when it takes a variable that only later runs have set.
    trusts_first_recordings_ = false;
    start_phase();
  } else if (!is_device_wrong) {
    stop("the model's own code disagreed with a replay, as when it branches on a value() or a counter");
  }
  return std::nullopt;
}

bool Replay::confirm_value(const Point& point) {
  phase_.last_x = point.x;
  const Point own{point.x, objective_.value(point.x)};
  return !point.is_replayed || agree(point, own) || confirm(point);
}

const Tape& Replay::last_tape() const { return was_replayed_ ? program_->tape() : tape; }

const Tape* Replay::fused_tape_at(const Point& confirmed) {
  return program_ && program_->has_resident_work() && agree(replayed(confirmed.x), confirmed) ? &program_->tape()
                                                                                              : nullptr;
}

std::string Replay::summary() const {
  if (!objective_.is_recorded()) return "";
  if (mode_ == ReplayMode::never) return "Replay: not used, because of -replay never.\n";
  std::string text =
      replays_ == 0
          ? "Replay: not used.\n"
          : fmt::format("Replay: {} of {} gradients, from {} optimised recording{}; {} gave way to a failed guard.\n",
                        replays_, replays_ + recordings_, programs_, programs_ == 1 ? "" : "s", failed_guards_);
  if (profiled_replays_ > 0) {
    const auto each = [&](std::size_t total) {
      return static_cast<double>(total) / static_cast<double>(profiled_replays_);
    };
    text += fmt::format("  A replayed gradient on a device took {:.1f} launches and moved {:.0f} bytes.\n",
                        each(traffic_.launches), each(traffic_.bytes));
  }
  if (most_merged_guards_ > 0) text += fmt::format("  It held both outcomes of {} comparisons.\n", most_merged_guards_);
  for (const std::string& reason : reasons_) text += fmt::format("  It was not used while {}.\n", reason);
  if (replays_ == 0 && reasons_.empty()) text += "  The fit was over before optimising a recording would have paid.\n";
  return text;
}

}  // namespace admb
