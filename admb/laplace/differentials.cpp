#include "admb/laplace/differentials.hpp"

#include <algorithm>
#include <cmath>

#include "admb/graph/disjoint_sets.hpp"

namespace admb {

Differentials::Differentials(Algebra& algebra, std::span<const Ref> outputs, Options options)
    : algebra_(algebra), roles_(algebra.graph().nodes.size()), row_starts_{0} {
  const Graph& graph = algebra.graph();
  const auto inputs = static_cast<Ref>(graph.inputs);
  const auto need = [&](Ref ref, Role role) {
    if (algebra.varies(ref)) roles_[ref] = std::max(roles_[ref], role);
  };
  for (const Ref output : outputs) need(output, options.follows_outputs ? Role::followed : Role::summed);
  for (Ref ref = node_count(); ref-- > inputs;) {
    if (roles_[ref] == Role::unused) continue;
    if (!algebra.is_linear(ref)) roles_[ref] = Role::curved;
    for (const Ref operand : graph.operands(ref)) need(operand, std::min(roles_[ref], Role::followed));
  }
  const std::vector<Ref> long_sums = options.sets_sums_apart ? find_long_sums() : std::vector<Ref>();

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
    if (has_differential(ref)) follow(ref, std::ranges::binary_search(long_sums, ref));
  }
  number_blocks();
}

/// A sum that is set apart costs a few solves, which grow with all the effects. In the pattern it costs its own square.
std::size_t Differentials::shortest_long_sum() const {
  constexpr std::size_t shortest = 48;
  return std::max(shortest, static_cast<std::size_t>(2 * std::sqrt(algebra_.effects())));
}

/// These are the nodes that may have a long row, and a far longer one than any operand. So the slowly growing rows of a
/// recursion are none. Where there are many, as in a dense design matrix, the Hessian is better taken as it is.
std::vector<Ref> Differentials::find_long_sums() const {
  constexpr std::size_t most_sums = 64, least_growth = 4, least_effects_a_sum = 8;
  const std::size_t shortest = shortest_long_sum();
  const Graph& graph = algebra_.graph();
  std::vector<Index> most_lengths(node_count());
  std::fill_n(most_lengths.begin() + algebra_.parameters(), algebra_.effects(), 1);
  std::vector<Ref> found;
  for (auto ref = static_cast<Ref>(graph.inputs); ref < node_count(); ++ref) {
    if (!has_differential(ref)) continue;
    std::size_t length = 0;
    std::size_t longest = 0;
    for (const Ref operand : graph.operands(ref)) {
      if (is_constant(operand)) continue;
      length += most_lengths[operand];
      longest = std::max<std::size_t>(longest, most_lengths[operand]);
    }
    length = std::min<std::size_t>(length, algebra_.effects());
    const bool is_long = length >= shortest && length >= least_growth * longest;
    if (is_long) found.push_back(ref);
    if (found.size() > std::min(most_sums, algebra_.effects() / least_effects_a_sum)) return {};
    most_lengths[ref] = is_long ? 1 : static_cast<Index>(length);
  }
  return found;
}

void Differentials::set_apart(std::size_t first) {
  for (const Slope& entry : std::span(rows_).subspan(first)) {
    if (entry.source < algebra_.effects()) {
      totals_.add(entry.source, entry.value());
      continue;
    }
    for (const Slope& inner : long_sums_[entry.source - algebra_.effects()])
      totals_.add(inner.source, inner.value(), entry.value());
  }
  rows_.erase(rows_.begin() + static_cast<std::ptrdiff_t>(first), rows_.end());
  rows_.emplace_back(algebra_.effects() + long_sums_.size(), unit);
  std::vector<Slope>& row = long_sums_.emplace_back();
  totals_.take([&](std::uint64_t effect, Scaled slope) {
    if (!slope.is_zero()) row.emplace_back(effect, slope);
  });
}

void Differentials::follow(Ref ref, bool may_be_long_sum) {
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
  if (may_be_long_sum && rows_.size() - row_starts_.back() >= shortest_long_sum()) set_apart(row_starts_.back());
  differentials_[ref] = {static_cast<Index>(blocks_.size()), unit};
  row_starts_.push_back(static_cast<Index>(rows_.size()));
  blocks_.push_back(root_of(blocks_, first_base));
}

void Differentials::number_blocks() {
  for (Index base = 0; base < blocks_.size(); ++base)
    blocks_[base] = blocks_[base] == base ? block_count_++ : blocks_[blocks_[base]];
}

}  // namespace admb
