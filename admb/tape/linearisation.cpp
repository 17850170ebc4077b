#include "admb/tape/linearisation.hpp"

#include <algorithm>

#include "admb/base/reserve.hpp"
#include "admb/tape/rules.hpp"

namespace admb {

TermMatrix TermMatrix::transposed() const {
  TermMatrix result{columns, rows, {}};
  result.terms.reserve(terms.size());
  for (Index j = 0; !terms.empty() && j < columns; ++j) {
    for (Index i = 0; i < rows; ++i) result.terms.push_back((*this)(i, j));
  }
  return result;
}

Linearisation::Linearisation(const Tape& tape, std::size_t inputs, bool wants_curvature)
    : tape_(tape), wants_curvature_(wants_curvature) {
  graph_.inputs_ = static_cast<Index>(inputs);
  const std::size_t slots = std::max(tape.slot_count(), inputs + 1);
  reserve(terms_, slots);
  reserve(graph_.edge_ends_, slots);
  reserve(graph_.diagonal_, slots);
  reserve(graph_.edges_, 2 * slots);
  reserve(graph_.curvatures_, wants_curvature ? slots : 0);
  terms_.resize(slots);
  graph_.edge_ends_.resize(inputs + 1);
  graph_.diagonal_.resize(inputs + 1);
  for (Index input = 1; input <= inputs; ++input) terms_[input] = {input, 1};
}

std::optional<LinearGraph> Linearisation::for_hessian(const Tape& tape, std::size_t inputs) {
  Linearisation builder(tape, inputs, true);
  if (!builder.add_entries()) return std::nullopt;
  builder.terms_ = std::vector<Term>();
  builder.graph_.prune();
  return std::move(builder.graph_);
}

std::optional<LinearGraph> Linearisation::for_jacobian(const Tape& tape, std::size_t inputs,
                                                       std::span<const Cell> outputs) {
  Linearisation builder(tape, inputs, false);
  if (!builder.add_entries()) return std::nullopt;
  for (const Cell output : outputs) {
    builder.graph_.outputs_.push_back(tape.is_live(output) ? builder.terms_[tape.position(output)] : Term{});
  }
  builder.graph_.prune();
  return std::move(builder.graph_);
}

template <class Rule>
void Linearisation::add_elementary(const Entry& entry) {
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
    const double weight = wants_curvature_ ? tape_.adjoints()[entry.result + i] : 0;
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
    define(entry.result + i);
  }
}

void Linearisation::add_reduction(const Entry& entry) {
  const Range left = left_of(entry);
  const Range right = right_of(entry);
  const double weight = wants_curvature_ ? tape_.adjoints()[entry.result] : 0;
  for (Index i = 0; i < entry.count; ++i) {
    add_slope(term(left, i), entry.op == Op::sum ? 1 : tape_.at(right)[i]);
    add_slope(term(right, i), tape_.at(left)[i]);
    add_curvature(term(left, i), term(right, i), weight);
  }
  define(entry.result);
}

bool Linearisation::add_entries() {
  for (const Entry& entry : tape_.entries()) {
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

void Linearisation::add_slope(Term operand, double slope) {
  if (operand.node == 0 || slope == 0) return;
  std::vector<Term>& edges = graph_.edges_;
  if (edges.size() > graph_.edge_ends_.back() && edges.back().node == operand.node) {
    edges.back().scale += operand.scale * slope;
  } else {
    edges.push_back({operand.node, operand.scale * slope});
  }
}

Term Linearisation::finish() {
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

void Linearisation::add_curvature(Term a, Term b, double weight) {
  if (a.node == 0 || b.node == 0 || weight == 0) return;
  weight = weight * a.scale * b.scale;
  if (a.node == b.node) {
    graph_.diagonal_[a.node] += 2 * weight;
  } else {
    graph_.curvatures_.push_back({std::min(a.node, b.node), std::max(a.node, b.node), weight});
  }
}

TermMatrix Linearisation::terms(Range operand, Index rows, Index columns) const {
  if (operand.constant) return {rows, columns, {}};
  const auto first = terms_.begin() + operand.start;
  return {rows, columns, {first, first + std::ptrdiff_t{rows} * columns}};
}

TermMatrix Linearisation::terms(Nodes nodes) {
  TermMatrix result{nodes.rows, nodes.columns, {}};
  for (Index i = 0; i < nodes.rows; ++i) {
    for (Index j = 0; j < nodes.columns; ++j) result.terms.push_back({nodes(i, j), 1});
  }
  return result;
}

Linearisation::Nodes Linearisation::new_nodes(Index rows, Index columns) {
  const Index first = graph_.node_count();
  graph_.edge_ends_.resize(first + std::size_t{rows} * columns, graph_.edges_.size());
  graph_.diagonal_.resize(graph_.edge_ends_.size());
  return {first, rows, columns, columns, 1};
}

void Linearisation::add_product(Nodes nodes, Coefficients coefficients, TermMatrix differentials) {
  if (differentials.terms.empty()) return;
  graph_.products_.push_back({nodes, coefficients, differentials.rows, std::move(differentials.terms)});
}

TermMatrix Linearisation::product(Index rows, Coefficients coefficients, TermMatrix differentials) {
  if (differentials.terms.empty()) return {rows, differentials.columns, {}};
  const Nodes nodes = new_nodes(rows, differentials.columns);
  add_product(nodes, coefficients, std::move(differentials));
  return terms(nodes);
}

void Linearisation::define(Index first, Nodes nodes) {
  for (Index i = 0; i < nodes.rows; ++i) {
    for (Index j = 0; j < nodes.columns; ++j) terms_[first++] = {nodes(i, j), 1};
  }
}

void Linearisation::define(Index first, const TermMatrix& differentials) {
  std::ranges::copy(differentials.terms, terms_.begin() + first);
}

void Linearisation::add_product_curvature(const TermMatrix& a, const TermMatrix& b, Coefficients weights) {
  if (!wants_curvature_ || a.terms.empty() || b.terms.empty()) return;
  // Fold the weights into one side, so as to pair the elements of the smaller with what that gives.
  const bool pair_a = a.terms.size() < b.terms.size();
  const TermMatrix& paired = pair_a ? a : b;
  const TermMatrix folded =
      pair_a ? product(a.rows, weights, b.transposed()) : product(b.columns, weights.transposed(), a).transposed();
  for (std::size_t i = 0; i < paired.terms.size(); ++i) add_curvature(paired.terms[i], folded.terms[i], 1);
}

Coefficients Linearisation::keep(const double* values, Index rows, Index columns) {
  return Coefficients::by_rows(graph_.kept_.emplace_back(values, values + std::size_t{rows} * columns).data(), columns);
}

TermMatrix Linearisation::through(const Tape& other, const TermMatrix& inputs, Range outputs, Index count) {
  Linearisation inner(other, 0, wants_curvature_);
  inner.define(1, inputs);
  std::swap(graph_, inner.graph_);
  static_cast<void>(inner.add_entries());
  std::swap(graph_, inner.graph_);
  return inner.terms(outputs, 1, count);
}

}  // namespace admb
