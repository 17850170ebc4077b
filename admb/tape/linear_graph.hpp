#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

namespace admb {

/// A differential: `scale` times that of a node. Node 0 never moves.
#pragma pack(push, 4)
struct Term {
  std::uint32_t node = 0;
  double scale = 0;
};
#pragma pack(pop)

/// A matrix of plain numbers that lies elsewhere.
struct Coefficients {
  const double* values;
  std::size_t row_step, column_step;

  [[nodiscard]] static Coefficients by_rows(const double* values, std::size_t columns) { return {values, columns, 1}; }
  [[nodiscard]] Coefficients transposed() const { return {values, column_step, row_step}; }
  [[nodiscard]] double operator()(std::size_t i, std::size_t j) const { return values[i * row_step + j * column_step]; }
};

/// A recording's derivatives at one point, with every partial worked out. Each node's differential is a linear
/// combination of earlier ones, which gives a matrix J from the inputs to the nodes. With the output's second-order
/// terms in the nodes as a sparse matrix C, its Hessian is J' C J. Sweeps carry several directions, across threads.
class LinearGraph {
 public:
  /// A matrix of nodes.
  struct Nodes {
    std::uint32_t first, rows, columns, row_step, column_step;

    [[nodiscard]] Nodes transposed() const { return {first, columns, rows, column_step, row_step}; }
    [[nodiscard]] std::uint32_t operator()(std::uint32_t i, std::uint32_t j) const {
      return first + i * row_step + j * column_step;
    }
  };

  /// Fills an inputs x inputs matrix.
  void hessian(double* result) const;
  /// Fills an outputs x inputs matrix, column after column.
  void jacobian(double* result) const;
  /// The multiply-adds that one direction of the Hessian costs.
  [[nodiscard]] double work() const;

 private:
  friend class Linearisation;
  template <class Directions>
  friend class Sweep;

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

  [[nodiscard]] std::uint32_t node_count() const { return static_cast<std::uint32_t>(diagonal_.size()); }
  /// Drops the nodes that lead to no output and no second-order term: among them, the sums that end most objectives.
  void prune();
  /// Where a backward sweep keeps each node's adjoint. A node that is done with gives up its place, which is still in
  /// the cache, to another.
  struct Homes {
    std::vector<std::uint32_t> by_node;
    std::uint32_t count;
  };
  [[nodiscard]] Homes homes_of_adjoints() const;
  /// The input nodes, from the one with the most paths through the graph.
  [[nodiscard]] std::vector<std::uint32_t> inputs_by_reach() const;
  /// For each node, the last place in `order` of an input that it depends on.
  [[nodiscard]] std::vector<std::uint32_t> last_inputs(std::span<const std::uint32_t> order) const;
  template <class Task>
  void sweep_all_inputs(std::span<const std::uint32_t> order, const Task& task) const;

  std::uint32_t inputs_ = 0;            ///< They are nodes 1 to inputs_.
  std::vector<std::size_t> edge_ends_;  ///< By node.
  std::vector<Term> edges_;
  std::vector<Product> products_;
  std::vector<double> diagonal_;       ///< Of C, by node.
  std::vector<Curvature> curvatures_;  ///< C's other elements, once for each pair; once pruned, by their later node.
  std::vector<Term> outputs_;
  std::deque<std::vector<double>> kept_;
};

}  // namespace admb
