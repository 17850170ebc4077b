#pragma once

#include <optional>

#include "admb/laplace/sweeps/step_sweeps.hpp"
#include "admb/laplace/sweeps/tangent_graph.hpp"
#include "admb/sparse/sparse_cholesky.hpp"

namespace admb {

/// The Hessian of some steps in the effects, and the derivatives of a weighted sum of its entries. It turns the steps'
/// partials into the weights of a TangentGraph, and slopes in those weights back into slopes of the steps.
///
/// A step that moves with only one node of that graph is a multiple of it, and needs no node of its own. Nor does one
/// that only sums lead from to the objective, or one that is only a term of a sum: its edges become that sum's.
class SweptHessian {
 public:
  explicit SweptHessian(StepSweeps& sweeps);

  /// The lower triangle, with the diagonal first.
  [[nodiscard]] static std::vector<Position> pattern(Index effects);

  /// In the order of the pattern. The sweeps must have their adjoints.
  [[nodiscard]] Vector entries();
  /// Adds to the sweeps' slopes and tangents those of the last entries times `seeds`.
  void seed(const Vector& seeds);

  /// Of entries(), in the units of costs.hpp.
  [[nodiscard]] double time() const;

 private:
  using Step = EffectSteps::Step;

  struct Role {
    enum Differential : std::uint8_t { unwanted, multiple, own_node, merged };

    Differential differential = unwanted;
    bool curves = false;  ///< It adds second-order terms to the objective.
    Index term = 0;       ///< The link of the sum that it is merged into.
  };

  void find_roles();
  /// By slot, the link of a sum that is its only use; or else none.
  [[nodiscard]] std::vector<Index> find_single_terms() const;
  /// Returns each slot's node.
  std::vector<Index> find_nodes(TangentGraph::Shape& shape);
  /// Calls visit(i, j, place among the curvatures, how often the term counts there) for each two moving operands.
  template <int arity, class Visit>
  void for_each_curvature(const Step& step, const Visit& visit) const;
  void find_weights();
  [[nodiscard]] TangentGraph::Weights weight_slopes(const Vector& seeds);
  /// Returns the slope in a link's partial, and adds that in its source's scale.
  [[nodiscard]] double pass_through_link(Index link, double slope);
  void pass_through_differential(const Step& step, Role role, const Vector& edge_slopes);
  void pass_to_factor(Index link, double in_partial);
  template <int arity>
  void pass_through_curvature(const Step& step, const Vector& curvature_slopes);

  StepSweeps& sweeps_;
  std::vector<Role> roles_;              ///< By step.
  std::vector<Index> edges_;             ///< By link of a step that is merged or has a node of its own.
  std::vector<Index> curvature_places_;  ///< By second partial.
  Index node_count_ = 0;
  std::optional<TangentGraph> graph_;

  TangentGraph::Weights weights_;
  /// By slot, its differential over that of its node; 0 if it is fixed. And the slopes in those.
  std::vector<double> scales_, scale_slopes_;
  Vector diagonal_;  ///< Of the last Hessian, by rank.
};

}  // namespace admb
