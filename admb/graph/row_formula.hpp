#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "admb/device/row_program.hpp"
#include "admb/tape/cell.hpp"

namespace admb {

class RowFormula;

/// A number in a row: a constant, or a step of a formula. Arithmetic on it adds steps, so the tape's rules, run on
/// symbols, write themselves into the formula.
struct Symbol {
  Symbol(double constant = 0) : number(constant) {}
  Symbol(RowFormula* owner, std::uint32_t step) : formula(owner), step(step) {}

  [[nodiscard]] bool is(double constant) const { return formula == nullptr && number == constant; }

  RowFormula* formula = nullptr;
  std::uint32_t step = RowProgram::none;
  double number = 0;
};

[[nodiscard]] Symbol apply(Op op, const Symbol& a, const Symbol& b);

/// Expressions in a row's columns and variables, which can be differentiated any number of times. Like steps are one.
class RowFormula {
 public:
  RowFormula() = default;
  RowFormula(const RowFormula&) = delete;
  RowFormula& operator=(const RowFormula&) = delete;
  ~RowFormula() = default;

  [[nodiscard]] Symbol column(std::uint32_t number) {
    return add({.code = RowProgram::Code::column, .source = number});
  }
  [[nodiscard]] Symbol variable(std::uint32_t number) {
    return add({.code = RowProgram::Code::variable, .source = number});
  }
  [[nodiscard]] Symbol call(const Kernel& kernel, std::span<const Symbol> arguments);
  [[nodiscard]] Symbol compute(RowProgram::Code code, std::span<const Symbol> operands);

  /// The derivatives of f in variables 0 to count - 1.
  [[nodiscard]] std::vector<Symbol> gradient(const Symbol& f, std::size_t count);

  /// A symbol's step, which for a constant is made now.
  [[nodiscard]] std::uint32_t step_of(const Symbol& symbol);
  /// The steps that these outputs need, as a program.
  [[nodiscard]] RowProgram program(std::vector<RowProgram::Output> outputs) const;

 private:
  struct Step {
    RowProgram::Code code;
    std::array<std::uint32_t, 3> operands{RowProgram::none, RowProgram::none, RowProgram::none};
    std::uint32_t source = 0;
    std::uint64_t number = 0;  ///< Its bits.
    const Kernel* kernel = nullptr;
    std::array<int, most_kernel_arguments> orders{};  ///< Of a kernel's derivative, by argument.

    // NOLINTNEXTLINE(modernize-use-nullptr): Clang 14 takes the 0 that this compares with for a pointer.
    auto operator<=>(const Step&) const = default;
  };

  Symbol add(const Step& step);
  [[nodiscard]] Symbol symbol(std::uint32_t step);
  /// What `weight`, the adjoint of a step, passes to its operand number i.
  [[nodiscard]] Symbol adjoint_passed_on(std::uint32_t step, int i, const Symbol& weight);

  std::vector<Step> steps_;
  std::vector<bool> varies_;  ///< By step, whether it depends on a variable.
  std::map<Step, std::uint32_t> known_;
};

}  // namespace admb
