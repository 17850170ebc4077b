// Makes a LinearGraph as small as it cheaply can be, before it is swept once for each block of inputs.
#include <algorithm>
#include <numeric>
#include <utility>

#include "admb/hessian/linear_graph.hpp"

namespace admb {

WorkVector<Term> LinearGraph::find_heirs() {
  WorkVector<Term> heirs(node_count(), Term{});
  const auto keep = [&](std::uint32_t node) { heirs[node] = {node, 1}; };
  for (std::uint32_t input = 1; input <= inputs_; ++input) keep(input);
  for (const Term output : outputs_) keep(output.node);
  for (const Curvature& curvature : curvatures_) {
    keep(curvature.earlier);
    keep(curvature.later);
  }
  for (std::uint32_t node = 0; node < diagonal_.size(); ++node) {
    if (diagonal_[node] != 0) keep(node);
  }

  std::uint32_t node = node_count();
  const auto pass_down_to = [&](std::uint32_t limit) {
    while (node > limit) {
      const Term heir = heirs[--node];
      if (heir.node == 0) continue;
      for (const Term edge : edges_of(node)) {
        const Term known = heirs[edge.node];
        const bool has_one_heir = known.node == 0 || known.node == heir.node;
        heirs[edge.node] = has_one_heir ? Term{heir.node, known.scale + heir.scale * edge.scale} : Term{edge.node, 1};
      }
    }
  };
  for (auto product = products_.rbegin(); product != products_.rend(); ++product) {
    pass_down_to(product->end());
    const auto is_needed = [](Term heir) { return heir.node != 0; };
    if (std::none_of(heirs.begin() + product->results.first, heirs.begin() + product->end(), is_needed)) {
      product->differentials.clear();
      continue;
    }
    for (std::uint32_t result = product->results.first; result < product->end(); ++result) keep(result);
    for (const Term term : product->differentials) keep(term.node);
  }
  pass_down_to(1);
  std::erase_if(products_, [](const Product& product) { return product.differentials.empty(); });
  return heirs;
}

void LinearGraph::condense() {
  const WorkVector<Term> heirs = find_heirs();
  // A node that stays has a new number; any other has 0. Its edges start where those of the nodes before it end.
  WorkVector<std::uint32_t> renamed(node_count(), 0);
  WorkVector<std::uint32_t> ends(1, 0);
  ends.reserve(node_count());
  const auto for_each_lasting_edge = [&](std::uint32_t node, const auto& visit) {
    if (heirs[node].node == 0) return;
    for (const Term edge : edges_of(node)) {
      if (renamed[edge.node] != 0) visit(edge);
    }
  };
  std::uint32_t edge_count = 0;
  for (std::uint32_t node = 1; node < node_count(); ++node) {
    // Until a node is reached, its place in `renamed` counts the edges that it has inherited.
    for_each_lasting_edge(node, [&](Term /*edge*/) { ++renamed[heirs[node].node]; });
    if (heirs[node].node != node) continue;
    if (!diagonal_.empty()) diagonal_[ends.size()] = diagonal_[node];
    ends.push_back(edge_count);
    edge_count += std::exchange(renamed[node], static_cast<std::uint32_t>(ends.size() - 1));
  }
  WorkVector<Term> edges(edge_count);
  for (std::uint32_t node = 1; node < node_count(); ++node) {
    const Term heir = heirs[node];
    for_each_lasting_edge(node, [&](Term edge) {
      edges[ends[renamed[heir.node]]++] = {renamed[edge.node], heir.scale * edge.scale};
    });
  }
  edges_ = std::move(edges);
  edge_ends_ = std::move(ends);
  if (!diagonal_.empty()) diagonal_.resize(node_count());

  for (Term& output : outputs_) output.node = renamed[output.node];
  for (Product& product : products_) {
    product.results.first = renamed[product.results.first];
    for (Term& term : product.differentials) term.node = renamed[term.node];
  }
  WorkVector<std::size_t> places(node_count() + 1, 0);
  for (const Curvature& curvature : curvatures_) ++places[renamed[curvature.later] + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  for (const auto& [earlier, later, weight] : std::exchange(curvatures_, WorkVector<Curvature>(curvatures_.size())))
    curvatures_[places[renamed[later]]++] = {renamed[earlier], renamed[later], weight};
}

}  // namespace admb
