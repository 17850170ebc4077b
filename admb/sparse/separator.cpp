// A first cut is a level of a breadth-first search, and single moves then improve it (Ashcraft and Liu 1994). That
// suits regular lattices. A thorough search also cuts a coarser graph, and improves that cut at each finer level
// (Karypis and Kumar 1998).
#include "admb/sparse/separator.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <queue>

namespace admb {
namespace {

/// How many of the finest graph's vertices and edges each one stands for.
struct Multiplicities {
  std::vector<Index> of_vertices, of_edges;
};

struct Cut {
  std::vector<Side> sides;
  std::array<double, 3> weights{};  ///< By side.

  /// Lower is better. It prefers a cut of 1 to 2 only if its separator is an eighth smaller than that of an even one.
  [[nodiscard]] double cost() const {
    constexpr double most_imbalance = 6;
    const auto [light, heavy] = std::minmax(weights[first_side], weights[second_side]);
    return most_imbalance * light >= heavy && light > 0 ? weights[in_separator] / (light * heavy) : HUGE_VAL;
  }
};

class CutFinder {
 public:
  CutFinder(const Adjacency& graph, const Multiplicities& counts)
      : graph_(graph), counts_(counts), weights_(counts.of_vertices), gains_(graph.size()) {}

  /// The best of the cuts across searches that each start where the last one ended.
  [[nodiscard]] Cut by_levels(int searches) {
    std::vector<Index> distances(graph_.size(), no_index);
    Index start = breadth_first(graph_, 0, distances).back();
    std::vector<Index> nearest(graph_.size(), no_index);  // By vertex, its distance from the starts so far.
    Cut best;
    for (int search = 0; search < searches; ++search) {
      std::ranges::fill(distances, no_index);
      const Index last = breadth_first(graph_, start, distances).back();
      Cut cut = at_best_level(distances, distances[last]);
      improve(cut);
      if (cut.cost() < best.cost()) best = std::move(cut);
      for (Index vertex = 0; vertex < graph_.size(); ++vertex)
        nearest[vertex] = std::min(nearest[vertex], distances[vertex]);
      start = static_cast<Index>(std::ranges::max_element(nearest) - nearest.begin());
    }
    return best;
  }

  [[nodiscard]] Cut by_coarsening() {
    constexpr Index coarsest = 100;
    constexpr int searches_of_coarsest = 5;
    constexpr double least_shrinkage = 0.8;  // A star, for one, has few pairs to join.
    if (graph_.size() <= coarsest) return by_levels(searches_of_coarsest);
    Adjacency coarse;
    Multiplicities coarse_counts;
    const std::vector<Index> joined = coarsen(coarse, coarse_counts);
    if (coarse.size() > least_shrinkage * graph_.size()) return by_levels(searches_of_coarsest);
    const Cut of_coarse = CutFinder(coarse, coarse_counts).by_coarsening();
    if (of_coarse.sides.empty()) return by_levels(searches_of_coarsest);
    Cut cut{std::vector<Side>(graph_.size()), of_coarse.weights};
    for (Index vertex = 0; vertex < graph_.size(); ++vertex) cut.sides[vertex] = of_coarse.sides[joined[vertex]];
    improve(cut);
    return cut;
  }

 private:
  /// Joins each vertex to the free neighbour that it has most edges with. Returns each one's vertex in the result.
  std::vector<Index> coarsen(Adjacency& coarse, Multiplicities& coarse_counts) const {
    const auto edges = [&](std::size_t k) { return counts_.of_edges.empty() ? 1 : counts_.of_edges[k]; };
    std::vector<Index> joined(graph_.size(), no_index);
    std::vector<std::array<Index, 2>> pairs;
    for (Index vertex = 0; vertex < graph_.size(); ++vertex) {
      if (joined[vertex] != no_index) continue;
      Index partner = vertex;
      Index most_edges = 0;
      for (std::size_t k = graph_.starts[vertex]; k < graph_.starts[vertex + 1]; ++k) {
        if (joined[graph_.neighbours[k]] != no_index || edges(k) <= most_edges) continue;
        partner = graph_.neighbours[k];
        most_edges = edges(k);
      }
      joined[vertex] = joined[partner] = static_cast<Index>(pairs.size());
      pairs.push_back({vertex, partner});
    }

    coarse.neighbours.reserve(graph_.neighbours.size());
    coarse_counts.of_edges.reserve(graph_.neighbours.size());
    std::vector<std::size_t> ends(pairs.size());  // By coarse vertex, one past where it was last listed.
    for (const std::array<Index, 2>& pair : pairs) {
      Index weight = 0;
      for (const Index member : std::span(pair).first(pair[0] == pair[1] ? 1 : 2)) {
        weight += weights_[member];
        for (std::size_t k = graph_.starts[member]; k < graph_.starts[member + 1]; ++k) {
          const Index other = joined[graph_.neighbours[k]];
          if (other == joined[member]) continue;
          if (ends[other] <= coarse.starts.back()) {
            coarse.neighbours.push_back(other);
            coarse_counts.of_edges.push_back(0);
            ends[other] = coarse.neighbours.size();
          }
          coarse_counts.of_edges[ends[other] - 1] += edges(k);
        }
      }
      coarse.starts.push_back(coarse.neighbours.size());
      coarse_counts.of_vertices.push_back(weight);
    }
    return joined;
  }

