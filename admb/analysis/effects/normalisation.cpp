#include "admb/analysis/effects/normalisation.hpp"

#include <algorithm>

#include "admb/tape/rules.hpp"

namespace admb {
namespace {

using rules::Dual;
using Kind = Node::Kind;

double log_slope(Dual x) { return x.slope == 0 ? 0 : x.slope / x.value; }

/// The values of the nodes that hold no effect, with their slopes in one parameter's natural value. Those of kernels
/// and large operations are unknown: NaN, with a slope of NaN if they move with the parameter.
class EffectFreeValues {
 public:
  EffectFreeValues(const Graph& graph, const std::vector<bool>& holds_effects, const std::vector<double>& natural,
                   std::size_t parameter)
      : graph_(graph), values_(graph.nodes.size(), Dual(NAN)), is_parameter_(graph.nodes.size()) {
    for (std::size_t i = 0; i < natural.size(); ++i) {
      if (is_constant(graph.named[i])) continue;
      is_parameter_[graph.named[i]] = true;
      values_[graph.named[i]] = {natural[i], i == parameter ? 1.0 : 0.0};
    }
    for (auto ref = static_cast<Ref>(graph.inputs); ref < graph.nodes.size(); ++ref) {
      if (!holds_effects[ref] && !is_parameter_[ref]) values_[ref] = compute(ref);
    }
  }

  [[nodiscard]] Dual operator[](Ref ref) const { return is_constant(ref) ? Dual(graph_.constant(ref)) : values_[ref]; }
  [[nodiscard]] bool is_parameter(Ref ref) const { return is_parameter_[ref]; }

 private:
  [[nodiscard]] Dual compute(Ref ref) const {
    const Node& node = graph_.nodes[ref];
    const std::span<const Ref> operands = graph_.operands(ref);
    if (node.kind == Kind::sum) {
      const double* coefficients = graph_.coefficients(node);
      Dual total;
      for (std::size_t i = 0; i < operands.size(); ++i)
        total = total + (coefficients != nullptr ? coefficients[i] : 1.0) * (*this)[operands[i]];
      return total;
    }
    if (node.kind != Kind::elementary) {
      const bool moves = std::ranges::any_of(operands, [&](Ref each) { return (*this)[each].slope != 0; });
      return {NAN, moves ? NAN : 0};
    }
    const Dual a = (*this)[operands.front()], b = (*this)[operands.back()];
    return rules::visit(node.op, [&]<class Rule>(Rule /*rule*/) {
      const double r = Rule::value(a.value, b.value);
      return Dual(r, rules::times(a.slope, Rule::left(a.value, b.value, r)) +
                         rules::times(b.slope, Rule::right(a.value, b.value, r)));
    });
  }

  const Graph& graph_;
  std::vector<Dual> values_;
  std::vector<bool> is_parameter_;
};

/// The slopes in one parameter of the objective's terms, by kind.
struct Terms {
  /// The constants that some squares call for.
  struct Squares {
    double count = 0, slope = 0, absolute_slope = 0;
  };
  struct Logarithm {
    double weight, slope;
  };

  Squares of_effects;
  std::size_t effects = 0;  ///< In those squares.
  /// The parameter also scales terms with no effects, such as the squares of deviations that are fixed or penalised.
  bool scales_others = false;
  std::vector<Logarithm> logarithms;
  double linear_slope = 0;  ///< Of the parameter itself, which may be a logarithm.
};

/// Goes from the objective down through sums and factors, and sorts the terms that it comes to.
class TermSorter {
 public:
  TermSorter(const Graph& graph, const std::vector<bool>& holds_effects, const EffectFreeValues& values)
      : graph_(graph),
        holds_effects_(holds_effects),
        values_(values),
        shares_(graph.nodes.size()),
        is_in_square_(graph.nodes.size()) {}

  Terms sort() {
    pass_on(graph_.root, {1.0, 1});
    for (auto ref = static_cast<Ref>(graph_.nodes.size()); ref-- > 0;) {
      if (shares_[ref].uses > 0 && shares_[ref].weight.value != 0) visit(ref, shares_[ref]);
      if (!is_in_square_[ref] || !holds_effects(ref)) continue;
      if (ref < graph_.inputs) ++terms_.effects;
      for (const Ref operand : graph_.operands(ref)) {
        if (!is_constant(operand)) is_in_square_[operand] = true;
      }
    }
    return std::move(terms_);
  }

