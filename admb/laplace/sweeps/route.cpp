#include "admb/laplace/sweeps/route.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

namespace admb {
namespace {

/// Sweeps keep several dense matrices over the effects.
constexpr Index most_swept_effects = 3000;
/// Both routes give only the nodes that move with several others a row of derivatives in the effects. Those are the
/// bases of Differentials. A row's length is estimated from a sample of so many effects.
constexpr Index sampled_effects = 64;

/// What the work of each route grows with.
struct RouteCounts {
  double steps = 0, kernels = 0;  ///< That depend on the effects.
  double edges = 0;               ///< Between bases, and of second-order terms.
  double written = 0;             ///< Nodes that the rows and the Hessian of a derived graph take.
  double multiplied = 0;          ///< Multiplications that it does in matrix products.
  double longest_row = 0;
};

class RouteCounter {
 public:
  RouteCounter(const Algebra& algebra, Ref objective, Index most_sums_apart)
      : algebra_(algebra),
        graph_(algebra.graph()),
        needs_(graph_.nodes.size()),
        bases_(graph_.nodes.size()),
        sums_left_(most_sums_apart) {
    find_needs(objective);
    sample_effects();
    for (auto ref = static_cast<Ref>(graph_.inputs); ref < needs_.size(); ++ref) {
      if (needs_[ref] == unused) continue;
      counts.steps +=
          graph_.nodes[ref].kind == Node::Kind::sum ? static_cast<double>(graph_.operands(ref).size()) / 4 : 1;
      counts.kernels += graph_.nodes[ref].kind == Node::Kind::kernel ? 1 : 0;
      if (needs_[ref] == followed) follow(ref);
      if (!algebra.is_linear(ref)) count_curvature(ref);
    }
  }

  RouteCounts counts;

 private:
  enum Need : std::uint8_t { unused, summed, followed };
  struct Base {
    std::uint64_t effects = 0;  ///< A bit for each sampled one that it depends on.
    Ref last_user = 0;
    bool is_curved = false;
  };

  void find_needs(Ref objective) {
    if (algebra_.varies(objective)) needs_[objective] = summed;
    for (auto ref = static_cast<Ref>(needs_.size()); ref-- > graph_.inputs;) {
      if (needs_[ref] == unused) continue;
      const Need passed_on = algebra_.is_linear(ref) ? needs_[ref] : followed;
      for (const Ref operand : graph_.operands(ref)) {
        if (algebra_.varies(operand)) needs_[operand] = std::max(needs_[operand], passed_on);
      }
    }
  }

  /// One from each of equal runs, at a place that no regular layout of the effects keeps step with.
  void sample_effects() {
    const Index effects = algebra_.effects();
    const Index samples = std::min(effects, sampled_effects);
    effects_a_sample_ = static_cast<double>(effects) / samples;
    rows_.resize(effects);
    std::iota(&bases_[algebra_.parameters()], &bases_[algebra_.parameters()] + effects, 0);
    std::mt19937 random(1);
    for (Index i = 0; i < samples; ++i) {
      const Index first = i * effects / samples;
      rows_[first + random() % ((i + 1) * effects / samples - first)].effects = std::uint64_t{1} << i;
    }
  }

  [[nodiscard]] double length_of(Index base) const {
    return base < algebra_.effects() ? 1 : std::max(1.0, effects_a_sample_ * std::popcount(rows_[base].effects));
  }

  void follow(Ref ref) {
    Base own;
    int sources = 0;
    double entries = 0;
    double longest = 0;
    for (const Ref operand : graph_.operands(ref)) {
      if (!algebra_.varies(operand) || std::exchange(rows_[bases_[operand]].last_user, ref) == ref) continue;
      bases_[ref] = bases_[operand];
      own.effects |= rows_[bases_[operand]].effects;
      entries += length_of(bases_[operand]);
      longest = std::max(longest, length_of(bases_[operand]));
      ++sources;
    }
    if (sources < 2) return;
    bases_[ref] = static_cast<Index>(rows_.size());
    rows_.push_back(own);
    counts.edges += sources;
    counts.written += entries;
    counts.longest_row = std::max(counts.longest_row, length_of(bases_[ref]));
    if (is_set_apart(length_of(bases_[ref]), longest)) rows_.back().effects = 0;
  }

