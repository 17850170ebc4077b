// Makes the LinearGraph of a recording.
#include <algorithm>
#include <stdexcept>

#include "admb/hessian/linear_graph.hpp"
#include "admb/hessian/needed_slots.hpp"
#include "admb/tape/rules.hpp"

namespace admb {

/// Adds one tape's entries to a graph. A result that moves with only one node needs none of its own, which removes most
/// of a tape.
class LinearGraph::Builder final : public Linearisation {
 public:
  /// The tape's first `inputs` variables are the graph's inputs. Slots that are not `needed` are passed by, and their
  /// terms never touched.
  Builder(LinearGraph& graph, const Tape& tape, std::size_t inputs, bool wants_curvature, const NeededSlots& needed)
      : Linearisation(wants_curvature), graph_(graph), tape_(tape), needed_(needed) {
    terms_.resize(std::max(tape.slot_count(), inputs + 1));
    terms_[0] = {};
    for (Index slot = 1; slot < terms_.size(); ++slot) {
      if (needed.has(slot)) terms_[slot] = {};
    }
    for (Index input = 1; input <= inputs; ++input) terms_[input] = {input, 1};
  }

  /// Returns false if an operation knows only its first derivatives, or the edges are too many to number.
  [[nodiscard]] bool add_entries(std::span<const Entry> entries);

  void add_slope(Term operand, double slope) override;
  Term finish() override;
  void add_curvature(Term a, Term b, double weight) override;
  Nodes new_nodes(Index rows, Index columns) override;
  void add_product(Nodes nodes, Coefficients coefficients, TermMatrix differentials) override;
  Coefficients keep(const double* values, Index rows, Index columns) override;
  TermMatrix through(const Tape& other, const TermMatrix& inputs, Range outputs, Index count) override;

 private:
  template <class Rule>
  [[gnu::flatten]] void add_elementary(const Entry& entry);
  void add_reduction(const Entry& entry);
  /// The differential a + b.
  [[nodiscard]] Term sum_of(Term a, Term b);
  /// Makes a node of the edges that have been added since the last.
  [[nodiscard]] Term close_node();

