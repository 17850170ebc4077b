#include <algorithm>
#include <cmath>
#include <numeric>

#include "admb/simd/threads.hpp"
#include "admb/sparse/orderings.hpp"
#include "admb/sparse/separator.hpp"

namespace admb {
namespace {

/// The graph on some vertices, numbered in their order. `numbers` is work space that holds no_index for each vertex.
Adjacency subgraph(const Adjacency& graph, std::span<const Index> vertices, std::vector<Index>& numbers) {
  std::size_t most_neighbours = 0;
  for (Index i = 0; i < vertices.size(); ++i) {
    numbers[vertices[i]] = i;
    most_neighbours += graph.of(vertices[i]).size();
  }
  Adjacency part;
  part.starts.reserve(vertices.size() + 1);
  part.neighbours.reserve(most_neighbours);
  for (const Index vertex : vertices) {
    for (const Index other : graph.of(vertex)) {
      if (numbers[other] != no_index) part.neighbours.push_back(numbers[other]);
    }
    part.starts.push_back(part.neighbours.size());
  }
  for (const Index vertex : vertices) numbers[vertex] = no_index;
  return part;
}

/// Rearranges some vertices, whose graph is given, and returns the runs of them that are still to be ordered.
std::vector<std::span<Index>> split(const Adjacency& graph, std::span<Index> vertices, bool is_thorough) {
  std::vector<Index> distances(graph.size(), no_index);
  std::vector<Index> order;
  std::vector<std::span<Index>> parts;
  for (Index start = 0; start < graph.size(); ++start) {
    if (distances[start] != no_index) continue;
    const std::vector<Index> component = breadth_first(graph, start, distances);
    parts.push_back(vertices.subspan(order.size(), component.size()));
    order.insert(order.end(), component.begin(), component.end());
  }
  if (parts.size() == 1) {
    const std::vector<Side> sides = find_separator(graph, is_thorough);
    parts.clear();
    order = sides.empty() ? minimum_degree_order(graph) : std::vector<Index>();
    for (const Side side : {first_side, second_side, in_separator}) {
      const std::size_t first = order.size();
      for (Index vertex = 0; vertex < sides.size(); ++vertex) {
        if (sides[vertex] == side) order.push_back(vertex);
      }
      if (side != in_separator) parts.push_back(vertices.subspan(first, order.size() - first));
    }
  }
  for (Index& each : order) each = vertices[each];
  std::ranges::copy(order, vertices.begin());
  return parts;
}

}  // namespace

std::vector<Index> dissection_order(const Adjacency& graph) {
  constexpr std::size_t largest_leaf = 20;  // The factor holds about so many columns together in any case.
  // The first few separators make most of a factorisation's work, so only they repay a thorough search.
  constexpr std::size_t thorough_share = 40;
  std::vector<Index> order(graph.size());
  std::iota(order.begin(), order.end(), 0);
  // A vertex with very many neighbours would be in every separator, and would hide the distances between the others.
  const double most_neighbours = 10 * std::sqrt(graph.size());
  const auto crowded = std::stable_partition(order.begin(), order.end(), [&](Index vertex) {
    return static_cast<double>(graph.of(vertex).size()) <= most_neighbours;
  });

  std::vector<std::vector<Index>> numbers(thread_count());
  std::vector<std::span<Index>> parts{{order.begin(), crowded}};
  while (!parts.empty()) {
    std::vector<std::vector<std::span<Index>>> smaller(parts.size());
    run_in_parallel(parts.size(), [&](std::size_t i, int thread) {
      if (parts[i].size() <= largest_leaf) return;
      numbers[thread].resize(graph.size(), no_index);
      const bool is_thorough = parts[i].size() * thorough_share > graph.size();
      smaller[i] = split(subgraph(graph, parts[i], numbers[thread]), parts[i], is_thorough);
    });
    parts.clear();
    for (const std::vector<std::span<Index>>& some : smaller) parts.insert(parts.end(), some.begin(), some.end());
  }
  return order;
}

}  // namespace admb
