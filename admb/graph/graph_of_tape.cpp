// Makes the graph of a recording.
#include <algorithm>
#include <map>
#include <numbers>
#include <unordered_map>

#include "admb/graph/block_finder.hpp"
#include "admb/graph/dependence.hpp"
#include "admb/graph/long_vectors.hpp"
#include "admb/graph/loops/loops.hpp"
#include "admb/graph/node_table.hpp"
#include "admb/graph/read_values.hpp"
#include "admb/kernels/builtin_kernels.hpp"
#include "admb/tape/rules.hpp"
#include "admb/tape/scattered_sums.hpp"

namespace admb {
namespace {

using Kind = Node::Kind;

/// Data times a vector is taken apart into one sum a row from this height, so that the rows can be fused.
constexpr Index tall = 64;

constexpr Ref unmade = UINT32_MAX;  // In the slots of an entry that was put aside.

class Builder {
 public:
  Builder(Graph& graph, Graph::Options options)
      : graph_(graph),
        tape_(graph.tape),
        options_(options),
        long_vectors_(tape_),
        table_(graph, 3 * tape_.slot_count()) {
    reserve(refs_, tape_.slot_count());
    refs_.assign(tape_.slot_count(), unmade);
    for (Index i = 0, slot = 1; i < graph.inputs; ++i) {
      const Ref input = graph.add({Kind::input});
      if (i < graph.first_spare || i >= graph.first_spare + graph.spares) refs_[slot++] = input;
    }
  }

  Ref node_of(Index slot) {
    if (refs_[slot] != unmade) return refs_[slot];
    // A slot that no entry fills is a constant.
    const Entry* maker = long_vectors_.maker_of(slot);
    if (maker == nullptr) {
      refs_[slot] = number(tape_.values()[slot]);
    } else {
      take_apart(*maker);
    }
    return refs_[slot];
  }

  [[nodiscard]] std::span<Ref> refs() { return refs_; }

  void add(const Entry& entry) {
    next_slot_ = entry.result;
    if (entry.count < options_.least_rows || !long_vectors_.put_aside(entry)) take_apart(entry);
  }

 private:
  /// The earlier slot that the model read this constant from; 0 if there is none, or reads are not followed.
  [[nodiscard]] Index source_of(double constant) const {
    const Index source = options_.read_values == nullptr ? 0 : options_.read_values->source_of(constant);
    return source != 0 && source < next_slot_ && refs_[source] != unmade ? source : 0;
  }

  /// A constant of the recording.
  Ref number(double value) {
    const Index source = source_of(value);
    return source == 0 ? graph_.add_constant(value) : elementary(Op::detach, refs_[source], graph_.add_constant(0));
  }

  [[nodiscard]] bool has_read_values(Range data, Index count) const {
    return options_.read_values != nullptr &&
           std::any_of(tape_.at(data), tape_.at(data) + count, [&](double value) { return source_of(value) != 0; });
  }

  std::span<const Ref> nodes_of(Range range, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) node_of(range.start + i);
    return {&refs_[range.start], count};
  }

  void take_apart(const Entry& entry) {
    const Range left = left_of(entry);
    const Range right = right_of(entry);
    Ref* results = &refs_[entry.result];
    if (entry.count == 0) {
      const auto ref = [&](Range x) { return x.constant ? number(tape_.values()[x.start]) : node_of(x.start); };
      *results = elementary(entry.op, ref(left), is_unary(entry.op) ? 0 : ref(right));
    } else if (entry.op == Op::gather) {
      for (Index i = 0; i < entry.count; ++i) {
        const Index source = tape_.sources(entry)[i];
        results[i] = source == 0 ? number(tape_.values()[entry.result + i]) : node_of(source);
      }
    } else if (entry.op == Op::sum) {
      *results = total(left, entry.count);
    } else if (entry.op == Op::dot) {
      *results = dot(left, right, entry.count);
    } else if (entry.op == Op::large) {
      add_large(tape_.large(entry), {results, entry.count});
    } else {
      for (Index i = 0; i < entry.count; ++i)
        results[i] = elementary(entry.op, element(left, i), is_unary(entry.op) ? 0 : element(right, i));
    }
  }

