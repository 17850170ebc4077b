#include "admb/graph/graph.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <stdexcept>

#include "admb/base/platform.hpp"
#include "admb/graph/fingerprint.hpp"
#include "admb/graph/fused_sum.hpp"
#include "admb/tape/rules.hpp"

namespace admb {
namespace {

using Kind = Node::Kind;

/// Data times a vector is taken apart into one sum a row from this height, so that the rows can be fused.
constexpr Index tall = 64;

Index checked(std::size_t size) {
  if (size >= constant_bit) throw std::length_error("the graph is too large");
  return static_cast<Index>(size);
}

/// Reserved memory costs nothing until it is used, and spares the copies that growing makes.
template <class T>
void reserve(std::vector<T>& items, std::size_t count) {
  items.reserve(count);
  platform::prefer_large_pages(items.data(), count * sizeof(T));
}

class Builder {
 public:
  explicit Builder(Graph& graph) : graph_(graph), tape_(graph.tape), table_(1024) {
    reserve(refs_, tape_.slot_count());
    reserve(first_users_, 3 * tape_.slot_count());
    refs_.assign(tape_.slot_count(), graph.add_constant(0));
    for (std::size_t i = 0; i < graph.inputs; ++i) refs_[i + 1] = graph.add({Kind::input});
  }

  [[nodiscard]] Ref operator[](Index slot) const { return refs_[slot]; }

  void add(const Entry& entry) {
    const Range left = left_of(entry);
    const Range right = right_of(entry);
    Ref* results = &refs_[entry.result];
    if (entry.count == 0) {
      const auto ref = [&](Range x) { return x.constant ? graph_.add_constant(tape_.values()[x.start]) : refs_[x.start]; };
      *results = elementary(entry.op, ref(left), entry.op < Op::add ? 0 : ref(right));
    } else if (entry.op == Op::gather) {
      for (Index i = 0; i < entry.count; ++i) {
        const Index source = tape_.sources(entry)[i];
        results[i] = source == 0 ? graph_.add_constant(tape_.values()[entry.result + i]) : refs_[source];
      }
    } else if (entry.op == Op::sum) {
      *results = total(left, entry.count);
    } else if (entry.op == Op::dot) {
      *results = dot(left, right, entry.count);
    } else if (entry.op == Op::large) {
      add_large(tape_.large(entry), {results, entry.count});
    } else {
      for (Index i = 0; i < entry.count; ++i)
        results[i] = elementary(entry.op, element(left, i), entry.op < Op::add ? 0 : element(right, i));
    }
  }

 private:
  Ref element(Range range, Index i) {
    if (range.shared) i = 0;
    return range.constant ? graph_.add_constant(tape_.at(range)[i]) : refs_[range.start + i];
  }

  [[nodiscard]] std::uint64_t identity(Ref ref) const {
    return is_constant(ref) ? std::bit_cast<std::uint64_t>(graph_.constant(ref)) : ref;
  }

  [[nodiscard]] std::uint64_t hash_of(const Node& node) const {
    return combine(combine(identity(node.fields[0]) + (std::uint64_t{node.tag} << 40U), identity(node.fields[1])),
                   identity(node.fields[2]) + static_cast<std::uint64_t>(node.op));
  }

  [[nodiscard]] bool are_same(const Node& a, const Node& b) const {
    return a.kind == b.kind && a.op == b.op && a.tag == b.tag &&
           std::ranges::equal(a.fields, b.fields, [&](Ref x, Ref y) {
             return x == y || (is_constant(x) && is_constant(y) && identity(x) == identity(y));
           });
  }

  /// The place in the table that holds this node, or else is empty. Node 0 is an input, so it marks an empty place.
  Ref& place_of(const Node& node) {
    for (std::size_t at = hash_of(node);; ++at) {
      Ref& place = table_[at & (table_.size() - 1)];
      if (place == 0 || are_same(graph_.nodes[place], node)) return place;
    }
  }

