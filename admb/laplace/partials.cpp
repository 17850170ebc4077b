// A node's derivatives in its own operands. The tape's rules, run on expressions, write the first ones into the graph,
// and differentiating what they wrote gives the second.
#include <algorithm>

#include "admb/base/never_destroyed.hpp"
#include "admb/laplace/algebra.hpp"
#include "admb/tape/jet_batch.hpp"
#include "admb/tape/rules.hpp"

namespace admb {
namespace written {

/// What the rules need of a type. They find these functions by the type of their arguments.
struct Expression {
  Expression(double number) : value(unit * number) {}
  Expression(Algebra* algebra, Scaled value) : algebra(algebra), value(value) {}

  Algebra* algebra = nullptr;
  Scaled value;
};

static Expression computed(Op op, const Expression& a, const Expression& b = 0.0) {
  Algebra* algebra = a.algebra != nullptr ? a.algebra : b.algebra;
  if (algebra == nullptr) return rules::value_of(op, a.value.scale, b.value.scale);
  if (op == Op::add) return {algebra, algebra->plus(a.value, b.value)};
  if (op == Op::multiply) return {algebra, algebra->times(a.value, b.value)};
  return {algebra, algebra->apply(op, a.value, b.value)};
}

static Expression operator-(const Expression& a) { return {a.algebra, a.value * -1}; }
static Expression operator+(const Expression& a, const Expression& b) { return computed(Op::add, a, b); }
static Expression operator-(const Expression& a, const Expression& b) { return a + -b; }
static Expression operator*(const Expression& a, const Expression& b) { return computed(Op::multiply, a, b); }
static Expression operator/(const Expression& a, const Expression& b) { return computed(Op::divide, a, b); }
static Expression operator<(const Expression& a, const Expression& b) { return computed(Op::step, a, b); }
static Expression operator>(const Expression& a, const Expression& b) { return b < a; }
static Expression operator==(const Expression& a, const Expression& b) { return 1.0 - computed(Op::gate, a - b, 1.0); }
static Expression pow(const Expression& a, const Expression& b) { return computed(Op::pow, a, b); }
static bool any(const Expression& test) {
  return test.algebra != nullptr ? test.algebra->may_hold(test.value) : !test.value.is_zero();
}
static Expression choose(const Expression& test, const Expression& yes, const Expression& no) {
  const Expression first = computed(Op::gate, test, yes);
  return first + computed(Op::gate, 1.0 - test, no);
}
#define ADMB_FUNCTION(name) \
  static Expression name(const Expression& a) { return computed(Op::name, a); }
ADMB_FUNCTIONS_IN_PARTIALS(ADMB_FUNCTION)
#undef ADMB_FUNCTION

}  // namespace written

using Kind = Node::Kind;

/// The derivatives, in one operand of a node, of the expressions that are known so far.
struct Algebra::Derivation {
  std::vector<Slope> known;
};

bool Algebra::is_linear(Ref ref) const {
  const Node& node = graph_.nodes[ref];
  if (node.kind != Kind::elementary) return node.kind == Kind::sum;
  if (node.op == Op::multiply) return !varies(node.fields[0]) || !varies(node.fields[1]);
  if (node.op == Op::divide) return !varies(node.fields[1]);
  return node.op == Op::add || node.op == Op::subtract || node.op == Op::negate;
}

Scaled Algebra::slope_of(const Node& node, Ref ref, int operand) {
  if (node.op == Op::add) return unit;
  if (node.op == Op::multiply) return scaled(node.fields[1 - operand]);
  const written::Expression a(this, scaled(node.fields[0]));
  const written::Expression b(this, is_unary(node.op) ? Scaled{} : scaled(node.fields[1]));
  const written::Expression r(this, {ref, 1});
  return rules::visit(node.op, [&]<class Rule>(Rule /*type*/) {
    return (operand == 0 ? Rule::left(a, b, r) : Rule::right(a, b, r)).value;
  });
}

/// `slopes` counts among the jet's operands that vary, and rises.
Scaled Algebra::partial_of_jet(Ref jet, std::initializer_list<std::size_t> slopes) {
  const Node node = graph_.nodes[jet];
  const Kernel& kernel = *graph_.kernels[node.tag];
  const int first = first_variable_of(kernel, is_constant(node.fields[0]));
  std::array<int, most_kernel_arguments> varying{};
  for (int i = 0, count = 0; i < kernel.arity; ++i) {
    if (varies(node.fields[i])) varying[count++] = i - first;
  }
  std::array<int, 3> along{};
  std::ranges::transform(slopes, along.begin(), [&](std::size_t slope) { return varying[slope]; });
  const auto position = static_cast<Ref>(JetLayout{2, kernel.arity - first}.position(along.data(), slopes.size()));
  return {add({Kind::element, {}, 0, {jet, position}}), 1};
}

void Algebra::add_slopes(Ref ref, std::vector<Slope>& slopes) {
  Node node = graph_.nodes[ref];
  if (node.kind == Kind::sum) {
    const double* coefficients = graph_.coefficients(node);
    const std::span<const Ref> terms = graph_.operands(ref);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (varies(terms[i])) slopes.emplace_back(terms[i], unit * (coefficients == nullptr ? 1 : coefficients[i]));
    }
  } else if (node.kind == Kind::kernel) {
    node.kind = Kind::jet;
    const Ref jet = add(node);
    graph_.nodes[ref] = {Kind::element, {}, 0, {jet, 0}};
    for (std::size_t i = 0, count = 0; std::cmp_less(i, graph_.kernels[node.tag]->arity); ++i) {
      if (varies(node.fields[i])) slopes.emplace_back(node.fields[i], partial_of_jet(jet, {count++}));
    }
  } else if (!is_unary(node.op) && node.fields[0] == node.fields[1]) {
    const Scaled left = slope_of(node, ref, 0);
    slopes.emplace_back(node.fields[0], plus(left, slope_of(node, ref, 1)));
  } else {
    for (int i = 0; i < arity_of(node.op); ++i) {
      if (varies(node.fields[i])) slopes.emplace_back(node.fields[i], slope_of(node, ref, i));
    }
  }
}

Scaled Algebra::derivative(Scaled x, Derivation& derivation) {
  if (x.is_zero() || !varies(x.node)) return {};
  const auto known = std::ranges::find(derivation.known, x.node, &Slope::source);
  if (known != derivation.known.end()) return known->value() * x.scale;
  const Node node = graph_.nodes[x.node];
  Scaled total;
  if (node.op == Op::gate)
    total = apply(Op::gate, scaled(node.fields[0]), derivative(scaled(node.fields[1]), derivation));
  for (int i = 0; node.op != Op::gate && node.op != Op::step && i < arity_of(node.op); ++i) {
    const Scaled inner = derivative(scaled(node.fields[i]), derivation);
    if (!inner.is_zero()) total = plus(total, times(slope_of(node, x.node, i), inner));
  }
  derivation.known.emplace_back(x.node, total);
  return total * x.scale;
}

Scaled Algebra::curvature(Ref ref, std::span<const Slope> slopes, std::size_t i, std::size_t j) {
  if (const Node node = graph_.nodes[ref]; node.kind == Kind::element) return partial_of_jet(node.fields[0], {i, j});
  thread_local auto& derivation = never_destroyed<Derivation>();
  derivation.known.assign(1, {ref, slopes[j].value()});
  for (std::size_t k = 0; k < slopes.size(); ++k)
    derivation.known.emplace_back(slopes[k].source, unit * (k == j ? 1 : 0));
  return derivative(slopes[i].value(), derivation);
}

}  // namespace admb
