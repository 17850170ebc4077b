#pragma once

#include "admb/base/matrix.hpp"
#include "admb/laplace/sweeps/effect_steps.hpp"
#include "admb/laplace/sweeps/rule_partials.hpp"
#include "admb/tape/rules.hpp"

namespace admb {

/// Sweeps of single numbers over the steps: for the objective f, its gradient, and the derivatives of a function of
/// both. All arrays are by slot unless they say otherwise.
struct StepSweeps : EffectSteps {
  explicit StepSweeps(EffectSteps written);

  void set_fixed(const Vector& fixed_values);
  /// Computes the values and the first partials.
  void forward();
  /// Computes the adjoints.
  void backward();
  /// Computes the second partials, unless they are known.
  void need_seconds();
  void find_thirds(const Step& step, double* thirds) const;

  // A function of the values and the adjoints has its derivatives in `slopes` and `tangents`. The latter have that name
  // because the reverse of a reverse sweep runs forward, as tangents do.

  /// Takes the tangents back into the slopes, and those into the slopes of the effects and the fixed slots. It leaves 0
  /// in all others. Unless `factors_move`, the tangents of the fixed slots must be 0.
  void take_back(bool has_tangents, bool factors_move = false);
  /// Adds what slopes in a step's first partials imply for its operands.
  template <std::size_t arity>
  ADMB_INLINE void pass_through_partials(const Step& step, const std::array<double, arity>& in_partials) {
    const double* own = &seconds[step.first_second];
#pragma GCC unroll 3
    for (int j = 0; j < int{arity}; ++j) {
      double slope = 0;
#pragma GCC unroll 3
      for (int i = 0; i < int{arity}; ++i)
        slope += rules::times(in_partials[i], own[place_of_pair(std::min(i, j), std::max(i, j))]);
      slopes[sources[step.first_link + j]] += slope;
    }
  }

  /// Of a forward and a backward sweep, in the units of costs.hpp.
  double time = 0;
  std::vector<double> partials;  ///< By link.
  std::vector<double> seconds;
  std::vector<double> adjoints, slopes, tangents;

 private:
  [[nodiscard]] OperationAt operation_at(const Step& step) const;
  /// A kernel's partials of one order; returns its value.
  double find_kernel_partials(const Step& step, int order, double* found) const;
  void carry_tangents(bool factors_move);
  template <bool has_tangents, bool factors_move>
  void carry_slopes();

  bool has_seconds_ = false;
};

}  // namespace admb