  Ref element(Range range, Index i) {
    if (range.shared) i = 0;
    return range.constant ? number(tape_.at(range)[i]) : node_of(range.start + i);
  }

  [[nodiscard]] bool is_zero(Ref ref) const { return is_constant(ref) && graph_.constant(ref) == 0; }

  Ref elementary(Op op, Ref a, Ref b) {
    // As in a scalar recording. The zeros of a matrix would otherwise link effects that have nothing in common.
    if (op == Op::multiply && !is_constant(a & b) && (is_zero(a) || is_zero(b)) && options_.shows_sparsity)
      return is_zero(a) ? a : b;
    const Node node{Kind::elementary, op, 0, {a, b}};
    const std::int32_t newest = NodeTable::newest_of({node.fields.data(), static_cast<std::size_t>(arity_of(op))});
    if (newest >= 0) return table_.find_or_add(node, newest);
    return graph_.add_constant(rules::value_of(op, graph_.constant(a), is_unary(op) ? 0.0 : graph_.constant(b)));
  }

  /// The usual density of random effects. Taken apart, it shows that its curvature in them is constant.
  Ref log_normal(Ref x, Ref mean, Ref deviation) {
    const Ref precision = elementary(Op::divide, graph_.add_constant(-0.5), elementary(Op::square, deviation, 0));
    const Ref rest =
        elementary(Op::add, elementary(Op::log, deviation, 0), graph_.add_constant(std::log(2 * std::numbers::pi) / 2));
    const Ref square = elementary(Op::square, is_zero(mean) ? x : elementary(Op::subtract, x, mean), 0);
    return elementary(Op::subtract, elementary(Op::multiply, square, precision), rest);
  }

  Ref kernel(const Kernel& kernel, std::array<Ref, 3> arguments) {
    if (&kernel == &kernels::normal && options_.shows_sparsity)
      return log_normal(arguments[0], arguments[1], arguments[2]);
    const Node node{Kind::kernel, {}, graph_.number_of(kernel), arguments};
    const std::int32_t newest = NodeTable::newest_of({arguments.data(), static_cast<std::size_t>(kernel.arity)});
    if (newest >= 0) return table_.find_or_add(node, newest);

    auto& [folded, result] = folded_[hash_of(graph_, node) % folded_.size()];
    if (are_same(graph_, folded, node)) return result;
    std::array<double, 3> point{};
    for (int i = 0; i < kernel.arity; ++i) point[i] = graph_.constant(arguments[i]);
    double value = 0;
    kernel.evaluate_one(0, point.data(), &value);
    folded = node;
    result = graph_.add_constant(value);
    return result;
  }

  Ref rest_of(const Kernel::Parts& parts, const std::array<Ref, 3>& arguments) {
    std::array<Ref, 3> some{};
    for (int i = 0; i < parts.rest->arity; ++i) some[i] = arguments[parts.rest_arguments[i]];
    return kernel(*parts.rest, some);
  }

  VectorRow vector_row(Index rows) {
    return {graph_, long_vectors_, [this](Index slot) { return node_of(slot); }, rows};
  }

