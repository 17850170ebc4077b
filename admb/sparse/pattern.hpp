#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace admb {

using Index = std::uint32_t;
constexpr Index no_index = UINT32_MAX;

/// An entry of a symmetric matrix, with row >= column.
struct Position {
  Index row, column;
};

/// A pattern as a graph: its vertices are the rows, and its edges the entries off the diagonal.
struct Adjacency {
  Adjacency() = default;
  Adjacency(Index size, std::span<const Position> pattern);

  [[nodiscard]] Index size() const { return static_cast<Index>(starts.size() - 1); }
  [[nodiscard]] std::span<const Index> of(Index vertex) const {
    return {neighbours.data() + starts[vertex], neighbours.data() + starts[vertex + 1]};
  }

  std::vector<std::size_t> starts{0};
  std::vector<Index> neighbours;
};

/// By number, its place in an order of all the numbers from 0.
[[nodiscard]] std::vector<Index> places_in(std::span<const Index> order);

/// Sorts items by a key below `key_count`, keeping the order of equals, and says where each key starts.
template <class Item, class Key>
std::vector<Index> sort_by_counting(std::vector<Item>& items, std::size_t key_count, const Key& key) {
  std::vector<Index> starts(key_count + 2);
  for (const Item& item : items) ++starts[key(item) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Item> sorted(items.size());
  for (const Item& item : items) sorted[starts[key(item) + 1]++] = item;
  items = std::move(sorted);
  starts.pop_back();
  return starts;
}

}  // namespace admb
