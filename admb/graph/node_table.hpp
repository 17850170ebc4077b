#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "admb/graph/fingerprint.hpp"
#include "admb/graph/graph.hpp"

namespace admb {

/// What tells an operand from others: a node's number, or a constant's bits.
[[nodiscard]] inline std::uint64_t identity_of(const Graph& graph, Ref ref) {
  return is_constant(ref) ? std::bit_cast<std::uint64_t>(graph.constant(ref)) : ref;
}

/// Whether two elementary or kernel nodes have the same operation and operands.
[[nodiscard]] inline bool are_same(const Graph& graph, const Node& a, const Node& b) {
  const auto is_same = [&](Ref x, Ref y) {
    return x == y || (is_constant(x) && is_constant(y) && identity_of(graph, x) == identity_of(graph, y));
  };
  return a.kind == b.kind && a.op == b.op && a.tag == b.tag && is_same(a.fields[0], b.fields[0]) &&
         is_same(a.fields[1], b.fields[1]) && is_same(a.fields[2], b.fields[2]);
}

[[nodiscard]] inline std::uint64_t hash_of(const Graph& graph, const Node& node) {
  const std::uint64_t operation = std::uint64_t{node.tag} << 8U | static_cast<std::uint64_t>(node.op);
  const std::uint64_t of_two =
      combine(identity_of(graph, node.fields[0]) + (operation << 32U), identity_of(graph, node.fields[1]));
  return node.kind == Node::Kind::elementary ? of_two : combine(of_two, identity_of(graph, node.fields[2]));
}

/// Adds elementary and kernel nodes to a graph, so that those which are the same are one.
class NodeTable {
 public:
  NodeTable(Graph& graph, std::size_t expected_nodes) : graph_(graph), table_(first_size) {
    reserve(first_users_, expected_nodes);
  }

  /// The last of these to have been added to the graph; negative if they are all constants.
  [[nodiscard]] static std::int32_t newest_of(std::span<const Ref> operands) {
    std::int32_t newest = -1;
    for (const Ref ref : operands) newest = std::max(newest, static_cast<std::int32_t>(ref));
    return newest;
  }

  /// The node like this one, which is added if this table has not seen it. `newest` is the newest of its operands.
  [[gnu::always_inline]] Ref find_or_add(Node node, Ref newest) {
    // Most nodes are the only user of their newest operand, and need no trip to the table, which would miss the cache.
    if (newest >= first_users_.size()) first_users_.resize(graph_.nodes.size() + first_size);
    Ref& first = first_users_[newest];
    if (first != vacant) return are_same(graph_, graph_.nodes[first], node) ? first : look_up(node);
    first = graph_.add(node);
    return first;
  }

 private:
  static constexpr Ref vacant = 0;  // Node 0 is an input, so no table holds it.
  static constexpr std::size_t first_size = 1024;

  /// The place that holds this node, or else is vacant.
  Ref& place_of(const Node& node) {
    for (std::size_t at = hash_of(graph_, node);; ++at) {
      Ref& place = table_[at & (table_.size() - 1)];
      if (place == vacant || are_same(graph_, graph_.nodes[place], node)) return place;
    }
  }

  Ref look_up(const Node& node) {
    if (2 * table_count_ > table_.size()) {
      for (const Ref old : std::exchange(table_, std::vector<Ref>(4 * table_.size()))) {
        if (old != vacant) place_of(graph_.nodes[old]) = old;
      }
    }
    Ref& place = place_of(node);
    if (place == vacant) {
      place = graph_.add(node);
      ++table_count_;
    }
    return place;
  }

  Graph& graph_;
  std::vector<Ref> first_users_;  ///< By node, the first whose newest operand it is.
  std::vector<Ref> table_;        ///< The other nodes, by hash. Its size is a power of 2, and it is at most half full.
  std::size_t table_count_ = 0;
};

}  // namespace admb
