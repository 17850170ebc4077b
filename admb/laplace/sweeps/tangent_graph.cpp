#include "admb/laplace/sweeps/tangent_graph.hpp"

#include <algorithm>
#include <numeric>

#include "admb/hessian/direction_block.hpp"
#include "admb/hessian/linear_graph.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

using Directions = DirectionBlock<16>;
constexpr Index block_width = Directions::width;

}  // namespace

/// One thread's tangents and adjoints. Between sweeps the adjoints are 0.
class TangentGraph::Sweep {
 public:
  explicit Sweep(const TangentGraph& graph)
      : graph_(graph), tangents_(graph.nodes_.size()), adjoints_(graph.adjoint_count_) {}

  /// The directions move only the effects from `first_rank` on, by seed(rank).
  template <class Seed>
  void forward(const Weights& weights, Index first_rank, const Seed& seed) {
    simd::with_best_instructions([&] {
      const Index first = graph_.rank_starts_[first_rank];
      const Source* sources = graph_.sources_.data();
      const double* edges = weights.edges.data();
      Directions* tangents = tangents_.data();
      for (Index rank = first_rank; rank < graph_.ranks_.size(); ++rank) {
        const Index effect = graph_.rank_starts_[rank];
        tangents[effect] = seed(rank);
        for (Index node = effect + 1; node < graph_.rank_starts_[rank + 1]; ++node) {
          Directions total = Directions::zero();
          for (Index edge = graph_.nodes_[node].first_edge; edge < graph_.nodes_[node].end_edge; ++edge) {
            if (sources[edge].node >= first) total.add(edges[edge], tangents[sources[edge].node]);
          }
          tangents[node] = total;
        }
      }
    });
  }

  /// Carries C times the tangents back, and calls take(rank, adjoint) for those effects. With `adds_slopes`, it adds
  /// half the derivatives in the weights of the directions' quadratic forms.
  template <bool adds_slopes, class Take>
  void backward(const Weights& weights, Index first_rank, Weights* slopes, const Take& take) {
    simd::with_best_instructions([&] {
      const Pass<adds_slopes> pass{graph_.rank_starts_[first_rank],
                                   static_cast<Index>(graph_.nodes_.size()),
                                   graph_.sources_.data(),
                                   graph_.earlier_.data(),
                                   weights.edges.data(),
                                   weights.curvatures.data(),
                                   tangents_.data(),
                                   adjoints_.data(),
                                   adds_slopes ? slopes->edges.data() : nullptr,
                                   adds_slopes ? slopes->curvatures.data() : nullptr};
      for (auto rank = static_cast<Index>(graph_.ranks_.size()); rank-- > first_rank;) {
        const Index effect = graph_.rank_starts_[rank];
        for (Index node = graph_.rank_starts_[rank + 1] - 1; node > effect; --node)
          pass.pull_edges(graph_.nodes_[node], pass.adjoint_of(node, graph_.nodes_[node]));
        take(rank, pass.adjoint_of(effect, graph_.nodes_[effect]));
      }
    });
  }

 private:
  template <bool adds_slopes>
  struct Pass {
    /// Completes a node's adjoint with its terms of C, and takes it away.
    [[nodiscard]] ADMB_INLINE Directions adjoint_of(Index place, Node node) const {
      const Directions tangent = tangents[place];
      Directions adjoint = adjoints[node.adjoint];
      adjoints[node.adjoint] = Directions::zero();
      adjoint.add(curvatures[node.number], tangent);
      if constexpr (adds_slopes) curvature_slopes[node.number] += tangent.dot(tangent) / 2;
      for (Index pair = node.first_pair; pair < node.end_pair; ++pair) {
        const Source other = earlier[pair];
        if (other.node < first) continue;
        const double weight = curvatures[node_count + pair];
        adjoint.add(weight, tangents[other.node]);
        adjoints[other.adjoint].add(weight, tangent);
        if constexpr (adds_slopes) curvature_slopes[node_count + pair] += tangent.dot(tangents[other.node]);
      }
      return adjoint;
    }

    ADMB_INLINE void pull_edges(Node node, const Directions& adjoint) const {
      for (Index edge = node.first_edge; edge < node.end_edge; ++edge) {
        const Source source = sources[edge];
        if (source.node < first) continue;
        adjoints[source.adjoint].add(edges[edge], adjoint);
        if constexpr (adds_slopes) edge_slopes[edge] += adjoint.dot(tangents[source.node]);
      }
    }

