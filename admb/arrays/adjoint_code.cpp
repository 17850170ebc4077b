#include "admb/arrays/adjoint_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <string_view>
#include <vector>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"
#include "admb/base/never_destroyed.hpp"
#include "admb/tape/tape.hpp"

namespace {

using admb::Cell;
using admb::Index;
using admb::tape;

/// What the forward code has saved since its last set_gradient_stack. Bounds and slots are exact as doubles.
thread_local auto& pending = admb::never_destroyed<std::vector<double>>();
/// What the running reverse function has yet to restore.
thread_local std::span<const double> saved;

double pop() {
  if (saved.empty()) throw admb::Error("adjoint code restores more than its forward code saved");
  const double last = saved.back();
  saved = saved.first(saved.size() - 1);
  return last;
}

int pop_int() { return static_cast<int>(pop()); }

double code_of(const char* label) { return static_cast<std::uint32_t>(std::hash<std::string_view>()(label)); }

/// Outside a recording there is nothing to differentiate, and the variables stay constants.
Index fresh_slots(Cell* cells, std::size_t n) { return tape.is_recording() && n > 0 ? tape.gather(cells, n) : 0; }

struct ReverseFunction final : admb::LargeOperation {
  ReverseFunction(void (*function)(), std::span<const double> stack) : function(function), stack(stack) {}

  void reverse(const admb::Tape& /*tape*/, double* /*adjoints*/) const override {
    saved = stack;
    function();
  }
  bool linearise(const admb::Tape& /*tape*/, admb::Linearisation& /*graph*/) const override { return false; }

  void (*function)();
  std::span<const double> stack;
};

struct GivenPartials final : admb::LargeOperation {
  void reverse(const admb::Tape& /*tape*/, double* adjoints) const override {
    for (const auto& [operand, partial] : terms)
      adjoints[operand] += adjoints[result] == 0 ? 0 : adjoints[result] * partial;
  }
  bool linearise(const admb::Tape& /*tape*/, admb::Linearisation& /*graph*/) const override { return false; }

  Index result = 0;
  std::array<std::pair<Index, double>, 4> terms{};
};

void save_levels(const admb::Value& x, bool with_slots) {
  for_each_vector(x, [&](const admb::Storage& vector) {
    if (with_slots) pending.push_back(fresh_slots(vector.run<Cell>(), vector.size()));
    pending.insert(pending.end(), {1.0 * vector.indexmin(), 1.0 * vector.indexmax()});
  });
  if (x.rank() == 2) pending.insert(pending.end(), {1.0 * x.storage().indexmin(), 1.0 * x.storage().indexmax()});
}

dvar_matrix_position restore_rows(bool with_slots) {
  dvar_matrix_position position;
  position.row_max = pop_int();
  position.row_min = pop_int();
  for (ivector* each : {&position.lb, &position.ub, &position.slots})
    each->allocate(position.row_min, position.row_max);
  for (int i = position.row_max; i >= position.row_min; --i) {
    position.ub(i) = pop_int();
    position.lb(i) = pop_int();
    if (with_slots) position.slots(i) = static_cast<int>(static_cast<Index>(pop()));
  }
  return position;
}

}  // namespace

void admb::save_values(const Value& x) {
  if (x.rank() == 0) pending.push_back(x.cell().value);
  for_each_vector(x, [&](const Storage& vector) {
    for (int i = 0; i < vector.size(); ++i) pending.push_back(element(vector, x.kind(), i).value);
  });
}

void admb::save_shape(const Value& x) { save_levels(x, false); }

void admb::save_position(const Value& x) { save_levels(x, true); }

void prevariable::save_prevariable_position() const { pending.push_back(fresh_slots(&cell(), 1)); }

void admb::save_slices(const Value& x) {
  for (int i = x.storage().indexmin(); i <= x.storage().indexmax(); ++i) {
    save_values(x.at(i));
    save_shape(x.at(i));
  }
}

