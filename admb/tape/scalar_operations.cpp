#include "admb/tape/rules.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

/// Whether the operation's partials read its operands' values from the tape.
constexpr bool reads_operands(Op op) { return op != Op::add && op != Op::subtract && op != Op::negate && op != Op::exp; }

template <Op op>
[[gnu::noinline, gnu::cold]] Cell apply_to_overwritten(Cell a, Cell b) {
  for (Cell* operand : {&a, &b}) {
    if (tape.is_live(*operand) && !tape.is_current(*operand)) tape.gather(operand, 1);
  }
  if constexpr (rules::Rule<op>::arity == 1) {
    return apply<op>(a);
  } else {
    return apply<op>(a, b);
  }
}

template <Op op>
ADMB_INLINE Cell record_with_constant(double result, Cell variable, double constant, bool constant_is_left) {
  const Index slot = tape.take_slots(2);
  double* values = tape.values();
  values[slot] = constant;
  values[slot + 1] = result;
  const Index operand = tape.position(variable);
  const Cell recorded{result, tape.base() + slot + 1};
  tape.append(constant_is_left ? Entry{op, Entry::left_constant, 0, slot + 1, slot, operand}
                               : Entry{op, Entry::right_constant, 0, slot + 1, operand, slot});
  return recorded;
}

ADMB_INLINE Cell record(Op op, std::uint8_t form, double result, Index left, Index right) {
  const Index slot = tape.take_slots(1);
  tape.values()[slot] = result;
  const Cell recorded{result, tape.base() + slot};
  tape.append({op, form, 0, slot, left, right});
  return recorded;
}

}  // namespace

template <Op op>
Cell apply(Cell x) {
  const double result = rules::Rule<op>::value(x.value, 0.0);
  if (!tape.is_live(x)) return {result, 0};
  if (reads_operands(op) && !tape.is_current(x)) return apply_to_overwritten<op>(x, {});
  return record(op, Entry::right_constant, result, tape.position(x), 0);
}

template <Op op>
Cell apply(Cell a, Cell b) {
  if constexpr (op == Op::pow) {
    if (b.value == 2 && !tape.is_live(b)) return apply<Op::square>(a);
  }
  const double result = rules::Rule<op>::value(a.value, b.value);
  const bool left_is_live = tape.is_live(a);
  const bool right_is_live = tape.is_live(b);
  if (left_is_live && right_is_live) {
    if (reads_operands(op) && !(tape.is_current(a) && tape.is_current(b))) return apply_to_overwritten<op>(a, b);
    return record(op, 0, result, tape.position(a), tape.position(b));
  }
  if (!left_is_live && !right_is_live) return {result, 0};

  const Cell variable = left_is_live ? a : b;
  const double constant = left_is_live ? b.value : a.value;
  if ((op == Op::add || (op == Op::subtract && left_is_live)) && constant == 0) return variable;
  if (op == Op::multiply && constant == 1) return variable;
  if (op == Op::multiply && constant == 0) return {result, 0};
  if (reads_operands(op) && op != Op::multiply && !tape.is_current(variable)) return apply_to_overwritten<op>(a, b);
  return record_with_constant<op>(result, variable, constant, right_is_live);
}

#define ADMB_INSTANCE(name) template Cell apply<Op::name>(Cell);
ADMB_UNARY_OPERATIONS(ADMB_INSTANCE)
#undef ADMB_INSTANCE
#define ADMB_INSTANCE(name) template Cell apply<Op::name>(Cell, Cell);
ADMB_BINARY_OPERATIONS(ADMB_INSTANCE)
#undef ADMB_INSTANCE

}  // namespace admb
