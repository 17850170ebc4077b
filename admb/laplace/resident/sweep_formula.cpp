#include "admb/laplace/resident/sweep_formula.hpp"

#include <optional>

#include "admb/graph/row_formula.hpp"
#include "admb/tape/jet_batch.hpp"

namespace admb {
namespace {

/// Calls use(position, i, j) for each partial of a jet, in operands i and j. A first partial has no j.
template <class Use>
void for_each_partial(const ElementWork& work, const Use& use) {
  if (!work.is_jet) return;
  const int first = first_variable_of(*work.kernel, !work.varies[0]);
  const JetLayout layout{2, work.kernel->arity - first};
  for (int i = first; i < work.kernel->arity; ++i) {
    if (!work.varies.at(i)) continue;
    use(JetLayout::first(i - first), i, std::optional<int>());
    for (int j = first; j <= i; ++j) {
      if (work.varies.at(j)) use(layout.second(j - first, i - first), i, std::optional(j));
    }
  }
}

}  // namespace

std::vector<int> ElementWork::result_positions() const {
  std::vector<int> positions{0};
  for_each_partial(*this, [&](int position, int /*i*/, std::optional<int> /*j*/) { positions.push_back(position); });
  return positions;
}

SweepProgram::Formula ElementWork::formula() const {
  using Output = RowProgram::Output;
  const auto arity = static_cast<std::uint32_t>(kernel != nullptr ? kernel->arity : arity_of(op));
  RowFormula symbols;
  std::vector<Symbol> operands(arity);
  for (std::uint32_t k = 0; k < arity; ++k) operands[k] = symbols.variable(k);
  std::vector<Symbol> results{kernel != nullptr ? symbols.call(*kernel, operands)
                                                : apply(op, operands.front(), operands.back())};
  for_each_partial(*this, [&](int /*position*/, int i, std::optional<int> j) {
    const Symbol slope = symbols.gradient(results[0], arity)[i];
    results.push_back(j ? symbols.gradient(slope, arity)[*j] : slope);
  });

  std::vector<Output> values;
  Symbol weighted_sum;
  for (std::uint32_t m = 0; m < results.size(); ++m) {
    values.push_back({Output::Kind::by_row, symbols.step_of(results[m])});
    weighted_sum = apply(Op::add, weighted_sum, apply(Op::multiply, symbols.variable(arity + m), results[m]));
  }
  const std::vector<Symbol> adjoints = symbols.gradient(weighted_sum, arity + results.size());
  std::vector<Output> slopes;
  for (std::uint32_t k = 0; k < arity; ++k) {
    // A detached value is its operand, but has no derivative.
    const Symbol adjoint = op == Op::detach ? Symbol(0) : adjoints[k];
    if (varies.at(k)) slopes.push_back({Output::Kind::by_row, symbols.step_of(adjoint), k});
  }
  return {arity, symbols.program(std::move(values)), symbols.program(std::move(slopes))};
}

}  // namespace admb
