#include "admb/tape/linear_graph.hpp"

#include <algorithm>
#include <memory>
#include <ranges>

#include "admb/base/platform.hpp"
#include "admb/device/lanes.hpp"
#include "admb/device/threads.hpp"

namespace admb {
namespace {

/// One node's share of `count` directions.
template <int count>
struct alignas(count == 1 ? 8 : 32) Block {
  static constexpr int width = count;
  using Vector = std::conditional_t<count == 1, double, simd::Doubles>;
  static constexpr int parts = (count + 3) / 4;
  Vector part[parts];

  ADMB_INLINE void add(double weight, const Block& other) {
#pragma GCC unroll 4
    for (int i = 0; i < parts; ++i) part[i] += weight * other.part[i];
  }
  [[nodiscard]] double operator[](int direction) const { return reinterpret_cast<const double*>(part)[direction]; }
  void set_one(int direction) { reinterpret_cast<double*>(part)[direction] = 1; }
};

}  // namespace

/// One thread's sweeps. A node that no direction of the block reaches is marked still, and never touched.
template <class Directions>
class Sweep {
 public:
  explicit Sweep(const LinearGraph& graph) : graph_(graph), tangents_(allocate()), moves_(graph.node_count()) {}

  /// Finds every node's derivative in the inputs from `first`.
  void forward(std::uint32_t first) {
    simd::with_best_instructions([&] {
      std::fill_n(moves_.begin(), graph_.inputs_ + 1, 0);
      for (std::uint32_t i = first; i < std::min<std::uint32_t>(first + Directions::width, graph_.inputs_); ++i) {
        (tangents_[i + 1] = {}).set_one(i - first);
        moves_[i + 1] = 1;
      }
      std::uint32_t node = graph_.inputs_ + 1;
      for (const LinearGraph::Product& product : graph_.products_) {
        for (; node < product.end(); ++node) follow_edges(node);
        multiply(product);
      }
      for (; node < graph_.node_count(); ++node) follow_edges(node);
    });
  }

  /// Carries C times the tangents back to the inputs.
  void backward() {
    if (!adjoints_) adjoints_ = allocate();
    pulled_.assign(graph_.node_count(), 0);
    simd::with_best_instructions([&] {
      for (const auto& [a, b, weight] : graph_.curvatures_) {
        if (moves_[b] != 0) pull(a, weight, tangents_[b]);
        if (moves_[a] != 0) pull(b, weight, tangents_[a]);
      }
      std::uint32_t node = graph_.node_count();
      for (auto product = graph_.products_.rbegin(); product != graph_.products_.rend(); ++product) {
        while (node > product->results.first) pull_edges(--node);
        multiply_transposed(*product);
      }
      while (node > 1) pull_edges(--node);
    });
  }

  [[nodiscard]] double tangent(std::uint32_t node, int direction) const {
    return moves_[node] != 0 ? tangents_[node][direction] : 0;
  }
  [[nodiscard]] double adjoint(std::uint32_t node, int direction) const {
    return pulled_[node] != 0 ? adjoints_[node][direction] : 0;
  }

 private:
  using Blocks = std::unique_ptr<Directions[]>;

  [[nodiscard]] Blocks allocate() const {
    Blocks blocks(new Directions[graph_.node_count()]);
    platform::prefer_large_pages(blocks.get(), graph_.node_count() * sizeof(Directions));
    return blocks;
  }

  [[nodiscard]] std::span<const Term> edges(std::uint32_t node) const {
    return {graph_.edges_.data() + graph_.edge_ends_[node - 1], graph_.edges_.data() + graph_.edge_ends_[node]};
  }

  void follow_edges(std::uint32_t node) {
    Directions total{};
    bool moves = false;
    for (const Term edge : edges(node)) {
      if (moves_[edge.node] == 0) continue;
      total.add(edge.scale, tangents_[edge.node]);
      moves = true;
    }
    moves_[node] = moves ? 1 : 0;
    if (moves) tangents_[node] = total;
  }

  void pull(std::uint32_t node, double weight, const Directions& from) {
    Directions total{};
    if (pulled_[node] != 0) total = adjoints_[node];
    total.add(weight, from);
    adjoints_[node] = total;
    pulled_[node] = 1;
  }

  void pull_edges(std::uint32_t node) {
    if (graph_.diagonal_[node] != 0 && moves_[node] != 0) pull(node, graph_.diagonal_[node], tangents_[node]);
    if (pulled_[node] == 0) return;
    const Directions from = adjoints_[node];
    for (const Term edge : edges(node)) pull(edge.node, edge.scale, from);
  }

  void multiply(const LinearGraph::Product& product) {
    const LinearGraph::Nodes results = product.results;
    for (std::uint32_t j = 0; j < results.columns; ++j) {
      places_.clear();
      gathered_.clear();
      for (std::uint32_t k = 0; k < product.inner; ++k) {
        const Term term = product.differentials[std::size_t{k} * results.columns + j];
        if (moves_[term.node] == 0) continue;
        places_.push_back(k);
        gathered_.emplace_back().add(term.scale, tangents_[term.node]);
      }
      for (std::uint32_t i = 0; !places_.empty() && i < results.rows; ++i) {
        const std::uint32_t node = results(i, j);
        Directions total{};
        if (moves_[node] != 0) total = tangents_[node];
        for (std::size_t k = 0; k < places_.size(); ++k) total.add(product.coefficients(i, places_[k]), gathered_[k]);
        tangents_[node] = total;
        moves_[node] = 1;
      }
    }
  }

