#include "admb/graph/row_formula.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "admb/tape/rules.hpp"

namespace admb {
namespace {

using Code = RowProgram::Code;
constexpr std::uint32_t no_step = RowProgram::none;

double folded(Code code, double a, double b, double c) {
  using namespace simd;
  switch (code) {
#define ADMB_CASE(name, ...) \
  case Code::name:           \
    return __VA_ARGS__;
    ADMB_ROW_CASES
#undef ADMB_CASE
    default:
      return NAN;
  }
}

template <class... Symbols>
Symbol computed(Code code, const Symbols&... given) {
  const std::array<Symbol, 3> operands{given...};
  for (const Symbol& operand : operands) {
    if (operand.formula != nullptr) return operand.formula->compute(code, {operands.data(), sizeof...(given)});
  }
  return folded(code, operands[0].number, operands[1].number, operands[2].number);
}

}  // namespace

// What the rules need of a type. They find these by the type of their arguments.

static Symbol operator-(const Symbol& a) { return computed(Code::negate, a); }
static Symbol operator+(const Symbol& a, const Symbol& b) {
  return a.is(0) ? b : b.is(0) ? a : computed(Code::add, a, b);
}
static Symbol operator-(const Symbol& a, const Symbol& b) { return b.is(0) ? a : computed(Code::subtract, a, b); }
static Symbol operator*(const Symbol& a, const Symbol& b) {
  return a.is(1) ? b : b.is(1) ? a : computed(Code::multiply, a, b);
}
static Symbol operator/(const Symbol& a, const Symbol& b) { return computed(Code::divide, a, b); }
static Symbol operator<(const Symbol& a, const Symbol& b) { return computed(Code::below, a, b); }
static Symbol operator>(const Symbol& a, const Symbol& b) { return b < a; }
static Symbol operator>=(const Symbol& a, const Symbol& b) { return computed(Code::at_least, a, b); }
static Symbol operator==(const Symbol& a, const Symbol& b) { return computed(Code::equal, a, b); }
static bool any(const Symbol& test) { return !test.is(0); }
static Symbol choose(const Symbol& test, const Symbol& yes, const Symbol& no) {
  return test.formula == nullptr ? (test.is(0) ? no : yes) : computed(Code::choose, test, yes, no);
}
#define ADMB_FUNCTION(name) \
  static Symbol name(const Symbol& a) { return computed(Code::name, a); }
ADMB_ROW_UNARY_FUNCTIONS(ADMB_FUNCTION)
#undef ADMB_FUNCTION
#define ADMB_FUNCTION(name) \
  static Symbol name(const Symbol& a, const Symbol& b) { return computed(Code::name, a, b); }
ADMB_ROW_BINARY_FUNCTIONS(ADMB_FUNCTION)
#undef ADMB_FUNCTION

/// weight * slope, except that a weight of zero passes nothing on, as in the tape's reverse sweep.
static Symbol weighted(const Symbol& weight, const Symbol& slope) {
  if (weight.is(0) || slope.is(0)) return 0.0;
  return weight.formula == nullptr || slope.formula == nullptr ? weight * slope
                                                               : computed(Code::weighted, weight, slope);
}

Symbol apply(Op op, const Symbol& a, const Symbol& b) { return rules::value_of(op, a, b); }

Symbol RowFormula::add(const Step& step) {
  const auto [known, is_new] = known_.try_emplace(step, static_cast<std::uint32_t>(steps_.size()));
  if (is_new) {
    const bool compares = step.code == Code::below || step.code == Code::at_least || step.code == Code::equal;
    const auto varies = [&](std::uint32_t operand) { return operand != no_step && varies_[operand]; };
    varies_.push_back(step.code == Code::variable || (!compares && std::ranges::any_of(step.operands, varies)));
    steps_.push_back(step);
  }
  return {this, known->second};
}

std::uint32_t RowFormula::step_of(const Symbol& symbol) {
  if (symbol.formula != nullptr) return symbol.step;
  return add({.code = Code::number, .number = std::bit_cast<std::uint64_t>(symbol.number)}).step;
}

Symbol RowFormula::symbol(std::uint32_t step) {
  if (step == no_step) return 0.0;
  return steps_[step].code == Code::number ? Symbol(std::bit_cast<double>(steps_[step].number)) : Symbol(this, step);
}

Symbol RowFormula::compute(Code code, std::span<const Symbol> operands) {
  Step step{code};
  for (std::size_t i = 0; i < operands.size(); ++i) step.operands.at(i) = step_of(operands[i]);
  return add(step);
}

Symbol RowFormula::call(const Kernel& kernel, std::span<const Symbol> arguments) {
  Step step{.code = Code::call, .kernel = &kernel};
  for (std::size_t i = 0; i < arguments.size(); ++i) step.operands.at(i) = step_of(arguments[i]);
  return add(step);
}

Symbol RowFormula::adjoint_passed_on(std::uint32_t number, int i, const Symbol& weight) {
  Step step = steps_[number];
  const Symbol a = symbol(step.operands[0]);
  const Symbol b = symbol(step.operands[1]);
  const auto by_rule = [&]<Op op>() {
    const Symbol r(this, number);
    return weighted(weight, i == 0 ? rules::Rule<op>::left(a, b, r) : rules::Rule<op>::right(a, b, r));
  };
  switch (step.code) {
    case Code::call:
      ++step.orders.at(i);
      return weighted(weight, add(step));
    case Code::choose:
      return i == 1 ? choose(a, weight, 0.0) : choose(a, 0.0, weight);
    case Code::weighted:
      return by_rule.operator()<Op::multiply>();
#define ADMB_CASE(name) \
  case Code::name:      \
    return by_rule.operator()<Op::name>();
      ADMB_CASE(negate)
      ADMB_CASE(add)
      ADMB_CASE(subtract)
      ADMB_CASE(multiply)
      ADMB_CASE(divide)
      ADMB_ROW_UNARY_FUNCTIONS(ADMB_CASE)
      ADMB_ROW_BINARY_FUNCTIONS(ADMB_CASE)
#undef ADMB_CASE
    default:
      return 0.0;
  }
}

std::vector<Symbol> RowFormula::gradient(const Symbol& f, std::size_t count) {
  std::vector<Symbol> slopes(count);
  if (f.formula == nullptr) return slopes;
  std::vector<Symbol> adjoints(f.step + 1);
  adjoints[f.step] = 1.0;
  for (std::uint32_t step = f.step + 1; step-- > 0;) {
    if (adjoints[step].is(0) || !varies_[step]) continue;
    if (steps_[step].code == Code::variable) slopes[steps_[step].source] = adjoints[step];
    for (int i = 0; i < 3; ++i) {
      const std::uint32_t operand = steps_[step].operands.at(i);
      if (operand != no_step && varies_[operand])
        adjoints[operand] = adjoints[operand] + adjoint_passed_on(step, i, adjoints[step]);
    }
  }
  return slopes;
}

RowProgram RowFormula::program(std::vector<RowProgram::Output> outputs) const {
  std::vector<bool> is_needed(steps_.size());
  for (const RowProgram::Output& output : outputs) is_needed[output.step] = true;
  for (std::size_t step = steps_.size(); step-- > 0;) {
    for (const std::uint32_t operand : steps_[step].operands) {
      if (is_needed[step] && operand != no_step) is_needed[operand] = true;
    }
  }

  RowProgram program;
  std::vector<std::uint32_t> renamed(steps_.size());
  std::map<std::pair<const Kernel*, std::array<std::uint32_t, 3>>, std::uint32_t> calls;
  for (std::size_t old = 0; old < steps_.size(); ++old) {
    if (!is_needed[old]) continue;
    const Step& step = steps_[old];
    renamed[old] = static_cast<std::uint32_t>(program.steps.size());
    RowProgram::Step& made = program.steps.emplace_back(
        RowProgram::Step{step.code, step.operands, step.source, std::bit_cast<double>(step.number)});
    for (std::uint32_t& operand : made.operands) operand = operand == no_step ? no_step : renamed[operand];
    if (step.code != Code::call) continue;
    made.source = calls.try_emplace({step.kernel, step.operands}, calls.size()).first->second;
    if (made.source == program.calls.size()) {
      program.calls.push_back({step.kernel, 0, step.kernel->arity > 1 ? 1 : 0, {}});
      program.calls.back().steps.fill(no_step);
    }
    RowProgram::Call& call = program.calls[made.source];
    call.order = std::max(call.order, std::reduce(step.orders.begin(), step.orders.end()));
    if (step.orders[0] > 0) call.first_variable = 0;
  }

  for (std::size_t old = 0; old < steps_.size(); ++old) {
    if (!is_needed[old] || steps_[old].code != Code::call) continue;
    RowProgram::Call& call = program.calls[program.steps[renamed[old]].source];
    std::vector<int> along;
    for (int i = 0; i < call.kernel->arity; ++i)
      along.insert(along.end(), steps_[old].orders.at(i), i - call.first_variable);
    call.steps.at(JetLayout{call.order, call.kernel->arity - call.first_variable}.position(
        along.data(), along.size())) = renamed[old];
  }
  for (RowProgram::Output& output : outputs) output.step = renamed[output.step];
  program.outputs = std::move(outputs);
  return program;
}

}  // namespace admb