    Index first, node_count;
    const Source *sources, *earlier;
    const double *edges, *curvatures;
    const Directions* tangents;
    Directions* adjoints;
    double *edge_slopes, *curvature_slopes;
  };

  const TangentGraph& graph_;
  std::vector<Directions> tangents_, adjoints_;
};

TangentGraph::TangentGraph(const Shape& shape, std::span<const Pair> pairs, std::vector<Index>& places) {
  rank_effects(shape);
  const std::vector<Index> new_places = sort_nodes(shape);
  sources_.reserve(shape.sources.size());
  for (const Index source : shape.sources) sources_.push_back({new_places[source]});
  add_pairs(pairs, new_places, places);
  lay_out_adjoints();

  constexpr double time_a_node = 8, time_an_edge = 2;  // For a block of directions, there and back.
  for (Index rank = 0; rank < ranks_.size(); ++rank) {
    const Index blocks = rank / block_width + 1;
    for (Index place = rank_starts_[rank]; place < rank_starts_[rank + 1]; ++place) {
      const Node& node = nodes_[place];
      time_ +=
          blocks * (time_a_node + time_an_edge * (node.end_edge - node.first_edge + node.end_pair - node.first_pair));
    }
  }
}

TangentGraph::~TangentGraph() = default;

/// By the longest path from each.
void TangentGraph::rank_effects(const Shape& shape) {
  std::vector<Index> heights(shape.edge_starts.size() - 1);
  for (auto node = static_cast<Index>(heights.size()); node-- > shape.effects;) {
    for (Index edge = shape.edge_starts[node]; edge < shape.edge_starts[node + 1]; ++edge)
      heights[shape.sources[edge]] = std::max(heights[shape.sources[edge]], heights[node] + 1);
  }
  std::vector<Index> order(shape.effects);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index effect) { return heights[effect]; });
  ranks_.resize(shape.effects);
  for (Index rank = 0; rank < shape.effects; ++rank) ranks_[order[rank]] = rank;
}

/// No node's last effect is before that of a source, so the nodes stay in an order in which they can be computed.
std::vector<Index> TangentGraph::sort_nodes(const Shape& shape) {
  const auto count = static_cast<Index>(shape.edge_starts.size() - 1);
  std::vector<Index> last_ranks = ranks_;
  last_ranks.resize(count);
  rank_starts_.assign(shape.effects + 1, 0);
  for (Index node = 0; node < count; ++node) {
    for (Index edge = shape.edge_starts[node]; edge < shape.edge_starts[node + 1]; ++edge)
      last_ranks[node] = std::max(last_ranks[node], last_ranks[shape.sources[edge]]);
    ++rank_starts_[last_ranks[node] + 1];
  }
  std::partial_sum(rank_starts_.begin(), rank_starts_.end(), rank_starts_.begin());
  std::vector<Index> next = rank_starts_;
  std::vector<Index> places(count);
  nodes_.resize(count);
  for (Index node = 0; node < count; ++node) {
    places[node] = next[last_ranks[node]]++;
    nodes_[places[node]] = {node, shape.edge_starts[node], shape.edge_starts[node + 1]};
  }
  return places;
}

void TangentGraph::add_pairs(std::span<const Pair> pairs, const std::vector<Index>& new_places,
                             std::vector<Index>& places) {
  struct Request {
    Index later, earlier, number;
  };
  std::vector<Request> requests(pairs.size());
  for (Index i = 0; i < pairs.size(); ++i) {
    const auto [earlier, later] = std::minmax(new_places[pairs[i].a], new_places[pairs[i].b]);
    requests[i] = {later, earlier, i};
  }
  std::ranges::sort(requests, {}, [](Request request) { return std::pair(request.later, request.earlier); });
  places.resize(pairs.size());
  for (const Request request : requests) {
    Node& later = nodes_[request.later];
    const bool is_first = later.end_pair == 0;
    if (is_first) later.first_pair = static_cast<Index>(earlier_.size());
    if (is_first || earlier_.back().node != request.earlier) earlier_.push_back({request.earlier});
    later.end_pair = static_cast<Index>(earlier_.size());
    places[request.number] = static_cast<Index>(nodes_.size() + earlier_.size() - 1);
  }
}

