#pragma once

#include <memory>
#include <span>
#include <vector>

#include "admb/base/matrix.hpp"
#include "admb/tape/tape.hpp"

namespace admb {

/// The Hessian in q effects as J'CJ, and its derivatives, by sweeps that carry 16 directions at a time.
///
/// Each node's differential is a weighted sum of earlier ones, along edges, which gives J. C holds the second-order
/// terms in the nodes. Unlike a LinearGraph it keeps its shape from one point to the next, and only the weights change.
///
/// The effects are ranked from the one that reaches furthest, such as the first year's, and the nodes are sorted by the
/// last effect that they depend on. The Hessian is symmetric and the factor of its weights triangular, so a block of
/// directions needs only the nodes from its own first effect on: in a recursion, half of them on average.
class TangentGraph {
 public:
  struct Pair {
    Index a, b;
  };
  struct Shape {
    Index effects;                   ///< They are the first nodes, and have no edges.
    std::vector<Index> edge_starts;  ///< By node, and then where the last one's end.
    std::vector<Index> sources;      ///< By edge.
  };
  /// The edges' weights, and C: its diagonal by node, and then its other entries.
  struct Weights {
    Vector edges, curvatures;
  };

  /// `pairs` names the entries of C off its diagonal, any number of times. Fills `places` with the place of each among
  /// the curvatures.
  TangentGraph(const Shape& shape, std::span<const Pair> pairs, std::vector<Index>& places);
  TangentGraph(const TangentGraph&) = delete;
  TangentGraph& operator=(const TangentGraph&) = delete;
  ~TangentGraph();

  [[nodiscard]] Weights zero_weights() const;
  /// Each effect's row and column in the matrices below.
  [[nodiscard]] const std::vector<Index>& ranks() const { return ranks_; }

  /// The upper triangle of the Hessian H.
  [[nodiscard]] Matrix hessian(const Weights& weights);
  /// Adds `sign` times the derivatives in the weights of the trace of U H U', where U is upper triangular.
  void add_slopes(const Weights& weights, const Matrix& upper, double sign, Weights& slopes);

  /// Of hessian(), in the units of costs.hpp.
  [[nodiscard]] double time() const { return time_; }

 private:
  class Sweep;

  struct Node {
    Index number;  ///< As it was given.
    Index first_edge, end_edge;
    Index first_pair = 0, end_pair = 0;  ///< Of those in which it is the later node.
    Index adjoint = 0;                   ///< Where a sweep keeps it.
  };
  /// An earlier node, and where a sweep keeps its adjoint.
  struct Source {
    Index node, adjoint = 0;
  };

  void rank_effects(const Shape& shape);
  /// Returns each node's new place.
  std::vector<Index> sort_nodes(const Shape& shape);
  void add_pairs(std::span<const Pair> pairs, const std::vector<Index>& new_places, std::vector<Index>& places);
  void lay_out_adjoints();
  [[nodiscard]] std::size_t block_count() const;
  /// Calls task(i, sweep) for i below `count`, on as many threads as pay.
  template <class Task>
  void share_out(std::size_t count, const Task& task);

  std::vector<Index> ranks_;
  std::vector<Node> nodes_;
  /// By rank, the effect's node, after which come those whose last effect it is. It ends with the number of nodes.
  std::vector<Index> rank_starts_;
  std::vector<Source> sources_;  ///< By edge.
  std::vector<Source> earlier_;  ///< By pair.
  Index adjoint_count_ = 0;
  double time_ = 0;
  std::vector<std::unique_ptr<Sweep>> sweeps_;  ///< By thread.
};

}  // namespace admb
