#include "admb/hessian/linear_graph.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "admb/hessian/direction_block.hpp"
#include "admb/simd/threads.hpp"

namespace admb {

/// One thread's sweeps. A node that no direction of the block reaches is marked still, and never touched.
template <class Directions>
class LinearGraph::Sweep {
 public:
  explicit Sweep(const LinearGraph& graph) : graph_(graph), tangents_(graph.node_count()), moves_(graph.node_count()) {}

  /// Finds every node's derivative in these input nodes.
  void forward(std::span<const std::uint32_t> inputs) {
    simd::with_best_instructions([&] {
      std::fill_n(moves_.begin(), graph_.inputs_ + 1, 0);
      for (int direction = 0; direction < std::ssize(inputs); ++direction) {
        tangents_[inputs[direction]] = Directions::zero();
        tangents_[inputs[direction]].set_one(direction);
        moves_[inputs[direction]] = 1;
      }
      std::uint32_t node = graph_.inputs_ + 1;
      for (const Product& product : graph_.products_) {
        for (; node < product.end(); ++node) follow_edges(node);
        multiply(product);
      }
      for (; node < graph_.node_count(); ++node) follow_edges(node);
    });
  }

  /// Carries C times the tangents back to the inputs, but only through nodes whose `last` is at least `first`.
  void backward(const AdjointLayout& layout, std::span<const std::uint32_t> last, std::uint32_t first) {
    adjoints_.resize(layout.place_count);
    adjoint_places_ = layout.places.data();
    pulled_.resize(graph_.node_count());
    simd::with_best_instructions([&] {
      std::ranges::transform(last, pulled_.begin(),
                             [=](std::uint32_t rank) { return rank < first ? unwanted : empty; });
      std::uint32_t node = graph_.node_count();
      auto curvature = graph_.curvatures_.rbegin();
      const auto pull_down_to = [&](std::uint32_t limit) {
        while (node > limit) {
          for (--node; curvature != graph_.curvatures_.rend() && curvature->later == node; ++curvature) {
            if (moves_[node] != 0) pull(curvature->earlier, curvature->weight, tangents_[node]);
            if (moves_[curvature->earlier] != 0) pull(node, curvature->weight, tangents_[curvature->earlier]);
          }
          pull_edges(node);
        }
      };
      for (auto product = graph_.products_.rbegin(); product != graph_.products_.rend(); ++product) {
        pull_down_to(product->results.first);
        multiply_transposed(*product);
      }
      pull_down_to(1);
    });
  }

  [[nodiscard]] double tangent(std::uint32_t node, int direction) const {
    return moves_[node] != 0 ? tangents_[node][direction] : 0;
  }
  [[nodiscard]] double adjoint(std::uint32_t node, int direction) const {
    return pulled_[node] == filled ? adjoints_[adjoint_places_[node]][direction] : 0;
  }

 private:
  enum Adjoint : std::uint16_t { empty, filled, unwanted };

  void follow_edges(std::uint32_t node) {
    Directions total = Directions::zero();
    bool moves = false;
    for (const Term edge : graph_.edges_of(node)) {
      if (moves_[edge.node] == 0) continue;
      total.add(edge.scale, tangents_[edge.node]);
      moves = true;
    }
    moves_[node] = moves ? 1 : 0;
    if (moves) tangents_[node] = total;
  }

  void pull(std::uint32_t node, double weight, const Directions& from) {
    if (pulled_[node] == unwanted) return;
    Directions& adjoint = adjoints_[adjoint_places_[node]];
    Directions total = pulled_[node] == filled ? adjoint : Directions::zero();
    total.add(weight, from);
    adjoint = total;
    pulled_[node] = filled;
  }

  void pull_edges(std::uint32_t node) {
    const bool bends = moves_[node] != 0 && graph_.diagonal_[node] != 0;
    if (pulled_[node] == unwanted || (pulled_[node] == empty && !bends)) return;
    if (bends) pull(node, graph_.diagonal_[node], tangents_[node]);
    const Directions from = adjoints_[adjoint_places_[node]];
    for (const Term edge : graph_.edges_of(node)) pull(edge.node, edge.scale, from);
  }

