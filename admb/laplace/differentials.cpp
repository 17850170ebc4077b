#include "admb/laplace/differentials.hpp"

#include <algorithm>

#include "admb/graph/disjoint_sets.hpp"

namespace admb {

Differentials::Differentials(Algebra& algebra, std::span<const Ref> outputs, bool of_outputs)
    : algebra_(algebra), roles_(algebra.graph().nodes.size()), row_starts_{0} {
  const Graph& graph = algebra.graph();
  const auto inputs = static_cast<Ref>(graph.inputs);
  const auto need = [&](Ref ref, Role role) {
    if (algebra.varies(ref)) roles_[ref] = std::max(roles_[ref], role);
  };
  for (const Ref output : outputs) need(output, of_outputs ? Role::followed : Role::summed);
  for (Ref ref = node_count(); ref-- > inputs;) {
    if (roles_[ref] == Role::unused) continue;
    if (!algebra.is_linear(ref)) roles_[ref] = Role::curved;
    for (const Ref operand : graph.operands(ref)) need(operand, std::min(roles_[ref], Role::followed));
  }

  reserve(differentials_, node_count());
  reserve(slopes_, 2 * std::size_t{node_count()});
  differentials_.resize(node_count(), {0, {}});
  for (Index effect = 0; effect < algebra.effects(); ++effect) {
    roles_[algebra.parameters() + effect] = Role::followed;
    differentials_[algebra.parameters() + effect] = {effect, unit};
    rows_.emplace_back(effect, unit);
    row_starts_.push_back(effect + 1);
    blocks_.push_back(effect);
  }
  reserve(slope_starts_, node_count() + 1);
  slope_starts_.resize(inputs + 1);
  for (Ref ref = inputs; ref < node_count(); ++ref) {
    if (roles_[ref] != Role::unused) algebra.add_slopes(ref, slopes_);
    slope_starts_.push_back(checked(slopes_.size()));
    if (has_differential(ref)) follow(ref);
  }
  number_blocks();
}

void Differentials::follow(Ref ref) {
  const std::span<const Slope> operands = slopes(ref);
  const Index first_base = differentials_[operands[0].source].source;
  if (operands.size() == 1) {
    differentials_[ref] = {first_base, algebra_.times(operands[0].value(), differentials_[operands[0].source].value())};
    return;
  }
  for (const Slope& slope : operands) {
    const Slope& differential = differentials_[slope.source];
    totals_.add(differential.source, differential.value(), slope.value());
    join_sets(blocks_, first_base, differential.source);
  }
  of_bases_.clear();
  totals_.take([&](std::uint64_t base, Scaled slope) { of_bases_.emplace_back(base, slope); });
  if (of_bases_.size() <= 1) {
    differentials_[ref] = of_bases_.empty() ? Slope(first_base, {}) : of_bases_[0];
    return;
  }

  for (const Slope& slope : of_bases_) {
    for (const Slope& entry : row(slope.source)) totals_.add(entry.source, entry.value(), slope.value());
    if (rows_.size() + totals_.size() > most_sparse_entries) throw std::length_error("the rows are too long");
  }
  totals_.take([&](std::uint64_t effect, Scaled slope) {
    if (!slope.is_zero()) rows_.emplace_back(effect, slope);
  });
  differentials_[ref] = {static_cast<Index>(blocks_.size()), unit};
  row_starts_.push_back(static_cast<Index>(rows_.size()));
  blocks_.push_back(root_of(blocks_, first_base));
}

void Differentials::number_blocks() {
  for (Index base = 0; base < blocks_.size(); ++base)
    blocks_[base] = blocks_[base] == base ? block_count_++ : blocks_[blocks_[base]];
}

}  // namespace admb
