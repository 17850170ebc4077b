#pragma once

#include "admb/laplace/laplace.hpp"
#include "admb/model/function_minimizer.hpp"

namespace admb {

/// The random effects whose phase has come, in the order declared.
[[nodiscard]] std::vector<initial_params*> integrated_effects();

/// A model's objective with those effects integrated out, for one phase.
class Integration final : public Laplace {
 public:
  Integration(function_minimizer& model, Eigen::Index parameters);

  /// Leaves the result in the model's objective_function_value, as reports and .par give it.
  double value(const Vector& x) override;
};

}  // namespace admb