  LinearGraph& graph_;
  const Tape& tape_;
  const NeededSlots& needed_;
};

ADMB_INLINE Term LinearGraph::Builder::close_node() {
  graph_.edge_ends_.push_back(static_cast<std::uint32_t>(graph_.edges_.size()));
  if (wants_curvature()) graph_.diagonal_.push_back(0);
  return {graph_.node_count() - 1, 1};
}

ADMB_INLINE Term LinearGraph::Builder::sum_of(Term a, Term b) {
  if (a.node == b.node) return a.scale + b.scale == 0 ? Term{} : Term{a.node, a.scale + b.scale};
  if (a.node == 0 || b.node == 0) return a.node == 0 ? b : a;
  graph_.edges_.push_back(a);
  graph_.edges_.push_back(b);
  return close_node();
}

template <class Rule>
void LinearGraph::Builder::add_elementary(const Entry& entry) {
  using rules::Dual;
  const Range left = left_of(entry);
  const Range right = right_of(entry);
  const auto value = [&](Range operand, Index i) {
    return entry.count == 0 ? tape_.values()[operand.start] : tape_.at(operand)[operand.shared ? 0 : i];
  };
  const auto scaled = [](Term operand, double slope) {
    return slope == 0 || operand.scale * slope == 0 ? Term{} : Term{operand.node, operand.scale * slope};
  };
  for (Index i = 0; i < result_count(entry); ++i) {
    if (!needed_.has(entry.result + i)) continue;
    const Term da = term(left, i);
    const Term db = Rule::arity == 2 ? term(right, i) : Term{};
    const double a = value(left, i);
    const double b = Rule::arity == 2 ? value(right, i) : 0;
    const double r = tape_.values()[entry.result + i];
    const double weight = wants_curvature() ? tape_.adjoints()[entry.result + i] : 0;
    const auto add_second_partial = [&](Term x, Term y, double share, Dual partial) {
      if (partial.slope != 0) add_curvature(x, y, share * weight * partial.slope);
    };
    Term by_left;
    Term by_right;
    if (da.node != 0) {
      const double slope = Rule::left(a, b, r);
      by_left = scaled(da, slope);
      if (weight != 0) add_second_partial(da, da, 0.5, Rule::left(Dual(a, 1), Dual(b), Dual(r, slope)));
    }
    if (db.node != 0) {
      const double slope = Rule::right(a, b, r);
      by_right = scaled(db, slope);
      if (weight != 0) {
        add_second_partial(da, db, 1, Rule::left(Dual(a), Dual(b, 1), Dual(r, slope)));
        add_second_partial(db, db, 0.5, Rule::right(Dual(a), Dual(b, 1), Dual(r, slope)));
      }
    }
    terms_[entry.result + i] = sum_of(by_left, by_right);
  }
}

[[gnu::flatten]] void LinearGraph::Builder::add_reduction(const Entry& entry) {
  const Range left = left_of(entry);
  const Range right = right_of(entry);
  const double weight = wants_curvature() ? tape_.adjoints()[entry.result] : 0;
  for (Index i = 0; i < entry.count; ++i) {
    add_slope(term(left, i), entry.op == Op::sum ? 1 : tape_.at(right)[i]);
    if (right.constant) continue;
    add_slope(term(right, i), tape_.at(left)[i]);
    add_curvature(term(left, i), term(right, i), weight);
  }
  define(entry.result);
}

bool LinearGraph::Builder::add_entries(std::span<const Entry> entries) {
  for (const Entry& entry : entries) {
    if (!needed_.has_any(entry.result, result_count(entry))) continue;
    if (entry.op == Op::large) {
      if (!tape_.large(entry).linearise(tape_, *this)) return false;
    } else if (entry.op == Op::gather) {
      for (Index i = 0; i < entry.count; ++i) {
        if (needed_.has(entry.result + i)) terms_[entry.result + i] = terms_[tape_.sources(entry)[i]];
      }
    } else if (is_reduction(entry.op)) {
      add_reduction(entry);
    } else {
      rules::visit(entry.op, [&](auto rule) { add_elementary<decltype(rule)>(entry); });
    }
  }
  return graph_.edges_.size() <= UINT32_MAX;
}

void LinearGraph::Builder::add_slope(Term operand, double slope) {
  if (operand.node == 0 || slope == 0) return;
  WorkVector<Term>& edges = graph_.edges_;
  if (edges.size() > graph_.edge_ends_.back() && edges.back().node == operand.node) {
    edges.back().scale += operand.scale * slope;
  } else {
    edges.push_back({operand.node, operand.scale * slope});
  }
}

Term LinearGraph::Builder::finish() {
  WorkVector<Term>& edges = graph_.edges_;
  const std::size_t count = edges.size() - graph_.edge_ends_.back();
  if (count == 0) return {};
  if (count == 1) {
    const Term only = edges.back();
    edges.pop_back();
    return only.scale == 0 ? Term{} : only;
  }
  return close_node();
}

void LinearGraph::Builder::add_curvature(Term a, Term b, double weight) {
  if (a.node == 0 || b.node == 0 || weight == 0 || !wants_curvature()) return;
  weight = weight * a.scale * b.scale;
  if (a.node == b.node) {
    graph_.diagonal_[a.node] += 2 * weight;
  } else {
    graph_.curvatures_.push_back({std::min(a.node, b.node), std::max(a.node, b.node), weight});
  }
}

Linearisation::Nodes LinearGraph::Builder::new_nodes(Index rows, Index columns) {
  const Index first = graph_.node_count();
  graph_.edge_ends_.resize(first + std::size_t{rows} * columns, static_cast<std::uint32_t>(graph_.edges_.size()));
  if (wants_curvature()) graph_.diagonal_.resize(graph_.node_count(), 0);
  return {first, rows, columns, columns, 1};
}

void LinearGraph::Builder::add_product(Nodes nodes, Coefficients coefficients, TermMatrix differentials) {
  if (differentials.terms.empty()) return;
  graph_.products_.push_back({nodes, coefficients, differentials.rows, std::move(differentials.terms)});
}

Coefficients LinearGraph::Builder::keep(const double* values, Index rows, Index columns) {
  return Coefficients::by_rows(graph_.kept_.emplace_back(values, values + std::size_t{rows} * columns).data(), columns);
}

TermMatrix LinearGraph::Builder::through(const Tape& other, const TermMatrix& inputs, Range outputs, Index count) {
  const NeededSlots all;
  Builder inner(graph_, other, 0, wants_curvature(), all);
  inner.define(1, inputs);
  if (!inner.add_entries(other.entries()))
    throw std::logic_error("a tape within a tape knows only its first derivatives");
  return inner.terms(outputs, 1, count);
}

LinearGraph::LinearGraph(std::size_t inputs, std::size_t room) : inputs_(static_cast<Index>(inputs)) {
  edge_ends_.reserve(room);
  edges_.reserve(2 * room);
  edge_ends_.resize(inputs + 1, 0);
}

std::optional<LinearGraph> LinearGraph::for_hessian(const Tape& tape, std::size_t inputs) {
  LinearGraph graph(inputs, tape.slot_count());
  graph.curvatures_.reserve(tape.slot_count());
  graph.diagonal_.reserve(tape.slot_count());
  graph.diagonal_.resize(graph.node_count(), 0);
  if (!Builder(graph, tape, inputs, true, NeededSlots()).add_entries(tape.entries())) return std::nullopt;
  graph.condense();
  return graph;
}

std::optional<LinearGraph> LinearGraph::for_jacobian(const Tape& tape, std::span<const Entry> entries,
                                                     std::size_t inputs, std::span<const Cell> outputs) {
  LinearGraph graph(inputs, tape.slot_count());
  {
    const NeededSlots needed(tape, entries, inputs, outputs);
    Builder builder(graph, tape, inputs, false, needed);
    if (!builder.add_entries(entries)) return std::nullopt;
    for (const Cell output : outputs)
      graph.outputs_.push_back(builder.term({tape.position(output), !tape.is_live(output)}, 0));
  }
  graph.condense();
  return graph;
}

}  // namespace admb
