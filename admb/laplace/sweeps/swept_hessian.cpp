#include "admb/laplace/sweeps/swept_hessian.hpp"

#include <algorithm>
#include <numeric>

#include "admb/hessian/dense.hpp"
#include "admb/tape/rules.hpp"

namespace admb {
namespace {

constexpr Index none = UINT32_MAX;

/// Calls visit(row, column) for the lower triangle, with the diagonal first.
template <class Visit>
void for_each_entry(Index size, const Visit& visit) {
  for (Index i = 0; i < size; ++i) visit(i, i);
  for (Index column = 0; column < size; ++column) {
    for (Index row = column + 1; row < size; ++row) visit(row, column);
  }
}

}  // namespace

std::vector<Position> SweptHessian::pattern(Index effects) {
  std::vector<Position> positions;
  for_each_entry(effects, [&](Index row, Index column) { positions.push_back({row, column}); });
  return positions;
}

SweptHessian::SweptHessian(StepSweeps& sweeps)
    : sweeps_(sweeps),
      roles_(sweeps.steps.size()),
      edges_(sweeps.sources.size()),
      curvature_places_(sweeps.second_count, none),
      scales_(sweeps.values.size()),
      scale_slopes_(sweeps.values.size()) {
  find_roles();
  TangentGraph::Shape shape{sweeps.effects, std::vector<Index>(sweeps.effects + 1), {}};
  const std::vector<Index> nodes = find_nodes(shape);
  node_count_ = static_cast<Index>(shape.edge_starts.size() - 1);

  std::vector<TangentGraph::Pair> pairs;
  std::vector<Index> seconds_of_pairs;
  for (std::size_t number = 0; number < roles_.size(); ++number) {
    const Step& step = sweeps.steps[number];
    for (int j = 0; roles_[number].curves && j < step.arity(); ++j) {
      for (int i = 0; i <= j; ++i) {
        const Index a = nodes[sweeps.sources[step.first_link + i]];
        const Index b = nodes[sweeps.sources[step.first_link + j]];
        const bool is_always_zero = step.is_product() && i == j;
        if (a == none || b == none || is_always_zero) continue;
        const Index second = step.first_second + place_of_pair(i, j);
        if (a == b) {
          curvature_places_[second] = a;
        } else {
          pairs.push_back({a, b});
          seconds_of_pairs.push_back(second);
        }
      }
    }
  }
  std::vector<Index> places;
  graph_.emplace(shape, pairs, places);
  for (std::size_t pair = 0; pair < places.size(); ++pair) curvature_places_[seconds_of_pairs[pair]] = places[pair];
  weights_ = graph_->zero_weights();
}

void SweptHessian::find_roles() {
  enum Need : std::uint8_t { unused, summed, followed };
  std::vector<Need> needs(sweeps_.values.size(), unused);
  needs[sweeps_.objective_slot] = summed;
  for (std::size_t number = roles_.size(); number-- > 0;) {
    const Step& step = sweeps_.steps[number];
    const Need need = needs[step.result];
    if (need == unused) continue;
    roles_[number] = {need == followed ? Role::multiple : Role::unwanted, step.kind != Step::Kind::sum};
    for (Index link = step.first_link; link < step.end_link; ++link) {
      Need& of_source = needs[sweeps_.sources[link]];
      of_source = std::max(of_source, roles_[number].curves ? followed : need);
    }
  }
}

std::vector<Index> SweptHessian::find_single_terms() const {
  std::vector<Index> terms(sweeps_.values.size(), none);
  std::vector<bool> is_used(terms.size());
  for (std::size_t number = 0; number < roles_.size(); ++number) {
    if (roles_[number].differential == Role::unwanted && !roles_[number].curves) continue;
    const Step& step = sweeps_.steps[number];
    for (Index link = step.first_link; link < step.end_link; ++link) {
      const Index source = sweeps_.sources[link];
      terms[source] = is_used[source] || step.kind != Step::Kind::sum ? none : link;
      is_used[source] = true;
    }
  }
  return terms;
}

std::vector<Index> SweptHessian::find_nodes(TangentGraph::Shape& shape) {
  std::vector<Index> nodes(sweeps_.values.size(), none);
  std::iota(&nodes[EffectSteps::first_effect], &nodes[EffectSteps::first_effect] + shape.effects, 0);
  std::fill_n(&scales_[EffectSteps::first_effect], shape.effects, 1.0);
  const std::vector<Index> single_terms = find_single_terms();
  std::vector<const Step*> merged_steps(nodes.size());  // By slot.
  std::vector<Index> last_edges(shape.effects, none);   // By node, the last edge from it.
  const auto add_edges = [&](const Step& step) {
    const Index first_edge = shape.edge_starts.back();
    for (Index link = step.first_link; link < step.end_link; ++link) {
      edges_[link] = first_edge;  // A source with no node has a scale of 0, and adds nothing to it.
      const Index node = nodes[sweeps_.sources[link]];
      if (node == none) continue;
      Index& edge = last_edges[node];
      if (edge < first_edge || edge >= shape.sources.size() || shape.sources[edge] != node) {
        edge = checked(shape.sources.size());
        shape.sources.push_back(node);
      }
      edges_[link] = edge;
    }
  };
  for (std::size_t number = 0; number < roles_.size(); ++number) {
    Role& role = roles_[number];
    if (role.differential == Role::unwanted) continue;
    const Step& step = sweeps_.steps[number];
    const Index first_edge = shape.edge_starts.back();
    add_edges(step);
    role.term = single_terms[step.result];
    for (Index link = step.first_link; link < step.end_link; ++link) {
      if (const Step* merged = merged_steps[sweeps_.sources[link]]) {
        add_edges(*merged);
        role.term = none;
      }
    }
    if (shape.sources.size() <= first_edge + 1) {
      nodes[step.result] = shape.sources.size() == first_edge ? none : shape.sources.back();
      shape.sources.resize(first_edge);
    } else if (role.term != none) {
      role.differential = Role::merged;
      merged_steps[step.result] = &step;
      shape.sources.resize(first_edge);
    } else {
      role.differential = Role::own_node;
      nodes[step.result] = checked(last_edges.size());
      scales_[step.result] = 1;
      last_edges.push_back(none);
      shape.edge_starts.push_back(checked(shape.sources.size()));
    }
  }
  return nodes;
}

template <int arity, class Visit>
ADMB_INLINE void SweptHessian::for_each_curvature(const Step& step, const Visit& visit) const {
#pragma GCC unroll 3
  for (int j = 0; j < arity; ++j) {
#pragma GCC unroll 3
    for (int i = 0; i <= j; ++i) {
      const Index place = curvature_places_[step.first_second + place_of_pair(i, j)];
      if (place != none) visit(i, j, place, i != j && place < node_count_ ? 2 : 1);
    }
  }
}

void SweptHessian::find_weights() {
  sweeps_.need_seconds();
  weights_.edges.setZero();
  weights_.curvatures.setZero();
  const Index* sources = sweeps_.sources.data();
  for (std::size_t number = 0; number < roles_.size(); ++number) {
    const Step& step = sweeps_.steps[number];
    const Role role = roles_[number];
    const auto share = [&](Index link) { return rules::times(scales_[sources[link]], sweeps_.partials[link]); };
    if (role.differential == Role::multiple) {
      double scale = 0;
      for (Index link = step.first_link; link < step.end_link; ++link) scale += share(link);
      scales_[step.result] = scale;
    } else if (role.differential != Role::unwanted) {
      const double factor = role.differential == Role::merged ? sweeps_.partials[role.term] : 1;
      for (Index link = step.first_link; link < step.end_link; ++link)
        weights_.edges[edges_[link]] += factor * share(link);
    }
    const double adjoint = sweeps_.adjoints[step.result];
    if (!role.curves || adjoint == 0) continue;
    step.with_arity([&]<int arity>() {
      for_each_curvature<arity>(step, [&](int i, int j, Index place, double count) {
        const double both = scales_[sources[step.first_link + i]] * scales_[sources[step.first_link + j]];
        weights_.curvatures[place] +=
            rules::times(both, count * adjoint * sweeps_.seconds[step.first_second + place_of_pair(i, j)]);
      });
    });
  }
}

Vector SweptHessian::entries() {
  find_weights();
  const Matrix upper = graph_->hessian(weights_);
  diagonal_ = upper.diagonal();
  const std::vector<Index>& ranks = graph_->ranks();
  Vector result(place_of_pair(0, static_cast<int>(sweeps_.effects)));
  double* entry = result.data();
  for_each_entry(sweeps_.effects, [&](Index row, Index column) {
    *entry++ = upper(std::min(ranks[row], ranks[column]), std::max(ranks[row], ranks[column]));
  });
  return result;
}

/// With the seeds as a symmetric matrix W = U'U, the weighted sum is the trace of U H U'. The log-determinant's W is
/// half the inverse of H. Any other is the difference between a positive definite matrix and a diagonal one.
TangentGraph::Weights SweptHessian::weight_slopes(const Vector& seeds) {
  const std::vector<Index>& ranks = graph_->ranks();
  Matrix symmetric = Matrix::Zero(sweeps_.effects, sweeps_.effects);
  const double* seed = seeds.data();
  for_each_entry(sweeps_.effects, [&](Index row, Index column) {
    symmetric(std::min(ranks[row], ranks[column]), std::max(ranks[row], ranks[column])) =
        *seed++ / (row == column ? 1 : 2);
  });
  TangentGraph::Weights slopes = graph_->zero_weights();
  std::optional<CholeskyFactor> factor = CholeskyFactor::of(symmetric);
  if (!factor) {
    // This shift makes the diagonal dominant, in units in which H's own diagonal is 1.
    const Vector units = (diagonal_.array() == 0).select(1.0, diagonal_.cwiseAbs().cwiseSqrt());
    const Matrix sizes = symmetric.cwiseAbs() + symmetric.cwiseAbs().transpose();
    const double largest = (sizes * units).cwiseProduct(units).maxCoeff();
    if (largest == 0) return slopes;
    const Vector roots = std::sqrt(2 * largest) * units.cwiseInverse();
    graph_->add_slopes(weights_, roots.asDiagonal(), -1, slopes);
    symmetric.diagonal() += roots.cwiseAbs2();
    factor = CholeskyFactor::of(symmetric);
  }
  graph_->add_slopes(weights_, factor ? factor->upper() : Matrix(symmetric * NAN), 1, slopes);
  return slopes;
}

ADMB_INLINE double SweptHessian::pass_through_link(Index link, double slope) {
  const Index source = sweeps_.sources[link];
  scale_slopes_[source] += rules::times(slope, sweeps_.partials[link]);
  return rules::times(slope, scales_[source]);
}

ADMB_INLINE void SweptHessian::pass_to_factor(Index link, double in_partial) {
  if (const Index factor = sweeps_.factors[link]; factor != EffectSteps::slot_of_one)
    sweeps_.slopes[factor] += in_partial * sweeps_.numbers[link];
}

ADMB_INLINE void SweptHessian::pass_through_differential(const Step& step, Role role, const Vector& edge_slopes) {
  const double of_scale = scale_slopes_[step.result];
  const double factor = role.differential == Role::merged ? sweeps_.partials[role.term] : 1;
  const auto in_partial = [&](Index link) {
    return pass_through_link(link, role.differential == Role::multiple ? of_scale : factor * edge_slopes[edges_[link]]);
  };
  if (step.kind == Step::Kind::sum) {
    for (Index link = step.first_link; link < step.end_link; ++link) pass_to_factor(link, in_partial(link));
  } else {
    step.with_arity([&]<int arity>() {
      std::array<double, arity> in_partials{};
#pragma GCC unroll 3
      for (int i = 0; i < arity; ++i) in_partials[i] = in_partial(step.first_link + i);
      sweeps_.pass_through_partials(step, in_partials);
    });
  }
  if (role.differential != Role::merged || sweeps_.factors[role.term] == EffectSteps::slot_of_one) return;
  double in_factor = 0;
  for (Index link = step.first_link; link < step.end_link; ++link)
    in_factor += edge_slopes[edges_[link]] * rules::times(scales_[sweeps_.sources[link]], sweeps_.partials[link]);
  pass_to_factor(role.term, in_factor);
}

template <int arity>
ADMB_INLINE void SweptHessian::pass_through_curvature(const Step& step, const Vector& curvature_slopes) {
  const double adjoint = sweeps_.adjoints[step.result];
  const Index* sources = &sweeps_.sources[step.first_link];
  const bool has_thirds = adjoint != 0 && !step.is_product();
  std::array<double, place_of_triple(0, 0, arity)> thirds{};
  if (has_thirds) sweeps_.find_thirds(step, thirds.data());
  for_each_curvature<arity>(step, [&](int i, int j, Index place, double count) {
    const double slope = count * curvature_slopes[place];
    const double second = sweeps_.seconds[step.first_second + place_of_pair(i, j)];
    const double both = slope * scales_[sources[i]] * scales_[sources[j]];
    sweeps_.tangents[step.result] += rules::times(both, second);
    scale_slopes_[sources[i]] += rules::times(slope * adjoint * scales_[sources[j]], second);
    scale_slopes_[sources[j]] += rules::times(slope * adjoint * scales_[sources[i]], second);
    if (!has_thirds || both == 0) return;
#pragma GCC unroll 3
    for (int k = 0; k < arity; ++k) {
      const int third = place_of_triple(std::min(i, k), std::clamp(k, i, j), std::max(j, k));
      sweeps_.slopes[sources[k]] += both * adjoint * thirds[third];
    }
  });
}

void SweptHessian::seed(const Vector& seeds) {
  const TangentGraph::Weights slopes = weight_slopes(seeds);
  std::ranges::fill(scale_slopes_, 0.0);
  for (std::size_t number = roles_.size(); number-- > 0;) {
    const Step& step = sweeps_.steps[number];
    const Role role = roles_[number];
    if (role.differential != Role::unwanted) pass_through_differential(step, role, slopes.edges);
    if (role.curves) step.with_arity([&]<int arity>() { pass_through_curvature<arity>(step, slopes.curvatures); });
  }
}

double SweptHessian::time() const { return sweeps_.time + graph_->time(); }

}  // namespace admb