/// A node that a backward sweep is done with gives up its place, which is still in the cache, to another.
void TangentGraph::lay_out_adjoints() {
  constexpr Index none = UINT32_MAX;
  for (Node& node : nodes_) node.adjoint = none;
  std::vector<Index> vacant;
  const auto adjoint_of = [&](Node& node) {
    if (node.adjoint != none) return node.adjoint;
    node.adjoint = vacant.empty() ? adjoint_count_++ : vacant.back();
    if (!vacant.empty()) vacant.pop_back();
    return node.adjoint;
  };
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
    vacant.push_back(adjoint_of(*node));
    for (Index pair = node->first_pair; pair < node->end_pair; ++pair)
      earlier_[pair].adjoint = adjoint_of(nodes_[earlier_[pair].node]);
    for (Index edge = node->first_edge; edge < node->end_edge; ++edge)
      sources_[edge].adjoint = adjoint_of(nodes_[sources_[edge].node]);
  }
}

TangentGraph::Weights TangentGraph::zero_weights() const {
  return {Vector::Zero(std::ssize(sources_)), Vector::Zero(std::ssize(nodes_) + std::ssize(earlier_))};
}

std::size_t TangentGraph::block_count() const { return (ranks_.size() + block_width - 1) / block_width; }

template <class Task>
void TangentGraph::share_out(std::size_t count, const Task& task) {
  constexpr double least_time_for_threads = 2e5;
  const double affordable =
      LinearGraph::memory_budget / static_cast<double>(sizeof(Directions) * (nodes_.size() + adjoint_count_));
  const double wanted = time_ > least_time_for_threads ? thread_count() : 1;
  const int threads = static_cast<int>(std::max(1.0, std::min(affordable, wanted)));
  sweeps_.resize(threads);
  const auto one = [&](std::size_t i, int thread) {
    if (!sweeps_[thread]) sweeps_[thread] = std::make_unique<Sweep>(*this);
    task(i, *sweeps_[thread]);
  };
  run_in_parallel(count, one, threads);
}

Matrix TangentGraph::hessian(const Weights& weights) {
  Matrix result(ranks_.size(), ranks_.size());
  share_out(block_count(), [&](std::size_t block, Sweep& sweep) {
    const auto first = static_cast<Index>(block * block_width);
    sweep.forward(weights, first, [=](Index rank) {
      Directions seed = Directions::zero();
      if (rank < first + block_width) seed.set_one(static_cast<int>(rank - first));
      return seed;
    });
    sweep.backward<false>(weights, first, nullptr, [&](Index rank, const Directions& adjoint) {
      for (Index i = 0; i < block_width && first + i <= rank; ++i)
        result(first + i, rank) = adjoint[static_cast<int>(i)];
    });
  });
  return result;
}

/// The directions are the rows of U. The blocks are dealt to and fro into groups, each with sums of its own, so that
/// the number of threads has no say in the order of the sums.
void TangentGraph::add_slopes(const Weights& weights, const Matrix& upper, double sign, Weights& slopes) {
  constexpr std::size_t most_groups = 8, least_blocks_a_group = 3;
  const std::size_t groups = std::clamp<std::size_t>(block_count() / least_blocks_a_group, 1, most_groups);
  std::vector<Weights> sums(groups);
  share_out(groups, [&](std::size_t group, Sweep& sweep) {
    sums[group] = zero_weights();
    for (std::size_t block = 0; block < block_count(); ++block) {
      const std::size_t turn = block % (2 * groups);
      if (std::min(turn, 2 * groups - 1 - turn) != group) continue;
      const auto first = static_cast<Index>(block * block_width);
      sweep.forward(weights, first, [&](Index rank) {
        Directions seed = Directions::zero();
        for (Index i = 0; i < block_width && first + i <= rank; ++i)
          seed.set(static_cast<int>(i), upper(first + i, rank));
        return seed;
      });
      sweep.backward<true>(weights, first, &sums[group], [](Index /*rank*/, const Directions& /*adjoint*/) {});
    }
  });
  for (const Weights& sum : sums) {
    slopes.edges += 2 * sign * sum.edges;
    slopes.curvatures += 2 * sign * sum.curvatures;
  }
}

}  // namespace admb
