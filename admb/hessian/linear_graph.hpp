#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "admb/tape/linearisation.hpp"

namespace admb {

/// A recording's derivatives at one point, with every partial worked out. Each node's differential is a linear
/// combination of earlier ones, which gives a matrix J from the inputs to the nodes. With the output's second-order
/// terms in the nodes as a sparse matrix C, its Hessian is J' C J. Sweeps carry several directions, across threads.
class LinearGraph {
 public:
  /// The second derivatives of the output that the tape was last differentiated for, in the first `inputs` variables
  /// of the recording. Nothing if an operation knows only its first derivatives. Good until the tape changes.
  [[nodiscard]] static std::optional<LinearGraph> for_hessian(const Tape& tape, std::size_t inputs);
  /// The first derivatives of `outputs`, likewise.
  [[nodiscard]] static std::optional<LinearGraph> for_jacobian(const Tape& tape, std::size_t inputs,
                                                               std::span<const Cell> outputs) {
    return for_jacobian(tape, tape.entries(), inputs, outputs);
  }
  /// The same, where the outputs come from only these first entries of the tape.
  [[nodiscard]] static std::optional<LinearGraph> for_jacobian(const Tape& tape, std::span<const Entry> entries,
                                                               std::size_t inputs, std::span<const Cell> outputs);

  /// The most bytes that the sweeps of all threads take together, unless one sweep in one direction needs more.
  static constexpr double memory_budget = 500e6;

  /// Fills an inputs x inputs matrix.
  void hessian(double* result) const;
  /// Fills an outputs x inputs matrix, column after column.
  void jacobian(double* result) const;
  /// The multiply-adds that one direction of the Hessian costs.
  [[nodiscard]] double work() const;

 private:
  using Nodes = Linearisation::Nodes;
  class Builder;
  template <class Directions>
  class Sweep;

  struct Curvature {
    std::uint32_t earlier, later;
    double weight;
  };
  /// results += coefficients * differentials, once the results' own edges are in.
  struct Product {
    Nodes results;
    Coefficients coefficients;
    std::uint32_t inner;
    std::vector<Term> differentials;

    [[nodiscard]] std::uint32_t end() const { return results.first + results.rows * results.columns; }
  };

  /// With the inputs alone, and room for so many nodes.
  LinearGraph(std::size_t inputs, std::size_t room);

  [[nodiscard]] std::uint32_t node_count() const { return static_cast<std::uint32_t>(edge_ends_.size()); }
  [[nodiscard]] std::span<const Term> edges_of(std::uint32_t node) const {
    return {edges_.data() + edge_ends_[node - 1], edges_.data() + edge_ends_[node]};
  }
  /// For each node, the later node that all its effect passes through, and by what factor. That is itself if it must
  /// stay, and node 0 if it leads to no output and no second-order term. Drops the products that lead to none.
  [[nodiscard]] WorkVector<Term> find_heirs();
  /// Leaves only the nodes that must stay. The others, such as the steps of a long sum, give their edges to their
  /// heirs.
  void condense();
  /// Where a backward sweep keeps each node's adjoint. A node that is done with gives up its place, which is still in
  /// the cache, to another.
  struct AdjointLayout {
    WorkVector<std::uint32_t> places;  ///< By node.
    std::uint32_t place_count;
  };
  [[nodiscard]] AdjointLayout lay_out_adjoints() const;
  /// The input nodes, from the one with the most paths through the graph.
  [[nodiscard]] std::vector<std::uint32_t> inputs_by_reach() const;
  /// For each node, the last place in `order` of an input that it depends on.
  [[nodiscard]] WorkVector<std::uint32_t> last_inputs(std::span<const std::uint32_t> order) const;
  template <class Task>
  void sweep_all_inputs(std::span<const std::uint32_t> order, const Task& task) const;

  std::uint32_t inputs_ = 0;             ///< They are nodes 1 to inputs_.
  WorkVector<std::uint32_t> edge_ends_;  ///< By node.
  WorkVector<Term> edges_;
  std::vector<Product> products_;
  WorkVector<double> diagonal_;       ///< Of C, by node; empty for a Jacobian.
  WorkVector<Curvature> curvatures_;  ///< C's other elements, once for each pair; once condensed, by their later node.
  std::vector<Term> outputs_;
  std::deque<std::vector<double>> kept_;
};

}  // namespace admb