  /// Most nodes are the only user of their newest operand, and need no trip to the table, which would miss the cache.
  Ref merged(const Node& node, Ref newest) {
    if (newest >= first_users_.size()) first_users_.resize(graph_.nodes.size() + 1024);
    Ref& first = first_users_[newest];
    if (first == 0) return first = graph_.add(node);
    if (are_same(graph_.nodes[first], node)) return first;
    if (2 * table_count_ > table_.size()) {
      for (const Ref old : std::exchange(table_, std::vector<Ref>(4 * table_.size()))) {
        if (old != 0) place_of(graph_.nodes[old]) = old;
      }
    }
    Ref& place = place_of(node);
    if (place == 0) {
      place = graph_.add(node);
      ++table_count_;
    }
    return place;
  }

  /// Constants come out negative.
  static std::int32_t newest_of(std::span<const Ref> operands) {
    std::int32_t newest = -1;
    for (const Ref ref : operands) newest = std::max(newest, static_cast<std::int32_t>(ref));
    return newest;
  }

  Ref elementary(Op op, Ref a, Ref b) {
    const Node node{Kind::elementary, op, 0, {a, b}};
    const std::int32_t newest = newest_of({node.fields.data(), op < Op::add ? 1U : 2U});
    if (newest >= 0) return merged(node, newest);
    return graph_.add_constant(rules::visit(op, [&]<class Rule>(Rule /*type*/) {
      return Rule::value(graph_.constant(a), Rule::arity == 2 ? graph_.constant(b) : 0.0);
    }));
  }

  Ref kernel(const Kernel& kernel, std::array<Ref, 3> arguments) {
    auto known = std::ranges::find(graph_.kernels, &kernel);
    if (known == graph_.kernels.end()) known = graph_.kernels.insert(known, &kernel);
    const Node node{Kind::kernel, {}, static_cast<std::uint16_t>(known - graph_.kernels.begin()), arguments};
    const std::int32_t newest = newest_of({arguments.data(), static_cast<std::size_t>(kernel.arity)});
    if (newest >= 0) return merged(node, newest);

    auto& [folded, result] = folded_[hash_of(node) % folded_.size()];
    if (are_same(folded, node)) return result;
    std::array<double, 3> point{};
    for (int i = 0; i < kernel.arity; ++i) point[i] = graph_.constant(arguments[i]);
    double value = 0;
    kernel.evaluate_one(0, point.data(), &value);
    folded = node;
    return result = graph_.add_constant(value);
  }

  void add_kernel(const Outline& outline, std::span<Ref> results) {
    const Kernel::Parts& parts = outline.kernel->parts;
    const bool is_summed = outline.kind == Outline::Kind::kernel_sum && outline.shape[0] > 1;
    const Index first_term = checked(graph_.lists.size());
    for (Index row = 0; row < outline.shape[0]; ++row) {
      std::array<Ref, 3> arguments{};
      for (int i = 0; i < outline.arity; ++i) arguments[i] = element(outline.operands[i], row);
      const Ref main = kernel(parts.main != nullptr ? *parts.main : *outline.kernel, arguments);
      if (is_summed) graph_.lists.push_back(main);
      if (!is_summed) results[row] = main;
      if (parts.rest == nullptr) continue;
      std::array<Ref, 3> some{};
      for (int i = 0; i < parts.rest->arity; ++i) some[i] = arguments[parts.rest_arguments[i]];
      const Ref rest = kernel(*parts.rest, some);
      if (is_summed) graph_.lists.push_back(rest);
      if (!is_summed) results[row] = elementary(Op::add, main, rest);
    }
    if (is_summed) results[0] = graph_.add({Kind::sum, {}, Node::ones, {first_term, checked(graph_.lists.size()) - first_term}});
  }

  /// A loop mostly multiplies row after row by the same vector, which then has one list.
  Index list_of(Range range, Index count) {
    const std::span<const Ref> refs(&refs_[range.start], count);
    if (last_list_ + count > graph_.lists.size() || !std::equal(refs.begin(), refs.end(), &graph_.lists[last_list_]))
      last_list_ = graph_.add_list(refs);
    return last_list_;
  }

  Ref total(Range range, Index count) {
    const auto [known, is_new] = totals_.try_emplace({range.start, count});
    if (is_new) known->second = graph_.add({Kind::sum, {}, Node::ones, {list_of(range, count), count}});
    return known->second;
  }

