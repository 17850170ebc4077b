#pragma once

#include <list>
#include <memory>
#include <optional>

#include "admb/analysis/integration.hpp"
#include "admb/analysis/observer.hpp"
#include "admb/base/warnings.hpp"
#include "admb/model/roles/reported_selection.hpp"
#include "admb/objective/replay.hpp"

namespace admb {

/// What decides the objective, and how it is evaluated, in every analysis.
struct ProblemOptions {
  std::optional<int> last_phase;  ///< In place of the highest that is declared.
  ReplayMode replay = ReplayMode::automatic;
  QuadratureOptions quadrature;
};

/// A model that can be asked many questions: by fit(), standard_errors(), profile_likelihood(), sample() and their kin.
/// It holds the starting values, the phase and the objective, and shows the model its place in a run through ADMB's
/// statics. Those are shared, so a process has one at a time.
class Problem {
 public:
  /// The model must have made its declarations. This runs its PRELIMINARY_CALCS_SECTION and RUNTIME_SECTION. From then
  /// on, this thread's warnings go to `observer`. Both must outlive the problem.
  Problem(function_minimizer& model, const ProblemOptions& options, Observer& observer);

  [[nodiscard]] function_minimizer& model() const { return model_; }
  [[nodiscard]] const ProblemOptions& options() const { return options_; }
  [[nodiscard]] Observer& observer() const { return observer_; }

  /// Changes the template's roles, once and before any analysis. Throws if a request cannot be met.
  void assign_roles(const std::vector<RoleRequest>& requests);

  /// Makes the values that the parameters hold now those from which fits start.
  void keep_as_start();
  /// Goes back to those values, before the first phase, and forgets what replay has learnt. The model's own counters
  /// and working variables stay as they are.
  void rewind();

  [[nodiscard]] static int last_phase() { return initial_params::max_number_phases; }
  /// Runs BETWEEN_PHASES_SECTION, and makes the phase's parameters active. Random effects keep their values.
  void start_phase(int phase);
  /// Ends a PenalisedStart within the current phase, whose active set is made anew.
  void stop_penalising();
  /// For a run with no fit: enters the last phase, and runs none of the model's sections.
  static void skip_phases();
  /// Has the objective integrate out the current phase's random effects, if it has any.
  void integrate_effects();

  /// These belong to the current phase.
  [[nodiscard]] const ActiveSet& active() const { return *active_; }
  [[nodiscard]] Namer namer() const;
  [[nodiscard]] Objective& objective() { return *objective_; }
  [[nodiscard]] Replay& replay() { return *replay_; }
  /// Null unless effects are being integrated out.
  [[nodiscard]] Integration* integration() const { return integration_.get(); }

  /// Runs REPORT_SECTION, with this gradient in the estimated elements.
  void write_report(const Vector& gradient);

  /// Leaves the model evaluated at an estimate, as its later sections expect. An empty one changes nothing.
  void return_to(const Estimate& estimate);

  /// A few lines on how the objective has been evaluated since rewind(): by replay, or by the Laplace approximation.
  [[nodiscard]] std::string evaluation_summary() const;

  /// While one exists, the model's hessian_phase() is true.
  class HessianPhase {
   public:
    HessianPhase() { function_minimizer::in_hessian_phase_ = true; }
    HessianPhase(const HessianPhase&) = delete;
    HessianPhase& operator=(const HessianPhase&) = delete;
    ~HessianPhase() { function_minimizer::in_hessian_phase_ = false; }
  };
  /// While one exists, its sd_phase() is.
  class SdPhase {
   public:
    SdPhase() : before_(std::exchange(initial_params::sd_phase, 1)) {}
    SdPhase(const SdPhase&) = delete;
    SdPhase& operator=(const SdPhase&) = delete;
    ~SdPhase() { initial_params::sd_phase = before_; }

   private:
    int before_;
  };
  /// Sets what the model's get_ln_det_value() returns.
  void show_log_determinant(double value) { model_.log_determinant_ = value; }

 private:
  struct Start {
    std::vector<double> values;  ///< Of every parameter, estimated or not.
    int most_evaluations = 0;
    double gradient_limit = 0;
  };

  function_minimizer& model_;
  ProblemOptions options_;
  Observer& observer_;
  WarningListener warnings_;
  std::list<ReportedSelection> reported_;
  Start start_;
  std::optional<Objective> objective_;
  std::optional<Replay> replay_;
  std::optional<ActiveSet> active_;
  std::unique_ptr<Integration> integration_;
};

}  // namespace admb
