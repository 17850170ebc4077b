#include "admb/sparse/triangular_factor.hpp"

#include <algorithm>

namespace admb {
namespace {

/// By column, whether it lies in a subtree of short columns that hangs from a far taller one. The rows of those are
/// scattered over many panels, as a site's are over the observers that it is crossed with.
std::vector<bool> find_scattered(const Elimination& elimination) {
  constexpr Index tallest_scattered = 64, least_ratio = 5;
  constexpr Index tallest_alone = 8;  // A block of such columns is too small for a panel.
  const auto size = static_cast<Index>(elimination.order.size());
  std::vector<Index> tallest = elimination.heights;  // In each subtree.
  for (Index column = 0; column < size; ++column) {
    if (const Index parent = elimination.parents[column]; parent != no_index)
      tallest[parent] = std::max(tallest[parent], tallest[column]);
  }
  std::vector<bool> is_scattered(size);
  for (Index column = size; column-- > 0;) {
    const Index parent = elimination.parents[column];
    if (parent == no_index) {
      is_scattered[column] = tallest[column] <= tallest_alone;
    } else {
      is_scattered[column] = is_scattered[parent] ||
                             (tallest[column] <= tallest_scattered && least_ratio * tallest[column] <= tallest[parent]);
    }
  }
  return is_scattered;
}

}  // namespace

std::unique_ptr<TriangularFactor> cheapest_factor(Index size, std::span<const Position> pattern,
                                                  std::size_t most_fill) {
  constexpr double least_work_for_panels = 40;  // Multiplications a column.
  constexpr Index least_scattered_share = 4;    // Fewer than one column in so many are not worth setting apart.
  const Adjacency graph(size, pattern);
  const Elimination elimination = Elimination::best(graph, most_fill);
  if (work_of(elimination.heights) <= least_work_for_panels * size)
    return factor_by_columns(graph, pattern, elimination, size);

  const std::vector<bool> is_scattered = find_scattered(elimination);
  const auto count = static_cast<Index>(std::count(is_scattered.begin(), is_scattered.end(), true));
  std::unique_ptr<TriangularFactor> with_panels =
      count < size / least_scattered_share
          ? factor_by_panels(graph, pattern, elimination)
          : factor_by_columns(graph, pattern, elimination.starting_with(is_scattered), count);
  if (with_panels->costs().factorising < costs_by_columns(elimination.heights).factorising) return with_panels;
  return factor_by_columns(graph, pattern, elimination, size);
}

}  // namespace admb
