#include "admb/laplace/algebra.hpp"

#include <algorithm>
#include <tuple>

#include "admb/graph/node_table.hpp"
#include "admb/tape/product.hpp"
#include "admb/tape/rules.hpp"

namespace admb {
namespace {

using Kind = Node::Kind;

constexpr std::size_t recent_count = 1 << 14;

/// The zeros of a design matrix must not link its effects.
void drop_zero_terms(Graph& graph, Ref ref) {
  const double* given = graph.coefficients(graph.nodes[ref]);
  const std::span<const Ref> all = graph.operands(ref);
  if (given == nullptr || std::find(given, given + all.size(), 0.0) == given + all.size()) return;
  std::vector<Ref> terms;
  std::vector<double> coefficients;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (given[i] == 0) continue;
    terms.push_back(all[i]);
    coefficients.push_back(given[i]);
  }
  if (terms.empty()) {
    terms = {graph.add_constant(0)};
    coefficients = {1};
  }
  graph.nodes[ref] = graph.make_sum(terms, coefficients);
}

}  // namespace

Algebra::Algebra(Graph& graph, std::size_t parameters, bool takes_shortcuts)
    : graph_(graph),
      parameters_(static_cast<Index>(parameters)),
      takes_shortcuts_(takes_shortcuts),
      varies_(parameters),
      recent_(2 * recent_count) {
  varies_.resize(graph.inputs, true);
  const auto any_varies = [&](Ref ref) {
    return std::ranges::any_of(graph.operands(ref), [&](Ref operand) { return varies(operand); });
  };
  for (auto ref = static_cast<Ref>(graph.inputs); ref < graph.nodes.size(); ++ref) {
    bool does_vary = any_varies(ref);
    if (does_vary && graph.nodes[ref].kind == Kind::sum) {
      drop_zero_terms(graph, ref);
      does_vary = any_varies(ref);
    }
    if (does_vary && graph.nodes[ref].kind == Kind::large)
      throw std::logic_error("a large operation on random effects was not recorded from single numbers");
    varies_.push_back(does_vary);
  }
}

Ref Algebra::add(const Node& node) {
  const Ref ref = graph_.add(node);
  varies_.push_back(std::ranges::any_of(graph_.operands(ref), [&](Ref operand) { return varies(operand); }));
  return ref;
}

/// Derivatives add many nodes, and a NodeTable of them all would cost memory and gain nothing. Repeats are mostly near
/// in time, so a small cache finds them; or else they do not vary, and those have a half that rows cannot flood.
Ref Algebra::elementary(Op op, Ref a, Ref b) {
  const Node node{Kind::elementary, op, 0, {a, b}};
  const bool does_vary = varies(a) || (!is_unary(op) && varies(b));
  Ref& known = recent_[hash_of(graph_, node) % recent_count + (does_vary ? recent_count : 0)];
  if (!are_same(graph_, graph_.nodes[known], node)) known = add(node);
  return known;
}

Ref Algebra::plain(Scaled x) {
  if (x.is_number() || x.is_zero()) return graph_.add_constant(x.scale);
  if (x.scale == 1) return x.node;
  return x.scale == -1 ? elementary(Op::negate, x.node)
                       : elementary(Op::multiply, x.node, graph_.add_constant(x.scale));
}

Scaled Algebra::plus(Scaled a, Scaled b) {
  if (a.is_zero() || b.is_zero()) return a.is_zero() ? b : a;
  if (a.node == b.node) return {a.node, a.scale + b.scale};
  if (a.is_number()) std::swap(a, b);
  if (!b.is_number() && a.scale == -b.scale) return {elementary(Op::subtract, a.node, b.node), a.scale};
  return {elementary(Op::add, a.node, plain({b.node, b.scale / a.scale})), a.scale};
}

Scaled Algebra::times(Scaled a, Scaled b) {
  if (a.is_zero() || b.is_zero()) return {};
  if (a.is_number() || b.is_number()) return a.is_number() ? b * a.scale : a * b.scale;
  return {a.node == b.node ? elementary(Op::square, a.node) : elementary(Op::multiply, a.node, b.node),
          a.scale * b.scale};
}

