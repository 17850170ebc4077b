#pragma once

#include <span>
#include <vector>

#include "admb/laplace/algebra.hpp"

namespace admb {

/// The part of a graph that depends on the random effects, as steps on an array of values. The rest of the graph is
/// *fixed* while a mode is found, and comes in through slots of its own.
///
/// A product with a fixed factor takes no step: it joins the coefficient of the sum that it goes into. So the numbers
/// at age, spread over lengths and selected, become one sum for each length.
struct EffectSteps {
  static constexpr Index slot_of_one = 0, first_effect = 1;

  struct Step {
    enum class Kind : std::uint8_t { sum, elementary, kernel };

    Kind kind;
    Op op{};
    std::uint8_t live = 0;  ///< Unless it is a sum, a bit for each operand that is not a constant.
    std::uint16_t kernel = 0;
    Index result, first_link, end_link;
    Index first_second = 0;  ///< Where its second partials start, among those of all steps.

    [[nodiscard]] int arity() const { return static_cast<int>(end_link - first_link); }
    [[nodiscard]] bool is_live(int operand) const { return (live >> operand & 1) != 0; }
    [[nodiscard]] bool is_product() const { return kind == Kind::elementary && op == Op::multiply; }
    /// Unless it is a sum, calls function.operator()<arity>(), whose loops the compiler can then unroll.
    template <class Function>
    [[gnu::always_inline]] void with_arity(const Function& function) const {
      if (arity() == 2) return function.template operator()<2>();
      if (arity() == 1) return function.template operator()<1>();
      function.template operator()<most_kernel_arguments>();
    }
  };

  /// Keeps what the objective and the guards depend on. It adds fixed nodes to the graph, whose root must list them
  /// all.
  EffectSteps(Algebra& algebra, Ref objective, std::span<const Ref> guards);

  Index effects;
  std::vector<Step> steps;
  /// By link, which is an operand of a step. A sum's term is its source times a fixed factor times a number.
  std::vector<Index> sources, factors;
  std::vector<double> numbers;
  Index second_count = 0;

  std::vector<double> values;  ///< By slot. Only the constants are filled in.
  std::vector<Scaled> fixed;
  std::vector<Index> fixed_slots;
  std::vector<const Kernel*> kernels;
  Index objective_slot = 0;
  std::vector<Index> guard_slots;
};

}  // namespace admb