  /// How often each value of the first argument occurs, if the kernel's rest has no other vector and they are few.
  std::optional<std::map<double, double>> tally(const Outline& outline) const {
    const Kernel::Parts& parts = outline.kernel->parts;
    const Range counts = outline.operands[0];
    const auto is_single = [&](int argument) { return argument == 0 || outline.operands[argument].shared; };
    if (parts.rest == nullptr || !counts.constant || counts.shared ||
        !std::ranges::all_of(parts.rest_arguments, is_single))
      return std::nullopt;
    std::unordered_map<double, double> times;
    constexpr int small_counts = 1024;  // Whole numbers below this are tallied by value, which is faster than by hash.
    constexpr Index least_rows_a_value = 16;  // With fewer, a node for each value costs more than it saves.
    std::vector<double> small(small_counts);
    for (const double count : std::span(tape_.at(counts), outline.shape[0])) {
      const bool is_small = count >= 0 && count < small_counts && count == static_cast<int>(count);
      ++(is_small ? small[static_cast<int>(count)] : times[count]);
      if (times.size() > outline.shape[0] / least_rows_a_value) return std::nullopt;
    }
    std::map<double, double> all(times.begin(), times.end());
    for (std::size_t count = 0; count < small.size(); ++count) {
      if (small[count] > 0) all[static_cast<double>(count)] = small[count];
    }
    return all;
  }

  std::optional<Ref> fused_kernel_sum(const Outline& outline) {
    VectorRow row = vector_row(outline.shape[0]);
    for (int i = 0; i < outline.arity; ++i) {
      if (!row.add(outline.operands[i])) return std::nullopt;
    }
    const std::optional<std::map<double, double>> counts = tally(outline);
    row.add(counts ? *outline.kernel->parts.main : *outline.kernel);
    const std::optional<Ref> main = row.fuse();
    if (!main || !counts) return main;
    std::vector<Ref> terms{*main};
    std::vector<double> coefficients{1};
    std::array<Ref, 3> arguments{};
    for (int i = 1; i < outline.arity; ++i)
      arguments[i] = outline.operands[i].shared ? element(outline.operands[i], 0) : 0;
    for (const auto& [count, times] : *counts) {
      arguments[0] = graph_.add_constant(count);
      terms.push_back(rest_of(outline.kernel->parts, arguments));
      coefficients.push_back(times);
    }
    return graph_.add(graph_.make_sum(terms, coefficients));
  }

  /// The sum of op(left, right) over the rows, or of `left` alone if op is Op::sum.
  std::optional<Ref> fused_sum(Op op, Range left, Range right, Index rows) {
    if (rows < options_.least_rows) return std::nullopt;
    const Entry* maker = op == Op::sum ? long_vectors_.maker_of(left.start) : nullptr;
    if (maker != nullptr && maker->op == Op::large && maker->result == left.start && maker->count == rows) {
      if (const Outline outline = tape_.large(*maker).outline(); outline.kernel != nullptr)
        return fused_kernel_sum(outline);
    }
    VectorRow row = vector_row(rows);
    if (!row.add(left) || (op != Op::sum && !row.add(right))) return std::nullopt;
    if (op != Op::sum) row.add(op);
    return row.fuse();
  }

  void add_kernel(const Outline& outline, std::span<Ref> results) {
    const Kernel::Parts& parts = outline.kernel->parts;
    const Index rows = outline.shape[0];
    const bool is_summed = outline.kind == Outline::Kind::kernel_sum && rows > 1;
    if (is_summed && rows >= options_.least_rows) {
      if (const std::optional<Ref> fused = fused_kernel_sum(outline)) {
        results[0] = *fused;
        return;
      }
    }
    std::vector<Ref> terms;
    for (Index row = 0; row < rows; ++row) {
      std::array<Ref, 3> arguments{};
      for (int i = 0; i < outline.arity; ++i) arguments[i] = element(outline.operands[i], row);
      Ref term = kernel(parts.main != nullptr ? *parts.main : *outline.kernel, arguments);
      if (parts.rest != nullptr) term = elementary(Op::add, term, rest_of(parts, arguments));
      if (is_summed) {
        terms.push_back(term);
      } else {
        results[row] = term;
      }
    }
    if (is_summed) results[0] = graph_.add({Kind::sum, {}, Node::ones, {graph_.add_list(terms), rows}});
  }

