// Makes the LinearGraph of a recording.
#include <algorithm>
#include <stdexcept>

#include "admb/base/reserve.hpp"
#include "admb/hessian/linear_graph.hpp"
#include "admb/tape/rules.hpp"

namespace admb {

/// Adds one tape's entries to a graph. A result that moves with only one node needs none of its own, which removes most
/// of a tape.
class LinearGraph::Builder final : public Linearisation {
 public:
  /// The tape's first `inputs` variables are the graph's inputs.
  Builder(LinearGraph& graph, const Tape& tape, std::size_t inputs, bool wants_curvature)
      : Linearisation(wants_curvature), graph_(graph), tape_(tape) {
    const std::size_t slots = std::max(tape.slot_count(), inputs + 1);
    reserve(terms_, slots);
    terms_.resize(slots);
    for (Index input = 1; input <= inputs; ++input) terms_[input] = {input, 1};
  }

  /// Returns false if an operation knows only its first derivatives.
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
  void add_elementary(const Entry& entry);
  void add_reduction(const Entry& entry);

  LinearGraph& graph_;
  const Tape& tape_;
};

template <class Rule>
void LinearGraph::Builder::add_elementary(const Entry& entry) {
  using rules::Dual;
  const Range left = left_of(entry);
  const Range right = right_of(entry);
  const auto value = [&](Range operand, Index i) {
    return entry.count == 0 ? tape_.values()[operand.start] : tape_.at(operand)[operand.shared ? 0 : i];
  };
  for (Index i = 0; i < result_count(entry); ++i) {
    const Term da = term(left, i);
    const Term db = Rule::arity == 2 ? term(right, i) : Term{};
    const double a = value(left, i);
    const double b = Rule::arity == 2 ? value(right, i) : 0;
    const double r = tape_.values()[entry.result + i];
    const double weight = wants_curvature() ? tape_.adjoints()[entry.result + i] : 0;
    if (da.node != 0) {
      const double slope = Rule::left(a, b, r);
      add_slope(da, slope);
      if (weight != 0) add_curvature(da, da, weight / 2 * Rule::left(Dual(a, 1), Dual(b), Dual(r, slope)).slope);
    }
    if (db.node != 0) {
      const double slope = Rule::right(a, b, r);
      add_slope(db, slope);
      if (weight != 0) {
        add_curvature(da, db, weight * Rule::left(Dual(a), Dual(b, 1), Dual(r, slope)).slope);
        add_curvature(db, db, weight / 2 * Rule::right(Dual(a), Dual(b, 1), Dual(r, slope)).slope);
      }
    }
    terms_[entry.result + i] = finish();
  }
}

void LinearGraph::Builder::add_reduction(const Entry& entry) {
  const Range left = left_of(entry);
  const Range right = right_of(entry);
  const double weight = wants_curvature() ? tape_.adjoints()[entry.result] : 0;
  for (Index i = 0; i < entry.count; ++i) {
    add_slope(term(left, i), entry.op == Op::sum ? 1 : tape_.at(right)[i]);
    add_slope(term(right, i), tape_.at(left)[i]);
    add_curvature(term(left, i), term(right, i), weight);
  }
  define(entry.result);
}

bool LinearGraph::Builder::add_entries(std::span<const Entry> entries) {
  for (const Entry& entry : entries) {
    if (entry.op == Op::large) {
      if (!tape_.large(entry).linearise(tape_, *this)) return false;
    } else if (entry.op == Op::gather) {
      for (Index i = 0; i < entry.count; ++i) terms_[entry.result + i] = terms_[tape_.sources(entry)[i]];
    } else if (is_reduction(entry.op)) {
      add_reduction(entry);
    } else {
      rules::visit(entry.op, [&](auto rule) { add_elementary<decltype(rule)>(entry); });
    }
  }
  return true;
}

void LinearGraph::Builder::add_slope(Term operand, double slope) {
  if (operand.node == 0 || slope == 0) return;
  std::vector<Term>& edges = graph_.edges_;
  if (edges.size() > graph_.edge_ends_.back() && edges.back().node == operand.node) {
    edges.back().scale += operand.scale * slope;
  } else {
    edges.push_back({operand.node, operand.scale * slope});
  }
}

Term LinearGraph::Builder::finish() {
  std::vector<Term>& edges = graph_.edges_;
  const std::size_t count = edges.size() - graph_.edge_ends_.back();
  if (count == 0) return {};
  if (count == 1) {
    const Term only = edges.back();
    edges.pop_back();
    return only.scale == 0 ? Term{} : only;
  }
  graph_.edge_ends_.push_back(edges.size());
  graph_.diagonal_.push_back(0);
  return {graph_.node_count() - 1, 1};
}

void LinearGraph::Builder::add_curvature(Term a, Term b, double weight) {
  if (a.node == 0 || b.node == 0 || weight == 0) return;
  weight = weight * a.scale * b.scale;
  if (a.node == b.node) {
    graph_.diagonal_[a.node] += 2 * weight;
  } else {
    graph_.curvatures_.push_back({std::min(a.node, b.node), std::max(a.node, b.node), weight});
  }
}

Linearisation::Nodes LinearGraph::Builder::new_nodes(Index rows, Index columns) {
  const Index first = graph_.node_count();
  graph_.edge_ends_.resize(first + std::size_t{rows} * columns, graph_.edges_.size());
  graph_.diagonal_.resize(graph_.edge_ends_.size());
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
  Builder inner(graph_, other, 0, wants_curvature());
  inner.define(1, inputs);
  if (!inner.add_entries(other.entries()))
    throw std::logic_error("a tape within a tape knows only its first derivatives");
  return inner.terms(outputs, 1, count);
}

LinearGraph::LinearGraph(std::size_t inputs, std::size_t slots) : inputs_(static_cast<Index>(inputs)) {
  reserve(edge_ends_, slots);
  reserve(diagonal_, slots);
  reserve(edges_, 2 * slots);
  edge_ends_.resize(inputs + 1);
  diagonal_.resize(inputs + 1);
}

std::optional<LinearGraph> LinearGraph::for_hessian(const Tape& tape, std::size_t inputs) {
  LinearGraph graph(inputs, tape.slot_count());
  reserve(graph.curvatures_, tape.slot_count());
  if (!Builder(graph, tape, inputs, true).add_entries(tape.entries())) return std::nullopt;
  graph.prune();
  return graph;
}

std::optional<LinearGraph> LinearGraph::for_jacobian(const Tape& tape, std::span<const Entry> entries,
                                                     std::size_t inputs, std::span<const Cell> outputs) {
  LinearGraph graph(inputs, tape.slot_count());
  Builder builder(graph, tape, inputs, false);
  if (!builder.add_entries(entries)) return std::nullopt;
  for (const Cell output : outputs)
    graph.outputs_.push_back(builder.term({tape.position(output), !tape.is_live(output)}, 0));
  graph.prune();
  return graph;
}

}  // namespace admb
