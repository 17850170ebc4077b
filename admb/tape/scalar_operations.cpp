#include "admb/tape/rules.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

/// Whether the operation's partials read its operands' values from the tape.
constexpr bool reads_operands(Op op) {
  return op != Op::add && op != Op::subtract && op != Op::negate && op != Op::exp;
}

template <Op op>
ADMB_INLINE Cell record(double result, Cell a, Cell b) {
  constexpr bool is_binary = rules::Rule<op>::arity == 2;
  Entry entry{op,
              is_binary ? std::uint8_t{0} : Entry::right_constant,
              0,
              0,
              tape.position(a),
              is_binary ? tape.position(b) : 0};
  double* values = tape.values();
  const std::uint64_t base = tape.base();
  if (is_binary && !(tape.is_live(a) && tape.is_live(b))) {
    const bool is_left = !tape.is_live(a);
    const Index slot = tape.take_room(2);
    values[slot] = is_left ? a.value : b.value;
    entry = {op,
             is_left ? Entry::left_constant : Entry::right_constant,
             0,
             slot + 1,
             is_left ? slot : entry.left,
             is_left ? entry.right : slot};
  } else {
    entry.result = tape.take_room(1);
  }
  values[entry.result] = result;
  tape.append(entry);
  return {result, base + entry.result};
}

/// The rare cases, kept apart so that the usual one makes no call and saves no register.
template <Op op>
[[gnu::noinline, gnu::cold]] Cell prepare_and_record(double result, Cell a, Cell b) {
  for (Cell* operand : {&a, &b}) {
    if (tape.is_live(*operand) && !tape.is_current(*operand)) tape.gather(operand, 1);
  }
  tape.grow(rules::Rule<op>::arity == 2 && !(tape.is_live(a) && tape.is_live(b)) ? 2 : 1);
  return record<op>(result, a, b);
}

}  // namespace

template <Op op>
Cell apply(Cell x) {
  const double result = rules::Rule<op>::value(x.value, 0.0);
  if (!tape.is_live(x)) return {result, 0};
  if (!tape.has_room(1) || (reads_operands(op) && !tape.is_current(x))) return prepare_and_record<op>(result, x, {});
  return record<op>(result, x, {});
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
    if (!tape.has_room(1) || (reads_operands(op) && !(tape.is_current(a) && tape.is_current(b))))
      return prepare_and_record<op>(result, a, b);
    return record<op>(result, a, b);
  }
  if (!left_is_live && !right_is_live) return {result, 0};

  const Cell variable = left_is_live ? a : b;
  const double constant = left_is_live ? b.value : a.value;
  if ((op == Op::add || (op == Op::subtract && left_is_live)) && constant == 0) return variable;
  if (op == Op::multiply && constant == 1) return variable;
  if (op == Op::multiply && constant == 0) return {result, 0};
  if (!tape.has_room(2) || (reads_operands(op) && op != Op::multiply && !tape.is_current(variable)))
    return prepare_and_record<op>(result, a, b);
  return record<op>(result, a, b);
}

bool is_below(Cell a, Cell b) {
  static_cast<void>(a.value < b.value ? apply<Op::below>(a, b) : apply<Op::at_least>(a, b));
  return a.value < b.value;
}

bool is_at_least(Cell a, Cell b) { return !is_below(a, b) && a.value >= b.value; }

bool is_equal(Cell a, Cell b) {
  static_cast<void>(a.value == b.value ? apply<Op::equal>(a, b) : apply<Op::unequal>(a, b));
  return a.value == b.value;
}

#define ADMB_INSTANCE(name) template Cell apply<Op::name>(Cell);
ADMB_UNARY_OPERATIONS(ADMB_INSTANCE)
#undef ADMB_INSTANCE
#define ADMB_INSTANCE(name) template Cell apply<Op::name>(Cell, Cell);
ADMB_BINARY_OPERATIONS(ADMB_INSTANCE)
#undef ADMB_INSTANCE

}  // namespace admb
