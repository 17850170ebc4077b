#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "admb/graph/graph.hpp"

namespace admb {

/// A multiple of a node, or a plain number. Constant factors then need no nodes.
struct Scaled {
  static constexpr Ref number = UINT32_MAX;

  Ref node = number;
  double scale = 0;

  [[nodiscard]] bool is_number() const { return node == number; }
  [[nodiscard]] bool is_zero() const { return scale == 0; }
  [[nodiscard]] Scaled operator*(double factor) const { return {node, scale * factor}; }
};
constexpr Scaled unit{Scaled::number, 1};

/// The derivative of something in `source`, which is a node or an effect's number.
struct Slope {
  Slope(Index source, Scaled slope) : source(source), node(slope.node), scale(slope.scale) {}

  [[nodiscard]] Scaled value() const { return {node, scale}; }

  Index source;
  Ref node;
  double scale;
};

/// Arithmetic that adds nodes to a graph, and the derivatives of its nodes in those that vary with the random effects.
class Algebra {
 public:
  /// The graph's inputs after the first `parameters` are the effects. With `takes_shortcuts`, derivatives leave out the
  /// rare cases of their rules, such as mfexp beyond its limit. Throws if a large operation depends on an effect.
  Algebra(Graph& graph, std::size_t parameters, bool takes_shortcuts);

  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] Index parameters() const { return parameters_; }
  [[nodiscard]] Index effects() const { return static_cast<Index>(graph_.inputs) - parameters_; }
  [[nodiscard]] bool varies(Ref ref) const { return !is_constant(ref) && varies_[ref]; }
  [[nodiscard]] Scaled scaled(Ref ref) const { return is_constant(ref) ? unit * graph_.constant(ref) : Scaled{ref, 1}; }
  /// As one node or constant.
  [[nodiscard]] Ref plain(Scaled x);

  [[nodiscard]] Scaled plus(Scaled a, Scaled b);
  [[nodiscard]] Scaled times(Scaled a, Scaled b);
  [[nodiscard]] Scaled sum(std::span<const Scaled> terms);
  [[nodiscard]] Scaled apply(Op op, Scaled a, Scaled b = {});
  /// left * right, row after row, as one operation.
  [[nodiscard]] std::vector<Ref> product(std::span<const Ref> left, std::span<const Ref> right, Index inner);

  [[nodiscard]] bool is_linear(Ref ref) const;
  /// Appends a node's first derivatives in its operands. Once only for a node.
  void add_slopes(Ref ref, std::vector<Slope>& slopes);
  /// The second derivative in the sources of two of those, where i <= j.
  [[nodiscard]] Scaled curvature(Ref ref, std::span<const Slope> slopes, std::size_t i, std::size_t j);

  /// Whether a rule must allow for a test, which is 0 or 1, coming true.
  [[nodiscard]] bool may_hold(Scaled test);
  /// How many of the rare cases that were left out have come true.
  [[nodiscard]] Scaled broken_shortcuts() { return sum(shortcuts_); }

 private:
  struct Derivation;

  Ref add(const Node& node);
  Ref elementary(Op op, Ref a, Ref b = 0);
  [[nodiscard]] Scaled slope_of(const Node& node, Ref ref, int operand);
  [[nodiscard]] Scaled partial_of_jet(Ref jet, std::initializer_list<std::size_t> slopes);
  [[nodiscard]] Scaled derivative(Scaled x, Derivation& derivation);

  Graph& graph_;
  Index parameters_;
  bool takes_shortcuts_;
  std::vector<bool> varies_;  ///< By node.
  std::vector<Ref> recent_;   ///< Nodes that were made here, by hash.
  std::vector<Scaled> shortcuts_;
  std::vector<std::shared_ptr<const LargeOperation>> products_;
  std::vector<Ref> terms_;
  std::vector<double> coefficients_;
};

/// Sums of products, by key. Terms with the same factor are added up before they are multiplied by it.
class Totals {
 public:
  explicit Totals(Algebra& algebra) : algebra_(algebra) {}

  void add(std::uint64_t key, Scaled value, Scaled factor = unit);
  /// Terms lie best in the order of the recording; this serves those that came from its end.
  void reverse() { std::reverse(items_.begin(), items_.end()); }
  [[nodiscard]] std::size_t size() const { return items_.size(); }

  /// Calls use(key, total) with rising keys, and starts afresh.
  template <class Use>
  void take(const Use& use) {
    sort();
    for (std::size_t next = 0; next < items_.size();) {
      const std::uint64_t key = items_[next].key;
      use(key, total_from(next));
    }
    items_.clear();
  }

 private:
  struct Item {
    std::uint64_t key;
    Ref factor, node;
    double scale;
  };

  void sort();
  [[nodiscard]] Scaled total_from(std::size_t& next);

  Algebra& algebra_;
  std::vector<Item> items_;
  std::vector<Scaled> alike_, products_;
};

}  // namespace admb
