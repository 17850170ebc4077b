#include "admb/sparse/pattern.hpp"

#include <numeric>

namespace admb {

Adjacency::Adjacency(Index size, std::span<const Position> pattern) : starts(std::size_t{size} + 2) {
  for (const auto [row, column] : pattern) {
    if (row == column) continue;
    ++starts[row + 2];
    ++starts[column + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  neighbours.resize(starts.back());
  for (const auto [row, column] : pattern) {
    if (row == column) continue;
    neighbours[starts[row + 1]++] = column;
    neighbours[starts[column + 1]++] = row;
  }
  starts.pop_back();
}

std::vector<Index> places_in(std::span<const Index> order) {
  std::vector<Index> places(order.size());
  for (Index place = 0; place < order.size(); ++place) places[order[place]] = place;
  return places;
}

}  // namespace admb