  /// A loop mostly multiplies row after row by the same vector, which then has one list.
  Index list_of(Range range, Index count) {
    const std::span<const Ref> refs = nodes_of(range, count);
    if (last_list_ + count > graph_.lists.size() || !std::equal(refs.begin(), refs.end(), &graph_.lists[last_list_]))
      last_list_ = graph_.add_list(refs);
    return last_list_;
  }

  Ref total(Range range, Index count) {
    const auto [known, is_new] = totals_.try_emplace({range.start, count});
    if (!is_new) return known->second;
    const std::optional<Ref> fused = fused_sum(Op::sum, range, {}, count);
    known->second = fused ? *fused : graph_.add({Kind::sum, {}, Node::ones, {list_of(range, count), count}});
    return known->second;
  }

  [[nodiscard]] bool has_marks(Range data, Index count) const {
    return graph_.spares > 0 && std::any_of(tape_.at(data), tape_.at(data) + count,
                                            [](double value) { return Graph::spare_marked_by(value).has_value(); });
  }

  Ref dot(Range left, Range right, Index count) {
    if (right.constant) std::swap(left, right);
    if (const std::optional<Ref> fused = fused_sum(Op::multiply, left, right, count)) return *fused;
    if (left.constant && !has_marks(left, count) && !has_read_values(left, count))
      return graph_.add({Kind::sum, {}, Node::on_tape, {list_of(right, count), count, left.start}});
    std::vector<Ref> products(count);
    for (Index i = 0; i < count; ++i) {
      const Ref a = element(left, i);
      products[i] = !left.constant && left.start == right.start ? elementary(Op::square, a, 0)
                                                                : elementary(Op::multiply, a, element(right, i));
    }
    return graph_.add({Kind::sum, {}, Node::ones, {graph_.add_list(products), count}});
  }

  Ref scattered_sum(const ScatteredSums& sums, Index i) {
    std::vector<Ref> terms;
    terms.reserve(sums.terms(i).size() + 1);
    for (const Index slot : sums.terms(i)) terms.push_back(node_of(slot));
    if (terms.empty() || sums.offset(i) != 0) terms.push_back(graph_.add_constant(sums.offset(i)));
    if (terms.size() == 1) return terms[0];
    return graph_.add({Kind::sum, {}, Node::ones, {graph_.add_list(terms), checked(terms.size())}});
  }

  void add_large(const LargeOperation& operation, std::span<Ref> results) {
    const Outline outline = operation.outline();
    if (outline.kernel != nullptr) return add_kernel(outline, results);
    if (outline.sums != nullptr) {
      for (Index i = 0; i < results.size(); ++i) results[i] = scattered_sum(*outline.sums, i);
      return;
    }
    const auto [rows, inner, columns] = outline.shape;
    if (outline.kind == Outline::Kind::product && outline.operands[0].constant && columns == 1 && rows >= tall) {
      const Index list = list_of(outline.operands[1], inner);
      for (Index i = 0; i < rows; ++i)
        results[i] = graph_.add({Kind::sum, {}, Node::on_tape, {list, inner, outline.operands[0].start + i * inner}});
      return;
    }
    std::vector<Ref> elements;
    for (int i = 0; i < outline.arity; ++i) {
      if (!outline.operands[i].constant)
        std::ranges::copy(nodes_of(outline.operands[i], outline.sizes[i]), std::back_inserter(elements));
    }
    const Ref whole =
        graph_.add({Kind::large,
                    {},
                    0,
                    {graph_.add_list(elements), checked(elements.size()), checked(graph_.large_operations.size())}});
    graph_.large_operations.push_back(&operation);
    for (Index i = 0; i < results.size(); ++i) results[i] = graph_.add({Kind::element, {}, 0, {whole, i}});
  }