  [[nodiscard]] Cut at_best_level(const std::vector<Index>& distances, Index last_level) const {
    std::vector<double> by_level(last_level + 1);
    for (Index vertex = 0; vertex < graph_.size(); ++vertex) by_level[distances[vertex]] += weights_[vertex];
    Cut at_level{{}, {0, std::reduce(by_level.begin(), by_level.end()), 0}};
    Cut best;
    Index best_level = 0;
    for (Index level = 0; level <= last_level; ++level) {
      auto& [before, after, within] = at_level.weights;
      before += within;
      within = by_level[level];
      after -= within;
      // If no level makes a fair cut, the middle one may still be improved into one.
      const bool is_better = best.cost() < HUGE_VAL ? at_level.cost() < best.cost() : before <= after + within;
      if (!is_better) continue;
      best.weights = at_level.weights;
      best_level = level;
    }
    best.sides.reserve(graph_.size());
    for (const Index distance : distances) {
      const Side side = distance < best_level ? first_side : second_side;
      best.sides.push_back(distance == best_level ? in_separator : side);
    }
    return best;
  }

  void improve(Cut& cut) {
    constexpr int most_passes = 10;
    separator_.clear();
    for (Index vertex = 0; vertex < graph_.size(); ++vertex) {
      if (cut.sides[vertex] == in_separator) separator_.push_back(vertex);
    }
    bool grows_first = cut.weights[first_side] < cut.weights[second_side];
    for (int pass = 0, idle = 0; pass < most_passes && idle < 2; ++pass) {
      idle = grow_side(cut, grows_first ? first_side : second_side) ? 0 : idle + 1;
      grows_first = !grows_first;
    }
  }

  /// Moves vertices from the separator to one side, the best first, while their neighbours on the other side take their
  /// places. It goes on for a while through worse cuts, and returns whether it found a better one.
  bool grow_side(Cut& cut, Side growing) {
    constexpr std::size_t most_patience = 300;
    const Side shrinking = growing == first_side ? second_side : first_side;
    const auto move = [&](Index vertex, Side to) {
      cut.weights[cut.sides[vertex]] -= weights_[vertex];
      cut.weights[to] += weights_[vertex];
      cut.sides[vertex] = to;
    };
    // A vertex whose gain has risen is queued again, and so comes up before its older entries.
    std::priority_queue<std::pair<std::int64_t, Index>> queue;
    const auto enqueue = [&](Index vertex) {
      gains_[vertex] = weights_[vertex];
      for (const Index other : graph_.of(vertex)) gains_[vertex] -= cut.sides[other] == shrinking ? weights_[other] : 0;
      queue.emplace(gains_[vertex], vertex);
    };
    std::ranges::for_each(separator_, enqueue);

    const std::size_t patience = std::min(separator_.size(), most_patience);
    const double first_cost = cut.cost();
    double least_cost = first_cost;
    std::vector<Index> moved;  // Since the best cut.
    for (std::size_t idle = 0; !queue.empty() && idle < patience;) {
      const Index vertex = queue.top().second;
      queue.pop();
      if (cut.sides[vertex] != in_separator) continue;
      move(vertex, growing);
      moved.push_back(vertex);
      for (const Index entering : graph_.of(vertex)) {
        if (cut.sides[entering] != shrinking) continue;
        move(entering, in_separator);
        moved.push_back(entering);
        separator_.push_back(entering);
        enqueue(entering);
        for (const Index other : graph_.of(entering)) {
          if (cut.sides[other] == in_separator) queue.emplace(gains_[other] += weights_[entering], other);
        }
      }
      ++idle;
      if (cut.cost() < least_cost) {
        least_cost = cut.cost();
        moved.clear();
        idle = 0;
      }
    }
    for (; !moved.empty(); moved.pop_back())
      move(moved.back(), cut.sides[moved.back()] == growing ? in_separator : shrinking);
    std::erase_if(separator_, [&](Index vertex) { return cut.sides[vertex] != in_separator; });
    return least_cost < first_cost;
  }

  const Adjacency& graph_;
  const Multiplicities& counts_;
  const std::vector<Index>& weights_;
  std::vector<Index> separator_;
  std::vector<std::int64_t> gains_;  ///< By vertex of the separator, how much lighter its move would make that.
};

}  // namespace

std::vector<Index> breadth_first(const Adjacency& graph, Index start, std::vector<Index>& distances) {
  std::vector<Index> reached{start};
  distances[start] = 0;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const Index vertex = reached[next];
    for (const Index other : graph.of(vertex)) {
      if (distances[other] != no_index) continue;
      distances[other] = distances[vertex] + 1;
      reached.push_back(other);
    }
  }
  return reached;
}

std::vector<Side> find_separator(const Adjacency& graph, bool is_thorough) {
  // Where every vertex is a few steps from every other, as with crossed effects, any separator is huge.
  constexpr Index least_span = 7, least_size_for_span = 1000;
  if (graph.size() >= least_size_for_span) {
    std::vector<Index> distances(graph.size(), no_index);
    if (distances[breadth_first(graph, 0, distances).back()] < least_span) return {};
  }
  const Multiplicities ones{std::vector<Index>(graph.size(), 1), {}};
  CutFinder finder(graph, ones);
  Cut best = finder.by_levels(is_thorough ? 3 : 1);
  if (is_thorough) {
    if (Cut other = finder.by_coarsening(); other.cost() < best.cost()) best = std::move(other);
  }
  return std::move(best.sides);
}

}  // namespace admb