  /// A derived graph takes a few long sums of short rows, such as a mean, as if each were one more effect.
  bool is_set_apart(double length, double longest_term) {
    constexpr double shortest = 48, least_growth = 4;
    if (sums_left_ == 0 || length < std::max(shortest, least_growth * longest_term)) return false;
    --sums_left_;
    return true;
  }

  void count_pair(Index a, Index b) {
    constexpr double least_wide = 12;  // Rows from this length on go through matrix products.
    const double entries = length_of(a) * length_of(b);
    if (std::min(length_of(a), length_of(b)) < least_wide) {
      counts.written += entries;
    } else {
      counts.written += length_of(a) + length_of(b);
      counts.multiplied += entries;
    }
    counts.edges += 1;
  }

  void count_curvature(Ref ref) {
    const std::span<const Ref> operands = graph_.operands(ref);
    const bool is_product = graph_.nodes[ref].kind == Node::Kind::elementary && graph_.nodes[ref].op == Op::multiply;
    for (std::size_t j = 0; j < operands.size(); ++j) {
      for (std::size_t i = 0; i < j + (is_product ? 0 : 1); ++i) {
        if (!algebra_.varies(operands[i]) || !algebra_.varies(operands[j])) continue;
        const Index a = bases_[operands[i]];
        const Index b = bases_[operands[j]];
        if (a != b || !std::exchange(rows_[a].is_curved, true)) count_pair(a, b);
      }
    }
  }

  const Algebra& algebra_;
  const Graph& graph_;
  std::vector<Need> needs_;   ///< By node.
  std::vector<Index> bases_;  ///< By node.
  std::vector<Base> rows_;    ///< By base.
  double effects_a_sample_ = 1;
  Index sums_left_;
};

// Nanoseconds, as in costs.hpp: to compile, and then for each mode with its gradient.

double time_by_derived_graph(const RouteCounts& counts, double modes) {
  const double compiling = 500 * counts.steps + 250 * counts.written;
  return compiling + modes * (40 * counts.steps + 200 * counts.kernels + 30 * counts.written + 1 * counts.multiplied);
}

double time_by_sweeps(const RouteCounts& counts, double effects, double modes) {
  const double compiling = 80 * counts.steps + 20 * effects * effects;
  const double directions = effects + 16;  // A block of them is seldom full.
  return compiling + modes * (80 * counts.steps + 2000 * counts.kernels + 0.5 * directions * counts.edges +
                              20 * effects * effects + 0.08 * effects * effects * effects);
}

}  // namespace

Route choose_route(const Algebra& algebra, Ref objective, const RouteRequest& request) {
  constexpr double least_large_block = 17;  // Two points in each effect of one are more than -gh takes.
  constexpr Index effects_a_sum_apart = 32;
  constexpr double unnoticed_time = 2e7;  // The counts are too rough to be followed for less.
  if (request.route) return *request.route;
  const double effects = algebra.effects();
  if (effects > most_swept_effects) return Route::derived_graph;
  const RouteCounts counts =
      RouteCounter(algebra, objective, request.wants_blocks ? 0 : algebra.effects() / effects_a_sum_apart).counts;
  if (request.wants_blocks && counts.longest_row < std::max(least_large_block, effects / 2))
    return Route::derived_graph;
  const double gain = time_by_derived_graph(counts, request.modes) - time_by_sweeps(counts, effects, request.modes);
  return gain > unnoticed_time * request.modes / RouteRequest().modes ? Route::sweeps : Route::derived_graph;
}

}  // namespace admb
