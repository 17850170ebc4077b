#pragma once

#include <memory>

#include "admb/laplace/corner_search.hpp"
#include "admb/laplace/joint_model.hpp"
#include "admb/laplace/loose_constants.hpp"

namespace admb {

/// Finds the mode of the random effects on a compiled recording, and sees to it that the recording is the model's own
/// there. The model runs again at each mode if it reads the value of a variable, if a comparison has changed its
/// outcome, or if it has ever differed from its recording; otherwise at ever longer intervals.
class ModeFinder {
 public:
  ModeFinder(JointModel model, bool marks_calls, bool always_checks);
  ModeFinder(const ModeFinder&) = delete;
  ModeFinder& operator=(const ModeFinder&) = delete;
  ~ModeFinder() = default;

  /// After success, problem() is computed at x and mode(), in all its stages and its factor.
  [[nodiscard]] bool find(const Vector& x);
  /// Says that the last mode is the one to come back to after a long step.
  void keep() { kept_ = last_; }
  /// Why the last search failed.
  [[nodiscard]] Error explain(const Vector& x);

  [[nodiscard]] const JointModel& model() const { return model_; }
  [[nodiscard]] InnerProblem& problem() const { return *problem_; }
  [[nodiscard]] bool is_swept() const { return problem_ && problem_->route == Route::sweeps; }
  [[nodiscard]] const Vector& mode() const { return last_.u; }
  [[nodiscard]] bool is_mode_at(const Vector& x) const { return last_.x.size() > 0 && last_.x == x; }
  /// Those of the objective that the mode lies on.
  [[nodiscard]] const Corners& corners() const { return last_.corners; }

  /// These run the model's own code.
  double value(const Vector& x, const Vector& u);
  Cell record(const Vector& x, const Vector& u);
  /// With the gradient in the parameters and then the effects.
  [[nodiscard]] Point evaluate(const Vector& x, const Vector& u);
  [[nodiscard]] const Objective& joint() const { return joint_; }
  [[nodiscard]] std::span<const Cell> call_ends() const { return call_ends_; }
  /// Whether problem() is what the model computes at this point. It leaves the recording on the tape.
  [[nodiscard]] bool is_current(const Vector& x, const Vector& u);

  /// Whether each mode is checked by the model's own code.
  [[nodiscard]] bool always_checks() const { return always_checks_; }
  void check_always() { always_checks_ = true; }

  struct Counts {
    std::size_t modes = 0, steps = 0, factorisations = 0, recordings = 0, compilations = 0;
  };
  [[nodiscard]] const Counts& counts() const { return counts_; }

 private:
  /// Where a search stands between two runs of Newton's method.
  struct Progress {
    Vector u;
    bool is_recorded_here;  ///< The problem is known to be the model's at u, where the objective is `value`.
    double value;
    int step_limit;
  };

  [[nodiscard]] bool search(const Vector& x, const Vector& start);
  /// Whether the problem is the model's where a run of Newton's method has ended. If not, the tape holds the model's.
  [[nodiscard]] bool holds_at(const Vector& x, const Vector& end, const InnerFit& fit, bool is_known);
  /// Goes on with a new problem from that end, or from short of it. Returns false if the objective is not finite there.
  [[nodiscard]] bool recompile(const Vector& x, Vector end, const InnerFit& fit, Progress& progress);
  [[nodiscard]] Vector lower_between(const Vector& x, const Vector& from, double value_there, const Vector& to);
  [[nodiscard]] bool search_on_corners(const Vector& x, InnerMode start);
  /// Returns false, and notes why, if the objective is not finite there.
  [[nodiscard]] bool record_and_compile(const Vector& x, Progress& progress);
  /// Makes the problem that of the last recording, which may take only its loose constants. Returns false if its
  /// objective is not finite.
  [[nodiscard]] bool compile();
  [[nodiscard]] RouteRequest route_request() const;
  /// Of the last recording, but for its loose constants. Throws if it holds adjoint code.
  [[nodiscard]] std::uint64_t fingerprint() const;
  /// Whether a rare case that the problem leaves out has come true. If so the problem is dropped, and later ones allow
  /// for those cases.
  [[nodiscard]] bool gives_up_shortcuts();
  [[nodiscard]] InnerProblem* problem_at(const Vector& x, const Vector& u);
  void note_failure(const InnerFit& fit, const Vector& u);

  JointModel model_;
  Objective joint_;
  std::vector<Cell> call_ends_;
  bool always_checks_;
  bool sets_sums_apart_;
  bool takes_shortcuts_ = true;
  LooseConstants loose_;
  std::unique_ptr<InnerProblem> problem_;
  std::uint64_t compiled_ = 0, recorded_ = 0;  ///< Fingerprints.
  InnerMode last_, kept_;
  InnerFit failure_{};
  Vector failed_at_;
  Counts counts_;
};

}  // namespace admb