  void multiply(const Product& product) {
    const Nodes results = product.results;
    for (std::uint32_t j = 0; j < results.columns; ++j) {
      moving_rows_.clear();
      gathered_.clear();
      for (std::uint32_t k = 0; k < product.inner; ++k) {
        const Term term = product.differentials[std::size_t{k} * results.columns + j];
        if (moves_[term.node] == 0) continue;
        moving_rows_.push_back(k);
        gathered_.emplace_back().add(term.scale, tangents_[term.node]);
      }
      for (std::uint32_t i = 0; !moving_rows_.empty() && i < results.rows; ++i) {
        const std::uint32_t node = results(i, j);
        Directions total = Directions::zero();
        if (moves_[node] != 0) total = tangents_[node];
        for (std::size_t k = 0; k < moving_rows_.size(); ++k)
          total.add(product.coefficients(i, moving_rows_[k]), gathered_[k]);
        tangents_[node] = total;
        moves_[node] = 1;
      }
    }
  }

  void multiply_transposed(const Product& product) {
    const Nodes results = product.results;
    for (std::uint32_t j = 0; j < results.columns; ++j) {
      gathered_.assign(product.inner, {});
      bool any = false;
      for (std::uint32_t i = 0; i < results.rows; ++i) {
        if (pulled_[results(i, j)] != filled) continue;
        const Directions from = adjoints_[adjoint_places_[results(i, j)]];
        for (std::uint32_t k = 0; k < product.inner; ++k) gathered_[k].add(product.coefficients(i, k), from);
        any = true;
      }
      for (std::uint32_t k = 0; any && k < product.inner; ++k) {
        const Term term = product.differentials[std::size_t{k} * results.columns + j];
        if (term.node != 0) pull(term.node, term.scale, gathered_[k]);
      }
    }
  }

  const LinearGraph& graph_;
  WorkVector<Directions> tangents_, adjoints_;
  const std::uint32_t* adjoint_places_ = nullptr;
  WorkVector<std::uint16_t> moves_, pulled_;  // Not bytes, whose stores could alias anything.
  std::vector<std::uint32_t> moving_rows_;    ///< Of a product's differentials, in one column.
  std::vector<Directions> gathered_;
};

/// Calls task(sweep, first, count) after a forward sweep for each block of the input nodes in `order`.
template <class Task>
void LinearGraph::sweep_all_inputs(std::span<const std::uint32_t> order, const Task& task) const {
  // A tangent for each node, and adjoints, which share their places, for about half as many.
  const double bytes_a_direction = 1.5 * sizeof(double) * node_count();
  const auto run = [&]<class Directions>(const Directions& /*type*/) {
    constexpr double least_work_for_threads = 1e6;  // Multiply-adds.
    const std::size_t blocks = (inputs_ + Directions::width - 1) / Directions::width;
    const double affordable_sweeps = memory_budget / (bytes_a_direction * Directions::width);
    const double wanted_sweeps = work() * inputs_ > least_work_for_threads ? thread_count() : 1;
    const int threads = static_cast<int>(std::max(1.0, std::min(affordable_sweeps, wanted_sweeps)));
    std::vector<std::optional<Sweep<Directions>>> sweeps(threads);
    const auto one_block = [&](std::size_t block, int thread) {
      Sweep<Directions>& sweep = sweeps[thread] ? *sweeps[thread] : sweeps[thread].emplace(*this);
      const auto first = static_cast<std::uint32_t>(block * Directions::width);
      const int count = std::min<int>(Directions::width, inputs_ - first);
      sweep.forward(order.subspan(first, count));
      task(sweep, first, count);
    };
    run_in_parallel(blocks, one_block, threads);
  };
  // The widest block that one sweep can afford. Fresh memory is slow to touch, so a sweep gets more of it the more
  // inputs there are to gain on. The number of threads has no say in the width, and so none in the result.
  constexpr double bytes_an_input = 4e6;
  constexpr double least_bytes = 50e6;
  const double affordable_width = std::clamp(bytes_an_input * inputs_, least_bytes, memory_budget) / bytes_a_direction;
  if (affordable_width >= 16 && inputs_ > 8) return run(DirectionBlock<16>{});
  if (affordable_width >= 4) return run(DirectionBlock<4>{});
  run(DirectionBlock<1>{});
}

std::vector<std::uint32_t> LinearGraph::inputs_by_reach() const {
  WorkVector<double> paths(node_count(), 1);
  std::uint32_t node = node_count();
  const auto count_down_to = [&](std::uint32_t limit) {
    for (; node > limit; --node) {
      for (const Term edge : edges_of(node - 1)) paths[edge.node] += paths[node - 1];
    }
  };
  for (auto product = products_.rbegin(); product != products_.rend(); ++product) {
    count_down_to(product->end());
    const double through = std::accumulate(&paths[product->results.first], paths.data() + product->end(), 0.0);
    for (const Term term : product->differentials) paths[term.node] += through / product->results.columns;
  }
  count_down_to(1);
  std::vector<std::uint32_t> order(inputs_);
  std::iota(order.begin(), order.end(), 1);
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t input) { return paths[input]; });
  return order;
}

