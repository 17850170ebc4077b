#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_set>

#include "admb/device/backend.hpp"
#include "admb/graph/fingerprint.hpp"
#include "admb/graph/program.hpp"
#include "admb/objective/branch_history.hpp"
#include "admb/objective/objective.hpp"
#include "admb/objective/replay_mode.hpp"

namespace admb {

class SideEffects;

/// Evaluates an objective by replaying an optimised recording where that is safe and pays, and otherwise by its own
/// code. A replay is a prediction: its user must have confirm() pass on a point before building on it.
class Replay {
 public:
  /// Which recordings may be replayed.
  enum class Cover {
    /// Any that repeats, or would but for regular branches and numbers read with value(). This serves a search, which
    /// needs only its end to be right.
    confirmed,
    /// Only one whose every branch has a guard: it reads no value(), and no guard is dropped. A sampler needs this,
    /// since a wrong density at a point that it turns down changes its draws, and no confirmation goes there.
    guarded
  };

  Replay(Objective& objective, ReplayMode mode, Cover cover = Cover::confirmed)
      : objective_(objective), mode_(mode), cover_(cover) {}

  [[nodiscard]] Objective& objective() const { return objective_; }

  /// Forgets what was recorded, because the objective has become another function.
  void start_phase();

  /// Whether evaluate() will try a replay.
  [[nodiscard]] bool is_ready() const { return program_ != nullptr; }
  /// Whether it does not yet, but nothing has spoken against it.
  [[nodiscard]] bool may_become_ready() const {
    return mode_ != ReplayMode::never && objective_.is_recorded() && !program_ && phase_.next_pause == 0;
  }
  [[nodiscard]] Point evaluate(const Vector& x);
  /// With no gradient, but for the few recordings that replay needs.
  [[nodiscard]] Point value(const Vector& x);
  /// By the objective's own code.
  [[nodiscard]] Point record(const Vector& x);

  /// Whether the program comes from one recording of long vectors, which read no value(). It then stands in for the
  /// objective's own code in the derivative check too, so that a phase runs that code only at its start and its end.
  [[nodiscard]] bool is_of_vectors() const { return program_ && phase_.is_of_vectors && program_->has_resident_work(); }
  /// By the program, which must be ready. It is NaN if a guard fails, and counts as no evaluation.
  [[nodiscard]] double predicted_value(const Vector& x) { return replayed(x, Wanted::value).f; }

  [[nodiscard]] bool is_confirmation_due() const;
  /// The same point by the objective's own code, unless that disagrees. Replay then ends for this phase, and no point
  /// since the last confirmation is to be trusted.
  [[nodiscard]] std::optional<Point> confirm(const Point& point);
  /// The same for the value alone, which takes no recording. The objective's own code has then run at the point.
  [[nodiscard]] bool confirm_value(const Point& point);
  /// How many confirmations have shown that replays computed another function, rather than the same one with other
  /// rounding.
  [[nodiscard]] int wrong_predictions() const { return wrong_predictions_; }
  /// Ends replay for this phase. `reason` completes "replay was not used while".
  void stop(const std::string& reason);

  /// Counts work on the last evaluation, such as a Hessian, that a program would have made cheaper.
  void count_work(double time) { phase_.recording_cost += was_replayed_ ? 0 : time; }

  /// The tape that holds the last evaluation with its adjoints.
  [[nodiscard]] const Tape& last_tape() const;
  /// Null unless that evaluation was replayed.
  [[nodiscard]] const Program* last_program() const { return was_replayed_ ? program_.get() : nullptr; }
  /// The tape of a replay that reproduces this point and has fused sums, which make its Hessian cheap; or else null.
  [[nodiscard]] const Tape* fused_tape_at(const Point& confirmed);

  /// A few lines on how often replay was used, and why not more often.
  [[nodiscard]] std::string summary() const;

 private:
  struct StudiedRecording {
    Fingerprint fingerprint;
    Point point;
    Vector x_before;       ///< Of the evaluation before it.
    std::uint64_t output;  ///< See SideEffects.
  };

  enum class Wanted { value, gradient };

