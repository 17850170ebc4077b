#pragma once

#include "admb/laplace/laplace.hpp"
#include "admb/model/function_minimizer.hpp"
#include "admb/objective/replay_mode.hpp"

namespace admb {

/// Closer approximations than Laplace's. With neither points nor samples, that one stands.
struct QuadratureOptions {
  static constexpr int most_hermite_points = 200;

  int hermite_points = 0;
  int importance_samples = 0, importance_seed = 3456;
  bool balances_samples = false;
};

/// A model as a function of so many estimated elements, and of those that the current phase integrates out.
[[nodiscard]] JointModel joint_model(function_minimizer& model, Eigen::Index parameters);

/// A model's objective with those effects integrated out, for one phase.
class Integration final : public Laplace {
 public:
  /// `term`, if there is one, is computed at the mode and added. It has no part in finding the mode.
  Integration(function_minimizer& model, const QuadratureOptions& quadrature, ReplayMode replay,
              std::function<dvariable()> term = {});
  /// Null if the phase has no such effects.
  [[nodiscard]] static std::unique_ptr<Integration> of(function_minimizer& model, const QuadratureOptions& quadrature,
                                                       ReplayMode replay, std::function<dvariable()> term = {});

  /// Leaves the result in the model's objective_function_value, as reports and .par give it: without the penalties of
  /// the bounds.
  double value(const Vector& x) override;
  [[nodiscard]] Point evaluate(const Vector& x) override;
  [[nodiscard]] std::optional<Matrix> hessian(const Vector& x) override {
    return term_ ? std::nullopt : Laplace::hessian(x);
  }

 private:
  std::function<dvariable()> term_;
};

/// While one exists, random effects count as parameters, or do not.
class EffectsAsParameters {
 public:
  explicit EffectsAsParameters(bool are_parameters) : were_parameters_(initial_params::effects_are_parameters()) {
    set(are_parameters);
  }
  EffectsAsParameters(const EffectsAsParameters&) = delete;
  EffectsAsParameters& operator=(const EffectsAsParameters&) = delete;
  ~EffectsAsParameters() { set(were_parameters_); }

 private:
  static void set(bool are_parameters) {
    if (are_parameters) {
      initial_params::set_active_random_effects();
    } else {
      initial_params::set_inactive_random_effects();
    }
  }

  bool were_parameters_;
};

}  // namespace admb