Scaled Algebra::sum(std::span<const Scaled> terms) {
  constexpr std::size_t most_additions = 4;  // These run as vectors, side by side with their like.
  if (terms.size() == 1) return terms[0];
  terms_.clear();
  coefficients_.clear();
  double offset = 0;
  for (const Scaled term : terms) {
    if (term.is_number() || term.is_zero()) {
      offset += term.scale;
    } else if (!terms_.empty() && terms_.back() == term.node) {
      coefficients_.back() += term.scale;
    } else {
      terms_.push_back(term.node);
      coefficients_.push_back(term.scale);
    }
  }
  Scaled total;
  if (terms_.size() > most_additions) total = {add(graph_.make_sum(terms_, coefficients_)), 1};
  for (std::size_t i = 0; terms_.size() <= most_additions && i < terms_.size(); ++i)
    total = plus(total, {terms_[i], coefficients_[i]});
  return plus(total, unit * offset);
}

Scaled Algebra::apply(Op op, Scaled a, Scaled b) {
  if (a.is_zero()) a = {};
  if (b.is_zero()) b = {};
  if (a.is_number() && b.is_number()) return unit * rules::value_of(op, a.scale, b.scale);
  if (op == Op::divide) {
    const Ref inverse = b.is_number() ? Scaled::number : elementary(Op::divide, graph_.add_constant(1), b.node);
    return times(a, {inverse, 1 / b.scale});
  }
  if (op == Op::gate && (a.is_number() || b.is_zero())) return a.is_zero() ? Scaled{} : b;
  if (op == Op::pow && b.is_number() && (b.scale == 0 || b.scale == 1)) return b.scale == 0 ? unit : a;
  const Ref left = plain(a);
  return {elementary(op, left, is_unary(op) ? 0 : plain(b)), 1};
}

std::vector<Ref> Algebra::product(std::span<const Ref> left, std::span<const Ref> right, Index inner) {
  const Index rows = checked(left.size() / inner);
  const Index columns = checked(right.size() / inner);
  const Index list = graph_.add_list(left);
  graph_.add_list(right);
  const Ref whole =
      add({Kind::large, {}, 0, {list, checked(left.size() + right.size()), checked(graph_.large_operations.size())}});
  graph_.large_operations.push_back(products_.emplace_back(product_to_copy(rows, inner, columns)).get());
  std::vector<Ref> elements(std::size_t{rows} * columns);
  for (Index i = 0; i < elements.size(); ++i) elements[i] = add({Kind::element, {}, 0, {whole, i}});
  return elements;
}

bool Algebra::may_hold(Scaled test) {
  if (test.is_number() || test.is_zero()) return !test.is_zero();
  if (takes_shortcuts_) shortcuts_.push_back(test);
  return !takes_shortcuts_;
}

void Totals::add(std::uint64_t key, Scaled value, Scaled factor) {
  if (value.is_number()) std::swap(value, factor);
  if (!value.is_zero() && !factor.is_zero())
    items_.push_back({key, factor.node, value.node, value.scale * factor.scale});
}

void Totals::sort() {
  const auto order = [](const Item& item) { return std::pair(item.key, item.factor); };
  if (!std::ranges::is_sorted(items_, {}, order)) std::ranges::stable_sort(items_, {}, order);
}

Scaled Totals::total_from(std::size_t& next) {
  const std::uint64_t key = items_[next].key;
  const auto has_more = [&] { return next < items_.size() && items_[next].key == key; };
  products_.clear();
  while (has_more()) {
    const Ref factor = items_[next].factor;
    alike_.clear();
    for (; has_more() && items_[next].factor == factor; ++next)
      alike_.push_back({items_[next].node, items_[next].scale});
    products_.push_back(algebra_.times(algebra_.sum(alike_), {factor, 1}));
  }
  return algebra_.sum(products_);
}

}  // namespace admb
