#pragma once

#include <variant>

#include "admb/device/row_operation.hpp"
#include "admb/device/row_program.hpp"

namespace admb {

/// Operations on whole arrays, which lie in one run of values or in one of constants. Unlike in a RowProgram, a step
/// may read any row of its operands, so each is finished before the next starts.
struct ArrayProgram {
  struct Operand {
    std::size_t first = 0;
    bool is_constant = true;
    bool is_shared = false;  ///< It is one number for every element.
  };

  /// A formula of the operands, element by element. Each program has them as its variables, and one output.
  struct Elements {
    std::size_t count;
    bool is_summed;
    RowProgram value;
    std::vector<RowProgram> slopes;  ///< By operand; empty for a constant.
  };
  struct Product {
    std::size_t rows, inner, columns;
  };

  struct Step {
    std::variant<Elements, Product, RowOperation> work;
    std::array<Operand, 3> operands;
    std::size_t result;
  };

  /// Of one operation on data, whose result is all the values.
  [[nodiscard]] static ArrayProgram of(const RowOperation& operation, const double* m, const double* w) {
    return {.constants = {{m, operation.m_size()}, {w, operation.w_size()}},
            .value_count = operation.result_size(),
            .steps = {{operation, {{{0}, {operation.m_size()}}}, 0}}};
  }

  [[nodiscard]] std::size_t constant_count() const {
    std::size_t count = 0;
    for (const std::span<const double> part : constants) count += part.size();
    return count;
  }

  std::vector<std::span<const double>> constants;  ///< One after another.
  std::size_t value_count = 0;
  std::size_t first_input = 0;
  std::span<const double> first_values;  ///< Those that no step computes: the inputs, and any that never change.
  std::vector<Step> steps;
};

}  // namespace admb