WorkVector<std::uint32_t> LinearGraph::last_inputs(std::span<const std::uint32_t> order) const {
  WorkVector<std::uint32_t> last(node_count(), 0);
  for (std::uint32_t rank = 0; rank < inputs_; ++rank) last[order[rank]] = rank;
  std::uint32_t node = inputs_ + 1;
  const auto follow_up_to = [&](std::uint32_t limit) {
    for (; node < limit; ++node) {
      for (const Term edge : edges_of(node)) last[node] = std::max(last[node], last[edge.node]);
    }
  };
  for (const Product& product : products_) {
    follow_up_to(product.end());
    std::uint32_t latest = 0;
    for (const Term term : product.differentials) latest = std::max(latest, last[term.node]);
    for (std::uint32_t result = product.results.first; result < product.end(); ++result)
      last[result] = std::max(last[result], latest);
  }
  follow_up_to(node_count());
  return last;
}

LinearGraph::AdjointLayout LinearGraph::lay_out_adjoints() const {
  constexpr std::uint32_t none = UINT32_MAX;
  AdjointLayout layout{WorkVector<std::uint32_t>(node_count(), none), 0};
  std::vector<std::uint32_t> vacant;
  const auto give_place = [&](std::uint32_t node) {
    if (layout.places[node] != none) return;
    layout.places[node] = vacant.empty() ? layout.place_count++ : vacant.back();
    if (!vacant.empty()) vacant.pop_back();
  };
  std::uint32_t node = node_count();
  auto curvature = curvatures_.rbegin();
  const auto visit_down_to = [&](std::uint32_t limit, bool vacates) {
    while (node > limit) {
      for (give_place(--node); curvature != curvatures_.rend() && curvature->later == node; ++curvature)
        give_place(curvature->earlier);
      for (const Term edge : edges_of(node)) give_place(edge.node);
      if (vacates) vacant.push_back(layout.places[node]);
    }
  };
  for (auto product = products_.rbegin(); product != products_.rend(); ++product) {
    visit_down_to(product->end(), true);
    visit_down_to(product->results.first, false);
    for (const Term term : product->differentials) give_place(term.node);
    const bool shares_results = product + 1 != products_.rend() && product[1].results.first == product->results.first;
    if (!shares_results)
      vacant.insert(vacant.end(), &layout.places[product->results.first], layout.places.data() + product->end());
  }
  visit_down_to(inputs_ + 1, true);
  visit_down_to(1, false);
  return layout;
}

/// By symmetry, a block of directions needs only the inputs from its own on. With the far-reaching ones first, such as
/// those of a model's early years, the backward sweep can then skip all that depends on them alone.
void LinearGraph::hessian(double* result) const {
  const std::vector<std::uint32_t> order = inputs_by_reach();
  const WorkVector<std::uint32_t> last = last_inputs(order);
  const AdjointLayout layout = lay_out_adjoints();
  std::fill_n(result, std::size_t{inputs_} * inputs_, 0.0);
  sweep_all_inputs(order, [&](auto& sweep, std::uint32_t first, int count) {
    sweep.backward(layout, last, first);
    for (int direction = 0; direction < count; ++direction) {
      const std::size_t i = order[first + direction] - 1;
      for (const std::uint32_t input : std::span(order).subspan(first + direction)) {
        // A large Hessian is mostly zeros, and its mirror image is slow to write.
        if (const double element = sweep.adjoint(input, direction); element != 0)
          result[i * inputs_ + input - 1] = result[(input - std::size_t{1}) * inputs_ + i] = element;
      }
    }
  });
}

void LinearGraph::jacobian(double* result) const {
  std::vector<std::uint32_t> order(inputs_);
  std::iota(order.begin(), order.end(), 1);
  sweep_all_inputs(order, [&](auto& sweep, std::uint32_t first, int count) {
    for (int direction = 0; direction < count; ++direction) {
      double* column = result + (first + direction) * outputs_.size();
      for (const Term output : outputs_) *column++ = output.scale * sweep.tangent(output.node, direction);
    }
  });
}

double LinearGraph::work() const {
  auto total = static_cast<double>(edges_.size() + curvatures_.size() + node_count());
  for (const Product& product : products_)
    total += static_cast<double>(product.differentials.size()) * product.results.rows;
  return 2 * total;
}

}  // namespace admb
