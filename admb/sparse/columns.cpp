#include "admb/sparse/columns.hpp"

#include <algorithm>

namespace admb {

Columns::Columns(const Adjacency& graph, std::span<const Position> pattern, const Elimination& elimination, Index count)
    : count(count), places(places_in(elimination.order)) {
  std::size_t pairs = 0;
  for (const std::size_t height : std::span(elimination.heights).first(count)) {
    starts.push_back(static_cast<Index>(starts.back() + height));
    pairs += height * (height - 1) / 2;
  }
  rows.resize(starts.back());
  std::vector<Index> ends = starts;
  for (Index row = 0; row < graph.size(); ++row) {
    for (const Index neighbour : graph.of(elimination.order[row])) {
      for (Index column = places[neighbour]; column < std::min(row, count); column = elimination.parents[column]) {
        if (ends[column] > starts[column] && rows[ends[column] - 1] == row) break;
        rows[ends[column]++] = row;
      }
    }
  }

  // The rest's entries get their places once all that name them are known.
  struct Request {
    Position position;
    Index* answer;
  };
  std::vector<Request> requests;
  const auto look_up = [&](Position position, Index* answer) {
    if (position.column < count || position.row == position.column) {
      *answer = find(position);
    } else {
      requests.push_back({{position.row - count, position.column - count}, answer});
    }
  };
  entry_places.resize(pattern.size());
  for (Index* answer = entry_places.data(); const auto [row, column] : pattern) {
    const auto [low, high] = std::minmax(places[row], places[column]);
    look_up({high, low}, answer++);
  }
  pair_places.resize(pairs);
  Index* answer = pair_places.data();
  for (Index column = 0; column < count; ++column) {
    for (Index a = starts[column]; a < starts[column + 1]; ++a) {
      for (Index b = starts[column]; b < a; ++b) look_up({rows[a], rows[b]}, answer++);
    }
  }

  const Index rest_size = graph.size() - count;
  for (Index row = 0; row < rest_size; ++row) rest.push_back({row, row});
  sort_by_counting(requests, rest_size, [](const Request& request) { return request.position.column; });
  std::vector<Index> latest(rest_size);  // By row, its latest entry; at first one that no request is for.
  for (const Request& request : requests) {
    Index& entry = latest[request.position.row];
    if (entry == 0 || rest[entry].column != request.position.column) {
      entry = static_cast<Index>(rest.size());
      rest.push_back(request.position);
    }
    *request.answer = diagonal_start() + count + entry;
  }
}

Index Columns::find(Position position) const {
  if (position.row == position.column) return diagonal_start() + position.row;
  const Index* end = rows.data() + starts[position.column + 1];
  const Index* found = std::lower_bound(rows.data() + starts[position.column], end, position.row);
  return found != end && *found == position.row ? static_cast<Index>(found - rows.data()) : no_index;
}

}  // namespace admb