 private:
  /// What multiplies a node in the objective, and how many terms it stands for, since like ones are merged.
  struct Share {
    Dual weight;
    double uses = 0;
    /// The same for those of the terms whose weight moves with the parameter.
    double moving_weight = 0, moving_uses = 0;

    [[nodiscard]] Share times(Dual factor) const {
      const Dual product = weight * factor;
      return factor.slope != 0 ? Share{product, uses, product.value, uses}
                               : Share{product, uses, moving_weight * factor.value, moving_uses};
    }
    [[nodiscard]] Share operator+(const Share& other) const {
      return {weight + other.weight, uses + other.uses, moving_weight + other.moving_weight,
              moving_uses + other.moving_uses};
    }
  };
  /// A node as a factor that holds no effect, times a core.
  struct Product {
    Ref core;
    Dual factor;
  };

  [[nodiscard]] bool holds_effects(Ref ref) const { return !is_constant(ref) && holds_effects_[ref]; }

  void pass_on(Ref ref, Share share) {
    if (!is_constant(ref)) shares_[ref] = shares_[ref] + share;
    if (!holds_effects(ref) && share.moving_uses > 0) terms_.scales_others = true;
  }

  /// Nothing unless the node is a product, a quotient or a negation. With no effects, the core is the part that moves
  /// with the parameter.
  [[nodiscard]] std::optional<Product> split(Ref ref) const {
    if (is_constant(ref) || graph_.nodes[ref].kind != Kind::elementary || values_.is_parameter(ref))
      return std::nullopt;
    const Node& node = graph_.nodes[ref];
    const Ref a = node.fields[0], b = node.fields[1];
    if (node.op == Op::negate) return Product{a, -1.0};
    if (node.op == Op::divide && !holds_effects(b)) return Product{a, 1.0 / values_[b]};
    if (node.op != Op::multiply || (holds_effects(a) && holds_effects(b))) return std::nullopt;
    const bool a_is_core = holds_effects(a) || (!holds_effects(b) && values_[b].slope == 0 && !is_constant(a));
    return a_is_core ? Product{a, values_[b]} : Product{b, values_[a]};
  }

  [[nodiscard]] Product without_factors(Ref ref) const {
    Product whole{ref, 1.0};
    while (const std::optional<Product> part = split(whole.core)) whole = {part->core, whole.factor * part->factor};
    return whole;
  }

  void visit(Ref ref, Share share) {
    const Node& node = graph_.nodes[ref];
    const std::span<const Ref> operands = graph_.operands(ref);
    const bool is_elementary = node.kind == Kind::elementary;
    if (values_.is_parameter(ref)) {
      terms_.linear_slope += rules::times(values_[ref].slope, share.weight.value);
    } else if (node.kind == Kind::sum) {
      const double* coefficients = graph_.coefficients(node);
      for (std::size_t i = 0; i < operands.size(); ++i)
        pass_on(operands[i], share.times(coefficients != nullptr ? coefficients[i] : 1.0));
    } else if (is_elementary && (node.op == Op::add || node.op == Op::subtract)) {
      pass_on(operands[0], share);
      pass_on(operands[1], share.times(node.op == Op::add ? 1.0 : -1.0));
    } else if (is_square(ref)) {
      add_square(ref, share);
    } else if (const std::optional<Product> product = split(ref)) {
      pass_on(product->core, share.times(product->factor));
    } else if (is_elementary && node.op == Op::log) {
      const Dual argument = holds_effects(ref) ? without_factors(operands[0]).factor : values_[operands[0]];
      if (argument.slope != 0) terms_.logarithms.push_back({share.weight.value, log_slope(argument)});
    } else if (share.weight.slope != 0 || (!holds_effects(ref) && values_[ref].slope != 0)) {
      terms_.scales_others = true;
      // A kernel is a density with its own constant, but a large operation may be the determinant that we look for.
      if (node.kind == Kind::element && values_[ref].slope != 0) terms_.linear_slope = NAN;
    }
  }

  [[nodiscard]] bool is_square(Ref ref) const {
    const Node& node = graph_.nodes[ref];
    const Ref a = node.fields[0], b = node.fields[1];
    if (node.kind != Kind::elementary) return false;
    if (node.op == Op::pow) return is_constant(b) && graph_.constant(b) == 2;
    return node.op == Op::square || (node.op == Op::multiply && without_factors(a).core == without_factors(b).core);
  }

  [[nodiscard]] bool is_operation(Ref ref, Op op) const {
    return !is_constant(ref) && graph_.nodes[ref].kind == Kind::elementary && graph_.nodes[ref].op == op;
  }