void admb::save_range(const Storage& x) { pending.insert(pending.end(), {1.0 * x.indexmin(), 1.0 * x.indexmax()}); }

prevariable_position::prevariable_position(const prevariable& x) : slot(fresh_slots(&x.cell(), 1)) {}

dvar_vector_position::dvar_vector_position(const dvar_vector& vector)
    : dvector_position(vector), slot(fresh_slots(vector.begin(), vector.size())) {}

double& dvar_vector_position::operator()(int i) const {
  if (i < min || i > max) throw admb::Error(fmt::format("index {} is outside the saved range {}..{}", i, min, max));
  return tape.adjoints()[slot + (i - min)];
}

dmatrix_position::dmatrix_position(const admb::Storage& matrix)
    : dmatrix_position(matrix.indexmin(), matrix.indexmax()) {
  for (int i = row_min; i <= row_max; ++i) {
    lb(i) = admb::rows_of(matrix)[i - row_min].indexmin();
    ub(i) = admb::rows_of(matrix)[i - row_min].indexmax();
  }
}

dvar_matrix_position::dvar_matrix_position(const dvar_matrix& matrix, int /*unused*/)
    : dmatrix_position(matrix), slots(row_min, row_max) {
  for (int i = row_min; i <= row_max; ++i) slots(i) = static_cast<int>(dvar_vector_position(matrix(i)).slot);
}

// An address is kept as the bits of a double, which are only copied.
void save_pointer_value(void* pointer) {
  pending.push_back(std::bit_cast<double>(std::uint64_t{reinterpret_cast<std::uintptr_t>(pointer)}));
}

void* restore_pointer_value() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(static_cast<std::uintptr_t>(std::bit_cast<std::uint64_t>(pop())));
}

int save_identifier_string(const char* label) {
  pending.push_back(code_of(label));
  return 0;
}

void verify_identifier_string(const char* label) {
  if (pop() == code_of(label)) return;
  throw admb::Error(fmt::format(
      "adjoint code expected the label \"{}\"; it must restore what it saved, in the opposite order", label));
}

double restore_double_value() { return pop(); }

prevariable_position restore_prevariable_position() {
  prevariable_position position;
  position.slot = static_cast<Index>(pop());
  return position;
}

dvector_position restore_dvector_position() {
  const int high = pop_int();
  return {pop_int(), high};
}

dvar_vector_position restore_dvar_vector_position() {
  const int high = pop_int();
  dvar_vector_position position(pop_int(), high);
  position.slot = static_cast<Index>(pop());
  return position;
}

dmatrix_position restore_dmatrix_position() { return restore_rows(false); }

dvar_matrix_position restore_dvar_matrix_position() { return restore_rows(true); }

dvar_vector_position dvar_matrix_position::operator()(int row) const {
  dvar_vector_position position(lb(row), ub(row));
  position.slot = slots(row);
  return position;
}

dvector restore_dvector_value(const dvector_position& position) {
  dvector values(position.indexmin(), position.indexmax());
  std::generate(std::make_reverse_iterator(values.end()), std::make_reverse_iterator(values.begin()), pop);
  return values;
}

dmatrix restore_dmatrix_value(const dmatrix_position& position) {
  dmatrix values(position.row_min, position.row_max);
  for (int i = position.row_max; i >= position.row_min; --i)
    values(i) = restore_dvector_value({position.lb(i), position.ub(i)});
  return values;
}

imatrix restore_imatrix_value(const imatrix_position& position) {
  imatrix values;
  values = restore_dmatrix_value(position);
  return values;
}

d3_array restore_d3_array_value(const d3_array_position& position) {
  d3_array values(position.indexmin(), position.indexmax());
  for (int i = position.indexmax(); i >= position.indexmin(); --i)
    values(i) = restore_dmatrix_value(restore_dmatrix_position());
  return values;
}

double restore_prevariable_derivative(const prevariable_position& position) {
  return std::exchange(tape.adjoints()[position.slot], 0);
}