  Graph& graph_;
  const Tape& tape_;
  Graph::Options options_;
  LongVectors long_vectors_;
  std::vector<Ref> refs_;  ///< By slot.
  NodeTable table_;
  std::vector<std::pair<Node, Ref>> folded_{1021};  ///< Recent kernels of constants, by hash.
  std::map<std::pair<Index, Index>, Ref> totals_;
  Index last_list_ = 0;
  Index next_slot_ = 0;  ///< The first result of the entry that is being added.
};

/// Marks what the output needs besides its merged loops, and what those read.
void add_slots_of(const Loops& loops, MarkedSlots& needed) {
  for (const Addend& term : loops.rest) needed.add(term.slot);
  for (const MergedLoop& loop : loops.merged) {
    for (const Column<Index>& leaves : loop.leaves) {
      for (std::size_t row = 0; row < (leaves.varies() ? loop.passes.size() : 1); ++row) needed.add(leaves[row]);
    }
  }
}

Ref output_of(const Loops& loops, Graph& graph, Builder& builder) {
  std::vector<Ref> terms;
  std::vector<double> weights;
  for (const Addend& term : loops.rest) {
    terms.push_back(builder.node_of(term.slot));
    weights.push_back(term.weight);
  }
  for (const MergedLoop& loop : loops.merged)
    terms.push_back(loop.add_to(graph, [&](Index slot) { return builder.node_of(slot); }));
  terms.push_back(graph.add_constant(loops.offset));
  weights.resize(terms.size(), 1);
  return graph.add(graph.make_sum(terms, weights));
}

}  // namespace

Graph::Graph(const Tape& tape, std::size_t inputs, Cell output, const std::vector<bool>& keeps_guard, Options options,
             std::span<const Cell> others)
    : tape(tape), inputs(inputs), spares(options.spares), first_spare(options.first_spare) {
  reserve(nodes, 3 * tape.slot_count());
  reserve(lists, 4 * tape.slot_count());
  reserve(constants, 4 * tape.slot_count());
  if (options.read_values != nullptr) options.least_rows = SIZE_MAX;
  Builder builder(*this, options);
  Blocks blocks(*this, output, options.least_rows, builder.refs());
  // A block gives out only the slots that entries read, and the terms of loops may be others.
  const Loops* loops =
      blocks.is_empty() && options.loops != nullptr && !options.loops->merged.empty() ? options.loops : nullptr;

  std::vector<Index> guards;
  for (std::size_t i = 0; const Entry& entry : tape.entries()) {
    if (entry.count != 0 || !is_guard(entry.op)) continue;
    if (keeps_guard[i] && (loops == nullptr || !loops->is_guard_merged[i])) guards.push_back(entry.result);
    ++i;
  }
  MarkedSlots needed(tape);
  const auto need = [&](Cell x) { needed.add(tape.is_live(x) ? tape.position(x) : 0); };
  if (loops == nullptr) need(output);
  if (loops != nullptr) add_slots_of(*loops, needed);
  std::ranges::for_each(others, need);
  for (const Index slot : guards) needed.add(slot);
  for (const Index slot : tape.reads().first(options.read_values == nullptr ? 0 : tape.reads().size()))
    needed.add(slot);
  needed.add_sources(tape);

  for (const Entry& entry : tape.entries()) {
    if (needed.has_result_of(entry) && !blocks.holds(entry)) builder.add(entry);
  }
  std::vector<Ref> terms;
  terms.reserve(guards.size() + 1);
  for (const Index slot : guards) terms.push_back(builder.node_of(slot));
  blocks.connect([&](Index slot) { return builder.node_of(slot); });
  const auto node_of = [&](Cell x) {
    return tape.is_live(x) ? builder.node_of(tape.position(x)) : add_constant(x.value);
  };
  std::ranges::transform(others, std::back_inserter(named), node_of);
  terms.push_back(loops == nullptr ? node_of(output) : output_of(*loops, *this, builder));
  root = add({Kind::sum, {}, Node::ones, {add_list(terms), checked(terms.size())}});
}

}  // namespace admb