  /// What a square root is taken of. norm() multiplies its root by 1 - step(), which is 1 unless the root is 0.
  [[nodiscard]] std::optional<Ref> under_root(Ref ref) const {
    const std::array<Ref, 3>& operands = graph_.nodes[ref].fields;
    if (is_operation(ref, Op::sqrt)) return operands[0];
    const bool is_norm = is_operation(ref, Op::multiply) && is_operation(operands[1], Op::sqrt) &&
                         is_operation(operands[0], Op::subtract) &&
                         is_operation(graph_.nodes[operands[0]].fields[1], Op::step);
    return is_norm ? under_root(operands[1]) : std::nullopt;
  }

  void add_square(Ref ref, Share share) {
    const Node& node = graph_.nodes[ref];
    const auto [core, first] = without_factors(node.fields[0]);
    const Dual scale = first * (node.op == Op::multiply ? without_factors(node.fields[1]).factor : first);
    share = share.times(scale);
    if (!holds_effects(core)) {
      terms_.scales_others = terms_.scales_others || share.moving_uses > 0;
    } else if (const std::optional<Ref> squares = under_root(core)) {
      pass_on(*squares, share);
    } else if (share.moving_uses > 0 && share.weight.slope != 0) {
      // However often one effect is penalised, as when elements are tied, it has one density.
      const double count = core < graph_.inputs ? 1 : share.moving_uses;
      const double slope = -share.weight.slope / share.moving_weight / 2;
      terms_.of_effects.count += count;
      terms_.of_effects.slope += count * slope;
      terms_.of_effects.absolute_slope += count * std::fabs(slope);
      is_in_square_[ref] = true;
    }
  }

  const Graph& graph_;
  const std::vector<bool>& holds_effects_;
  const EffectFreeValues& values_;
  std::vector<Share> shares_;
  std::vector<bool> is_in_square_;
  Terms terms_;
};

std::optional<NormalisationTest::Result> judge(const Terms& terms) {
  // A prior on the variance, or the missing first term of a random walk, is worth a term or two.
  constexpr double terms_of_leeway = 2, share_of_leeway = 0.05;
  const Terms::Squares& squares = terms.of_effects;
  if (squares.count == 0) return std::nullopt;
  const double one_term = std::copysign(squares.absolute_slope / squares.count, squares.slope);
  const double needed = squares.slope / one_term;
  double found = terms.linear_slope / one_term;
  double leeway = terms_of_leeway + share_of_leeway * squares.count;
  for (const auto [weight, slope] : terms.logarithms) {
    found += weight * slope / one_term;
    // One that is not of the deviation or its square, as in a sum over eigenvalues, may be a constant in another form.
    const double power = std::fabs(slope / one_term);
    if (std::fabs(power - 1) > 1e-6 && std::fabs(power - 2) > 1e-6) leeway += 2 * std::fabs(weight);
  }
  if (!std::isfinite(needed + found)) return std::nullopt;
  // Squares may outnumber their effects, as the edges of a lattice do, and the constant then goes by the effects.
  const double least = needed * std::min(1.0, static_cast<double>(terms.effects) / squares.count);
  using enum NormalisationTest::Finding;
  if (found < least - leeway) return {{needed, found, too_few}};
  if (found <= needed + leeway) return {{needed, found, whole}};
  return {{needed, found, terms.scales_others ? shared_with_others : too_many}};
}

}  // namespace

NormalisationTest::NormalisationTest(Cell objective, std::span<const Cell> natural, std::size_t effects)
    : graph_(tape, natural.size() + effects, objective, std::vector<bool>(tape.entries().size(), false),
             {.shows_sparsity = true}, natural),
      holds_effects_(graph_.nodes.size()) {
  for (const Cell each : natural) natural_.push_back(each.value);
  for (auto ref = static_cast<Ref>(natural.size()); ref < graph_.nodes.size(); ++ref) {
    holds_effects_[ref] = ref < graph_.inputs || std::ranges::any_of(graph_.operands(ref), [&](Ref operand) {
                            return !is_constant(operand) && holds_effects_[operand];
                          });
  }
}

std::optional<NormalisationTest::Result> NormalisationTest::of(std::size_t parameter) const {
  const EffectFreeValues values(graph_, holds_effects_, natural_, parameter);
  return judge(TermSorter(graph_, holds_effects_, values).sort());
}

}  // namespace admb
