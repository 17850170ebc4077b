#include "admb/laplace/sweeps/effect_steps.hpp"

#include "admb/laplace/sweeps/rule_partials.hpp"

namespace admb {
namespace {

class StepWriter {
 public:
  StepWriter(Algebra& algebra, EffectSteps& made)
      : algebra_(algebra), graph_(algebra.graph()), made_(made), multiples_(graph_.nodes.size()) {
    made.values.assign(EffectSteps::first_effect + algebra.effects(), 1);
    for (Index effect = 0; effect < algebra.effects(); ++effect)
      multiples_[algebra.parameters() + effect] = {EffectSteps::first_effect + effect, unit};
    const std::vector<Index> uses = graph_.count_uses();
    for (auto ref = static_cast<Ref>(graph_.inputs); ref < uses.size(); ++ref) {
      if (uses[ref] > 0 && algebra.varies(ref) && ref != graph_.root) write(ref);
    }
  }

  /// The slot that holds a node's own value, or a constant.
  Index slot_of(Ref ref) {
    if (is_constant(ref)) return new_slot(graph_.constant(ref));
    if (ref >= slots_.size()) slots_.resize(graph_.nodes.size(), none);
    if (slots_[ref] != none) return slots_[ref];
    const Index slot = algebra_.varies(ref) ? worked_out(multiples_[ref]) : new_fixed_slot(ref);
    slots_[ref] = slot;
    return slot;
  }

 private:
  using Step = EffectSteps::Step;
  static constexpr Index none = UINT32_MAX;

  /// A value that no slot need hold: that of another slot, which is the source, times a fixed factor.
  struct Multiple : Slope {
    Multiple(Index slot = EffectSteps::slot_of_one, Scaled factor = {}) : Slope(slot, factor) {}
  };

  Index new_slot(double value = 0) {
    made_.values.push_back(value);
    return checked(made_.values.size() - 1);
  }

  Index new_fixed_slot(Ref ref) {
    made_.fixed.push_back({ref, 1});
    return made_.fixed_slots.emplace_back(new_slot());
  }

  Index worked_out(Multiple multiple) {
    if (multiple.value().is_number() && multiple.scale == 1) return multiple.source;
    return add_sum({&multiple, 1});
  }

  void add_link(Index source, Index factor = EffectSteps::slot_of_one, double number = 1) {
    made_.sources.push_back(source);
    made_.factors.push_back(factor);
    made_.numbers.push_back(number);
  }

  /// Takes the links since the last step.
  Index add_step(Step step) {
    step.first_link = made_.steps.empty() ? 0 : made_.steps.back().end_link;
    step.end_link = checked(made_.sources.size());
    step.result = new_slot();
    made_.steps.push_back(step);
    return step.result;
  }

  Index add_sum(std::span<const Multiple> terms) {
    for (const Multiple& term : terms)
      add_link(term.source, term.value().is_number() ? EffectSteps::slot_of_one : slot_of(term.node), term.scale);
    return add_step({Step::Kind::sum});
  }

  [[nodiscard]] Multiple multiple_of(Ref ref) const {
    return algebra_.varies(ref) ? multiples_[ref] : Multiple(EffectSteps::slot_of_one, algebra_.scaled(ref));
  }

  Multiple times(Ref varying, Scaled factor) {
    const Multiple before = multiples_[varying];
    return {before.source, algebra_.times(before.value(), factor)};
  }

  /// Terms in one slot become one, and so do the fixed ones.
  Multiple sum_of(Ref ref) {
    const Node node = graph_.nodes[ref];
    const std::span<const Ref> operands = graph_.operands(ref);
    const double* coefficients = node.kind == Node::Kind::sum ? graph_.coefficients(node) : nullptr;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const bool is_taken_away = node.kind == Node::Kind::elementary && node.op == Op::subtract && i == 1;
      const Multiple term = multiple_of(operands[i]);
      by_slot_.add(term.source, term.value() * (coefficients != nullptr ? coefficients[i] : is_taken_away ? -1 : 1));
    }
    terms_.clear();
    by_slot_.take([&](std::uint64_t slot, Scaled factor) {
      if (!factor.is_zero()) terms_.emplace_back(slot, factor);
    });
    return terms_.size() == 1 ? terms_[0] : Multiple(add_sum(terms_), unit);
  }

  Multiple function_of(Ref ref) {
    const Node node = graph_.nodes[ref];
    const auto arity = static_cast<int>(graph_.operands(ref).size());
    Step step{.kind = node.kind == Node::Kind::kernel ? Step::Kind::kernel : Step::Kind::elementary,
              .op = node.op,
              .kernel = node.tag,
              .first_second = made_.second_count};
    std::array<Index, most_kernel_arguments> slots{};
    for (int i = 0; i < arity; ++i) {
      slots[i] = slot_of(node.fields[i]);
      step.live |= is_constant(node.fields[i]) ? 0 : 1 << i;
    }
    for (int i = 0; i < arity; ++i) add_link(slots[i]);
    made_.second_count += place_of_pair(0, arity);
    return {add_step(step), unit};
  }

  void write(Ref ref) {
    const Node node = graph_.nodes[ref];
    const auto [a, b, unused] = node.fields;
    if (!algebra_.is_linear(ref)) {
      multiples_[ref] = function_of(ref);
    } else if (node.kind == Node::Kind::sum || node.op == Op::add || node.op == Op::subtract) {
      multiples_[ref] = sum_of(ref);
    } else if (node.op == Op::negate) {
      multiples_[ref] = times(a, unit * -1);
    } else if (node.op == Op::divide) {
      multiples_[ref] = times(a, algebra_.apply(Op::divide, unit, algebra_.scaled(b)));
    } else {
      multiples_[ref] = algebra_.varies(a) ? times(a, algebra_.scaled(b)) : times(b, algebra_.scaled(a));
    }
  }

  Algebra& algebra_;
  const Graph& graph_;
  EffectSteps& made_;
  std::vector<Multiple> multiples_;  ///< By node that varies.
  std::vector<Index> slots_;         ///< By node.
  Totals by_slot_{algebra_};
  std::vector<Multiple> terms_;
};

}  // namespace

EffectSteps::EffectSteps(Algebra& algebra, Ref objective, std::span<const Ref> guards)
    : effects(algebra.effects()), kernels(algebra.graph().kernels) {
  StepWriter writer(algebra, *this);
  objective_slot = writer.slot_of(objective);
  for (const Ref guard : guards) guard_slots.push_back(writer.slot_of(guard));
}

}  // namespace admb