  Ref dot(Range left, Range right, Index count) {
    if (right.constant) std::swap(left, right);
    if (left.constant) return graph_.add({Kind::sum, {}, Node::on_tape, {list_of(right, count), count, left.start}});
    std::vector<Ref> products(count);
    for (Index i = 0; i < count; ++i) {
      const Ref a = element(left, i);
      products[i] = left.start == right.start ? elementary(Op::square, a, 0) : elementary(Op::multiply, a, element(right, i));
    }
    return graph_.add({Kind::sum, {}, Node::ones, {graph_.add_list(products), count}});
  }

  void add_large(const LargeOperation& operation, std::span<Ref> results) {
    const Outline outline = operation.outline();
    if (outline.kernel != nullptr) return add_kernel(outline, results);
    const auto [rows, inner, columns] = outline.shape;
    if (outline.kind == Outline::Kind::product && outline.operands[0].constant && columns == 1 && rows >= tall) {
      const Index list = list_of(outline.operands[1], inner);
      for (Index i = 0; i < rows; ++i)
        results[i] = graph_.add({Kind::sum, {}, Node::on_tape, {list, inner, outline.operands[0].start + i * inner}});
      return;
    }
    const Index first = checked(graph_.lists.size());
    for (int i = 0; i < outline.arity; ++i) {
      if (!outline.operands[i].constant) graph_.add_list({&refs_[outline.operands[i].start], outline.sizes[i]});
    }
    const Ref whole = graph_.add(
        {Kind::large, {}, 0, {first, checked(graph_.lists.size()) - first, checked(graph_.large_operations.size())}});
    graph_.large_operations.push_back(&operation);
    for (Index i = 0; i < results.size(); ++i) results[i] = graph_.add({Kind::element, {}, 0, {whole, i}});
  }

  Graph& graph_;
  const Tape& tape_;
  std::vector<Ref> refs_;         ///< By slot.
  std::vector<Ref> first_users_;  ///< By node, the first whose newest operand it is.
  std::vector<Ref> table_;        ///< The other nodes, by hash.
  std::size_t table_count_ = 0;
  std::vector<std::pair<Node, Ref>> folded_{1021};  ///< Recent kernels of constants, by hash.
  std::map<std::pair<Index, Index>, Ref> totals_;
  Index last_list_ = 0;
};

}  // namespace

Graph::Graph(const Tape& tape, std::size_t inputs, Cell output, const std::vector<bool>& keeps_guard)
    : tape(tape), inputs(inputs) {
  reserve(nodes, 3 * tape.slot_count());
  reserve(lists, 4 * tape.slot_count());
  reserve(constants, 4 * tape.slot_count());
  Builder builder(*this);
  std::vector<Ref> terms;
  std::size_t guards = 0;
  for (const Entry& entry : tape.entries()) {
    builder.add(entry);
    if (entry.count == 0 && is_guard(entry.op) && keeps_guard[guards++]) terms.push_back(builder[entry.result]);
  }
  terms.push_back(tape.is_live(output) ? builder[tape.position(output)] : add_constant(output.value));
  root = add({Kind::sum, {}, Node::ones, {add_list(terms), checked(terms.size())}});
}

Graph::~Graph() = default;

Ref Graph::add(const Node& node) {
  nodes.push_back(node);
  return checked(nodes.size() - 1);
}

Ref Graph::add_constant(double value) {
  constants.push_back(value);
  return constant_bit + checked(constants.size() - 1);
}

Index Graph::add_list(std::span<const Ref> refs) {
  lists.insert(lists.end(), refs.begin(), refs.end());
  return checked(lists.size()) - refs.size();
}

Node Graph::make_sum(std::span<const Ref> terms, std::span<const double> coefficients) {
  constants.insert(constants.end(), coefficients.begin(), coefficients.end());
  const Index count = checked(terms.size());
  return {Kind::sum, {}, Node::in_graph, {add_list(terms), count, checked(constants.size()) - count}};
}

std::vector<Index> Graph::count_uses() const {
  std::vector<Index> uses;
  reserve(uses, nodes.size());
  uses.resize(nodes.size());
  uses[root] = 1;
  for (std::vector<Ref> waiting{root}; !waiting.empty();) {
    const Ref user = waiting.back();
    waiting.pop_back();
    for (const Ref operand : operands(user)) {
      if (!is_constant(operand) && uses[operand]++ == 0) waiting.push_back(operand);
    }
  }
  return uses;
}

}  // namespace admb