  void multiply_transposed(const LinearGraph::Product& product) {
    const LinearGraph::Nodes results = product.results;
    for (std::uint32_t j = 0; j < results.columns; ++j) {
      gathered_.assign(product.inner, {});
      bool any = false;
      for (std::uint32_t i = 0; i < results.rows; ++i) {
        if (pulled_[results(i, j)] == 0) continue;
        const Directions from = adjoints_[results(i, j)];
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
  Blocks tangents_, adjoints_;
  std::vector<std::uint16_t> moves_, pulled_;  // Not bytes, whose stores could alias anything.
  std::vector<std::uint32_t> places_;
  std::vector<Directions> gathered_;
};

/// Calls task(sweep, first, count) after a forward sweep for each block of inputs.
template <class Task>
void LinearGraph::sweep_all_inputs(const Task& task) const {
  const auto run = [&]<class Directions>(Directions /*type*/) {
    const std::size_t blocks = (inputs_ + Directions::width - 1) / Directions::width;
    std::vector<Sweep<Directions>> sweeps;
    sweeps.reserve(thread_count());
    for (int thread = 0; thread < thread_count(); ++thread) sweeps.emplace_back(*this);
    const auto one_block = [&](std::size_t block, int thread) {
      const auto first = static_cast<std::uint32_t>(block * Directions::width);
      sweeps[thread].forward(first);
      task(sweeps[thread], first, std::min<int>(Directions::width, inputs_ - first));
    };
    constexpr double worth_threads = 1e6;
    if (work() * inputs_ > worth_threads) return run_in_parallel(blocks, one_block);
    for (std::size_t block = 0; block < blocks; ++block) one_block(block, 0);
  };
  // The widest block that fits a budget of memory, which is more generous when there are many sweeps to gain on.
  const double budget = std::clamp(4e6 * inputs_, 5e7, 5e8);
  const double affordable = budget / (2.0 * sizeof(double) * node_count());
  if (affordable >= 16 && inputs_ > 8) return run(Block<16>{});
  if (affordable >= 4) return run(Block<4>{});
  run(Block<1>{});
}

void LinearGraph::hessian(double* result) const {
  sweep_all_inputs([&](auto& sweep, std::uint32_t first, int count) {
    sweep.backward();
    for (int direction = 0; direction < count; ++direction) {
      double* row = result + std::size_t{first + direction} * inputs_;
      for (std::uint32_t i = 0; i < inputs_; ++i) row[i] = sweep.adjoint(i + 1, direction);
    }
  });
}

void LinearGraph::jacobian(double* result) const {
  sweep_all_inputs([&](auto& sweep, std::uint32_t first, int count) {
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

void LinearGraph::prune() {
  std::vector<std::uint32_t> renamed(node_count());  // First whether a node is needed, then its new number.
  std::fill_n(renamed.begin(), inputs_ + 1, 1);
  for (const Term output : outputs_) renamed[output.node] = 1;
  for (const Curvature& curvature : curvatures_) renamed[curvature.a] = renamed[curvature.b] = 1;
  for (std::uint32_t node = 0; node < node_count(); ++node) renamed[node] |= diagonal_[node] != 0 ? 1 : 0;
  std::uint32_t node = node_count();
  const auto mark_sources_down_to = [&](std::uint32_t limit) {
    for (; node > limit; --node) {
      for (std::size_t e = edge_ends_[node - 2]; renamed[node - 1] != 0 && e < edge_ends_[node - 1]; ++e)
        renamed[edges_[e].node] = 1;
    }
  };
  for (auto product = products_.rbegin(); product != products_.rend(); ++product) {
    mark_sources_down_to(product->end());
    const std::span results(&renamed[product->results.first], product->end() - product->results.first);
    if (std::ranges::find(results, 1) == results.end()) product->differentials.clear();
    if (!product->differentials.empty()) std::ranges::fill(results, 1);
    for (const Term term : product->differentials) renamed[term.node] = 1;
  }
  mark_sources_down_to(1);
  std::erase_if(products_, [](const Product& product) { return product.differentials.empty(); });

  std::uint32_t kept = 0;
  std::size_t edges_kept = 0;
  for (std::size_t old = 0, edge = 0; old < renamed.size(); ++old) {
    const std::size_t end = edge_ends_[old];
    if (renamed[old] != 0) {
      for (; edge < end; ++edge) edges_[edges_kept++] = {renamed[edges_[edge].node], edges_[edge].scale};
      edge_ends_[kept] = edges_kept;
      diagonal_[kept] = diagonal_[old];
      renamed[old] = kept++;
    }
    edge = end;
  }
  edges_.resize(edges_kept);
  edges_.shrink_to_fit();
  edge_ends_.resize(kept);
  diagonal_.resize(kept);
  for (Term& output : outputs_) output.node = renamed[output.node];
  for (Curvature& curvature : curvatures_) curvature = {renamed[curvature.a], renamed[curvature.b], curvature.weight};
  for (Product& product : products_) {
    product.results.first = renamed[product.results.first];
    for (Term& term : product.differentials) term.node = renamed[term.node];
  }
}

}  // namespace admb
