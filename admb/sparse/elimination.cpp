#include "admb/sparse/elimination.hpp"

#include <numeric>
#include <stdexcept>

#include "admb/sparse/orderings.hpp"

namespace admb {

/// A row of L holds what lies on the paths, up the elimination tree, from that row's entries of the pattern (Liu 1990).
std::optional<Elimination> Elimination::in_order(const Adjacency& graph, std::vector<Index> order,
                                                 std::size_t most_fill) {
  const Index size = graph.size();
  const std::vector<Index> places = places_in(order);
  Elimination result{std::move(order), std::vector<Index>(size, no_index), std::vector<Index>(size)};
  std::vector<Index> last_rows(size, no_index);
  std::size_t fill = size;
  for (Index row = 0; row < size; ++row) {
    for (const Index neighbour : graph.of(result.order[row])) {
      for (Index column = places[neighbour]; column < row && last_rows[column] != row;
           column = result.parents[column]) {
        last_rows[column] = row;
        ++result.heights[column];
        ++fill;
        if (result.parents[column] == no_index) result.parents[column] = row;
      }
    }
    if (fill > most_fill) return std::nullopt;
  }
  return result;
}

Elimination Elimination::best(const Adjacency& graph, std::size_t most_fill) {
  // With fewer multiplications than this for each entry, a dissection takes longer to find than it saves in a fit.
  constexpr double least_work_for_dissection = 150;
  const std::size_t entries = graph.size() + graph.neighbours.size() / 2;
  std::vector<Index> given(graph.size());
  std::iota(given.begin(), given.end(), 0);
  if (auto unchanged = in_order(graph, std::move(given), entries + entries / 4)) return std::move(*unchanged);

  std::optional<Elimination> best = in_order(graph, minimum_degree_order(graph), most_fill);
  if (!best || work_of(best->heights) > least_work_for_dissection * static_cast<double>(entries)) {
    // An order that fills in far more will not take less work, and need not be counted to its end.
    const std::size_t to_beat = best ? std::reduce(best->heights.begin(), best->heights.end(), entries) : most_fill;
    std::optional<Elimination> dissected = in_order(graph, dissection_order(graph), to_beat);
    if (dissected && (!best || work_of(dissected->heights) < work_of(best->heights))) best = std::move(dissected);
  }
  if (!best) throw std::length_error("the factor is too large");
  return std::move(*best);
}

Elimination Elimination::starting_with(const std::vector<bool>& is_first) const {
  std::vector<Index> columns(order.size());
  std::iota(columns.begin(), columns.end(), 0);
  sort_by_counting(columns, 2, [&](Index column) { return is_first[column] ? 0 : 1; });
  const std::vector<Index> places = places_in(columns);
  Elimination result;
  for (const Index column : columns) {
    result.order.push_back(order[column]);
    result.parents.push_back(parents[column] == no_index ? no_index : places[parents[column]]);
    result.heights.push_back(heights[column]);
  }
  return result;
}

Elimination Elimination::from(Index first) const {
  Elimination result;
  for (Index column = first; column < order.size(); ++column) {
    result.order.push_back(column - first);
    result.parents.push_back(parents[column] == no_index ? no_index : parents[column] - first);
    result.heights.push_back(heights[column]);
  }
  return result;
}

double work_of(std::span<const Index> heights) {
  double work = 0;
  for (const double height : heights) work += height * (height + 1) / 2;
  return work;
}

}  // namespace admb
