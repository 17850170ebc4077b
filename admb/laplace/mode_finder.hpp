#pragma once

#include <memory>

#include "admb/laplace/joint_model.hpp"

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
  [[nodiscard]] const Vector& mode() const { return last_.u; }

  /// These run the model's own code.
  double value(const Vector& x, const Vector& u);
  Cell record(const Vector& x, const Vector& u);
  [[nodiscard]] const Objective& joint() const { return joint_; }
  [[nodiscard]] std::span<const Cell> call_ends() const { return call_ends_; }
  /// Whether problem() is what the model computes at this point. It leaves the recording on the tape.
  [[nodiscard]] bool is_current(const Vector& x, const Vector& u);

  /// Whether each mode is checked by the model's own code.
  [[nodiscard]] bool always_checks() const { return always_checks_; }
  void check_always() { always_checks_ = true; }

  struct Counts {
    std::size_t modes = 0, steps = 0, recordings = 0, compilations = 0;
  };
  [[nodiscard]] const Counts& counts() const { return counts_; }

 private:
  struct Mode {
    Vector x, u;
  };

  [[nodiscard]] bool search(const Vector& x, Vector u);
  [[nodiscard]] bool compile();
  [[nodiscard]] bool compile_at(const Vector& x, const Vector& u);
  [[nodiscard]] Vector lower_between(const Vector& x, const Vector& from, double value_there, const Vector& to);

  JointModel model_;
  Objective joint_;
  std::vector<Cell> call_ends_;
  bool always_checks_;
  bool takes_shortcuts_ = true;
  std::unique_ptr<InnerProblem> problem_;
  std::uint64_t compiled_ = 0, recorded_ = 0;  ///< Fingerprints.
  Mode last_, kept_;
  InnerFit failure_{};
  Vector failed_at_;
  Counts counts_;
};

}  // namespace admb