dvector restore_dvar_vector_der_nozero(const dvar_vector_position& position) {
  dvector derivatives(position.indexmin(), position.indexmax());
  std::copy_n(tape.adjoints() + position.slot, derivatives.size(), derivatives.begin());
  return derivatives;
}

dvector restore_dvar_vector_derivatives(const dvar_vector_position& position) {
  dvector derivatives = restore_dvar_vector_der_nozero(position);
  std::fill_n(tape.adjoints() + position.slot, derivatives.size(), 0.0);
  return derivatives;
}

dmatrix restore_dvar_matrix_derivatives(const dvar_matrix_position& position) {
  dmatrix derivatives(position.row_min, position.row_max);
  for (int i = position.row_min; i <= position.row_max; ++i)
    derivatives(i) = restore_dvar_vector_derivatives(position(i));
  return derivatives;
}

dmatrix restore_dvar_matrix_der_nozero(const dvar_matrix_position& position) {
  dmatrix derivatives(position.row_min, position.row_max);
  for (int i = position.row_min; i <= position.row_max; ++i)
    derivatives(i) = restore_dvar_vector_der_nozero(position(i));
  return derivatives;
}

dvector restore_dvar_matrix_derivative_row(const dvar_matrix_position& position, const int& row) {
  return restore_dvar_vector_derivatives(position(row));
}

dvector restore_dvar_matrix_derivative_column(const dvar_matrix_position& position, const int& column) {
  dvector derivatives(position.row_min, position.row_max);
  for (int i = position.row_min; i <= position.row_max; ++i) derivatives(i) = std::exchange(position(i)(column), 0);
  return derivatives;
}

dvar_matrix nograd_assign_trans(const dmatrix& numbers) {
  dvar_matrix transposed(numbers.colmin(), numbers.colmax(), numbers.rowmin(), numbers.rowmax());
  for (int i = numbers.rowmin(); i <= numbers.rowmax(); ++i) transposed.colfill(i, numbers(i));
  return transposed;
}

void save_double_derivative(double derivative, const prevariable_position& position) {
  tape.adjoints()[position.slot] += derivative;
}

void save_dvector_derivatives(const dvector& derivatives, const dvar_vector_position& position) {
  double* adjoint = tape.adjoints() + position.slot;
  for (int i = position.indexmin(); i <= position.indexmax(); ++i) *adjoint++ += derivatives(i);
}

void save_dmatrix_derivatives(const dmatrix& derivatives, const dvar_matrix_position& position) {
  for (int i = position.row_min; i <= position.row_max; ++i) save_dvector_derivatives(derivatives(i), position(i));
}

void default_evaluation() {}

void grad_stack::set_gradient_stack(void (*reverse)()) {
  if (tape.is_recording()) {
    double* stack = tape.scratch(pending.size());
    std::ranges::copy(pending, stack);
    const Index unused = tape.take_slots(1);
    tape.values()[unused] = 0;
    tape.append_large(ReverseFunction(reverse, {stack, pending.size()}), unused, 1);
  }
  pending.clear();
}

void grad_stack::set_gradient_stack(void (* /*unused*/)(), double* result, double* a, double by_a, double* b,
                                    double by_b, double* c, double by_c, double* d, double by_d) {
  static_assert(offsetof(Cell, value) == 0);
  const auto term = [](double* address, double partial) {
    const Cell* operand = reinterpret_cast<Cell*>(address);
    return std::pair{operand != nullptr && tape.is_live(*operand) ? tape.position(*operand) : 0, partial};
  };
  GivenPartials operation;
  operation.terms = {term(a, by_a), term(b, by_b), term(c, by_c), term(d, by_d)};
  Cell& cell = *reinterpret_cast<Cell*>(result);
  cell.slot = 0;
  if (std::ranges::all_of(operation.terms, [](const auto& each) { return each.first == 0; })) return;
  operation.result = tape.take_slots(1);
  tape.values()[operation.result] = cell.value;
  tape.append_large(operation, operation.result, 1);
  cell = tape.cell(operation.result);
}