  [[nodiscard]] Point predict(const Vector& x, Wanted wanted);
  [[nodiscard]] Point replayed(const Vector& x, Wanted wanted = Wanted::gradient);
  /// Whether to fingerprint the next recording. Each call counts as one of those that are to be skipped.
  [[nodiscard]] bool is_worth_studying();
  /// Whether recordings will have cost enough to be worth compiling, after so many more.
  [[nodiscard]] bool would_pay_after(int more_recordings) const;
  /// Suspends replay, and returns true, if the recording just made did something that a replay would not do.
  bool suspend_if_unreplayable(bool has_adjoint_code, const SideEffects& effects);
  /// Of the recording just made.
  [[nodiscard]] Fingerprint fingerprint(const Point& point) const;
  /// Returns whether they have the same guards with the same outcomes, once harmless ones are dropped.
  bool reconcile_guards(const Fingerprint& a, const Fingerprint& b);
  void study(const Point& point, const Vector& before, const SideEffects& effects);
  /// Whether a phase's first recording, just made, need not wait for a second to agree with it.
  [[nodiscard]] bool may_compile_at_once() const;
  void compile_at_once(const Point& point, const SideEffects& effects);
  /// Deals with two recordings that differ; `last` is the earlier.
  void study_difference(const StudiedRecording& last, bool have_branches_changed);
  /// Makes a program of the recording just made, which has been studied. If `must_merge`, it makes none that would not
  /// merge most of the comparisons that have changed, and then returns false.
  bool compile(const Point& point, bool must_merge = false);
  /// Sets the candidate against the objective's own code at a point other than the one it was made at. It becomes the
  /// program if it agrees, and is dropped if it gives another result, or keeps giving none.
  void try_candidate(const Point& recorded);
  /// After a replay disagreed with this point: gives the device up if a replay on the CPU agrees.
  bool blames_device(const Point& recorded);
  /// Makes the next program wait longer if this one did not pay.
  void drop_program();
  void suspend(const std::string& reason);
  void back_off(const std::string& reason);

  Objective& objective_;
  ReplayMode mode_;
  Cover cover_;

  /// Costs are in the units of costs.hpp.
  struct Phase {
    bool has_stopped = false;
    double recording_cost = 0;  ///< Of the recordings since the last compilation.
    double compile_cost = 0;    ///< 0 until a recording has shown it.
    int evaluations = 0;
    double program_gain = 0;  ///< What the program has saved so far, less what it cost.

    Vector last_x;  ///< Of the last recording.
    std::optional<StudiedRecording> last_studied;
    bool have_agreed = false;    ///< The latest recordings, at different points.
    bool is_of_vectors = false;  ///< The program comes from the first recording alone.
    int recordings_to_skip = 0;  ///< Before the next is studied.
    int next_pause = 0;          ///< How many to skip after the next disappointment.

    bool follows_reads = false;  ///< Fingerprints and programs trace constants to the variables they were read from.
    BranchHistory branches;
    bool has_merging_failed = false;
    std::optional<Point> before_branches_changed;  ///< The last time that they did.
    int trials_left = 0;                           ///< For the candidate.

    std::optional<Fingerprint> compiled;
    std::uint64_t compiled_output = 0;
    /// The program stands for recordings with other fingerprints too, so only its results can confirm it.
    bool is_predicted = false;
    std::unordered_set<std::uint64_t> harmless_guards;
    int failure_score = 0;  ///< Rises with each failed guard, and falls with each good replay.
    int unconfirmed_replays = 0;
    int replays_between_confirmations = 32;
  } phase_;
  std::unique_ptr<Program> program_;
  std::unique_ptr<Program> candidate_;  ///< One with merged branches, until another recording has borne it out.
  bool was_replayed_ = false;
  /// Recordings must have cost this many compilations before one is made. It doubles with each program that does not
  /// pay, and lasts from phase to phase.
  int backoff_ = 1;
  int wrong_predictions_ = 0;
  bool trusts_first_recordings_ = true;
  int evaluations_of_last_phase_ = 0;
  bool may_merge_ = true;  ///< Until merged branches have misled a fit.

  std::size_t recordings_ = 0, replays_ = 0, programs_ = 0, failed_guards_ = 0;
  Traffic traffic_;
  std::size_t profiled_replays_ = 0;
  std::vector<std::string> reasons_;
  std::size_t most_merged_guards_ = 0, merged_guards_of_candidate_ = 0;
};

}  // namespace admb
