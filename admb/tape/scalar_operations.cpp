#include "admb/base/error.hpp"
#include "admb/tape/rules.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

/// Whether the operation's partials read its operands' values from the tape.
constexpr bool reads_operands(Op op) {
  return op != Op::add && op != Op::subtract && op != Op::negate && op != Op::exp;
}

/// Which operands are constants, as an entry's form says it. The second operand of a unary operation is one.
enum Form : std::uint8_t {
  both_live = 0,
  left_constant = Entry::left_constant,
  right_constant = Entry::right_constant
};

template <Op op, Form form>
constexpr std::size_t slots_needed = rules::Rule<op>::arity == 2 && form != both_live ? 2 : 1;

template <Op op, Form form>
ADMB_INLINE Cell record(double result, Cell a, Cell b) {
  constexpr std::size_t constants = slots_needed<op, form> - 1;
  const std::uint64_t base = tape.base();
  const Index left = tape.position(a);
  const Index right = tape.position(b);
  double* values = tape.values();
  const Index slot = tape.take_room(1 + constants);
  if (constants > 0) values[slot] = form == left_constant ? a.value : b.value;
  values[slot + constants] = result;
  tape.append({op, form, 0, static_cast<Index>(slot + constants), form == left_constant ? slot : left,
               form != right_constant ? right
               : constants > 0        ? slot
                                      : 0});
  return {result, base + slot + constants};
}

/// The rare cases, kept apart so that the usual one makes no call and saves no register.
template <Op op, Form form>
[[gnu::noinline, gnu::cold]] Cell prepare_and_record(double result, Cell a, Cell b) {
  for (Cell* operand : {&a, &b}) {
    if (tape.is_live(*operand) && !tape.is_current(*operand)) tape.gather(operand, 1);
  }
  tape.grow(slots_needed<op, form>);
  return record<op, form>(result, a, b);
}

template <Op op, Form form>
ADMB_INLINE Cell check_and_record(double result, Cell a, Cell b) {
  constexpr bool reads = reads_operands(op) && (op != Op::multiply || form == both_live);
  if (!tape.has_room(slots_needed<op, form>) || (reads && form != left_constant && !tape.is_current(a)) ||
      (reads && form != right_constant && !tape.is_current(b))) [[unlikely]] {
    return prepare_and_record<op, form>(result, a, b);
  }
  return record<op, form>(result, a, b);
}

/// An added zero, and a factor of 0 or 1, record nothing.
template <Op op, Form form>
ADMB_INLINE Cell with_constant(Cell a, Cell b) {
  const Cell variable = form == left_constant ? b : a;
  const double constant = form == left_constant ? a.value : b.value;
  if (op == Op::pow && form == right_constant && constant == 2) return apply<Op::square>(a);
  const double result = rules::Rule<op>::value(a.value, b.value);
  if (!tape.is_live(variable) || (op == Op::multiply && constant == 0)) return {result, 0};
  if ((op == Op::add || (op == Op::subtract && form == right_constant)) && constant == 0) return variable;
  if (op == Op::multiply && constant == 1) return variable;
  return check_and_record<op, form>(result, a, b);
}

template <Op op>
void record_guard(Cell a, Cell b) {
  if (apply<op>(a, b).slot != 0) tape.note_guard(static_cast<std::uint32_t>(template_line));
}

}  // namespace

template <Op op>
Cell apply(Cell x) {
  const double result = rules::Rule<op>::value(x.value, 0.0);
  return tape.is_live(x) ? check_and_record<op, right_constant>(result, x, {}) : Cell{result, 0};
}

template <Op op>
Cell apply_with_right(Cell a, double b) {
  return with_constant<op, right_constant>(a, {b, 0});
}

template <Op op>
Cell apply_with_left(double a, Cell b) {
  return with_constant<op, left_constant>({a, 0}, b);
}

template <Op op>
Cell apply(Cell a, Cell b) {
  if (!tape.is_live(b)) return apply_with_right<op>(a, b.value);
  if (!tape.is_live(a)) return apply_with_left<op>(a.value, b);
  return check_and_record<op, both_live>(rules::Rule<op>::value(a.value, b.value), a, b);
}

bool is_below(Cell a, Cell b) {
  if (a.value < b.value) {
    record_guard<Op::below>(a, b);
    return true;
  }
  record_guard<Op::at_least>(a, b);
  return false;
}

bool is_at_least(Cell a, Cell b) { return !is_below(a, b) && a.value >= b.value; }

bool is_equal(Cell a, Cell b) {
  if (a.value == b.value) {
    record_guard<Op::equal>(a, b);
    return true;
  }
  record_guard<Op::unequal>(a, b);
  return false;
}

#define ADMB_INSTANCE(name) template Cell apply<Op::name>(Cell);
ADMB_UNARY_OPERATIONS(ADMB_INSTANCE)
#undef ADMB_INSTANCE
#define ADMB_INSTANCE(name)                               \
  template Cell apply<Op::name>(Cell, Cell);              \
  template Cell apply_with_right<Op::name>(Cell, double); \
  template Cell apply_with_left<Op::name>(double, Cell);
ADMB_BINARY_OPERATIONS(ADMB_INSTANCE)
#undef ADMB_INSTANCE

}  // namespace admb
