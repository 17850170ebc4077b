#pragma once

#include <cstddef>

#include "admb/arrays/array.hpp"

/// Derivatives written by hand. The forward code saves values and positions, and names a function with
/// set_gradient_stack; the reverse sweep calls that function, which restores them in the opposite order. Such code
/// gives first derivatives only, so a model that uses it gets its Hessian from differences of gradients.

/// Where the derivatives of saved variables are, and their shape.
class prevariable_position {
 public:
  prevariable_position() = default;
  prevariable_position(const prevariable& x);
  unsigned slot = 0;
};

class dvector_position {
 public:
  dvector_position() = default;
  dvector_position(const admb::Storage& vector) : min(vector.indexmin()), max(vector.indexmax()) {}
  dvector_position(int low, int high) : min(low), max(high) {}
  [[nodiscard]] int indexmin() const { return min; }
  [[nodiscard]] int indexmax() const { return max; }

  int min = 1, max = 0;
};
using ivector_position = dvector_position;
using lvector_position = dvector_position;
using d3_array_position = dvector_position;

class dvar_vector_position : public dvector_position {
 public:
  dvar_vector_position() = default;
  dvar_vector_position(int low, int high) : dvector_position(low, high) {}
  dvar_vector_position(const dvar_vector& vector);
  /// The derivative of element i, during the reverse sweep.
  double& operator()(int i) const;
  unsigned slot = 0;
};

class dmatrix_position {
 public:
  dmatrix_position() = default;
  dmatrix_position(int first, int last) : row_min(first), row_max(last), lb(first, last), ub(first, last) {}
  dmatrix_position(const admb::Storage& matrix);
  dvector_position operator()(int row) const { return {lb(row), ub(row)}; }
  [[nodiscard]] int rowmin() const { return row_min; }
  [[nodiscard]] int rowmax() const { return row_max; }
  [[nodiscard]] const ivector& colmin() const { return lb; }
  [[nodiscard]] const ivector& colmax() const { return ub; }

  int row_min = 1, row_max = 0;
  ivector lb, ub;  ///< Each row's bounds.
};
using imatrix_position = dmatrix_position;
using lmatrix_position = dmatrix_position;

class dvar_matrix_position : public dmatrix_position {
 public:
  dvar_matrix_position() = default;
  dvar_matrix_position(int first, int last) : dmatrix_position(first, last), slots(first, last) {}
  dvar_matrix_position(const dvar_matrix& matrix, int /*unused*/);
  dvar_vector_position operator()(int row) const;
  dvar_vector_position operator[](int row) const { return (*this)(row); }
  ivector slots;
};

namespace admb {
void save_values(const Value& x);
void save_shape(const Value& x);
/// Saves the shape, and gives the variables fresh slots, since the code does not say which of them it has changed.
void save_position(const Value& x);
/// Saves the values and the shape of each slice.
void save_slices(const Value& x);
/// Saves only the outermost range.
void save_range(const Storage& x);
}  // namespace admb

/// Returns 0.
int save_identifier_string(const char* label);
inline void insert_identifier_string(const char* label) { save_identifier_string(label); }
void verify_identifier_string(const char* label);
inline void save_double_value(double number) { admb::save_values(number); }
inline void save_int_value(int number) { admb::save_values(number); }
void save_pointer_value(void* pointer);
void* restore_pointer_value();
inline void save_ad_pointer(void* pointer) { save_pointer_value(pointer); }
inline void* restore_ad_pointer() { return restore_pointer_value(); }
double restore_double_value();
inline int restore_int_value() { return static_cast<int>(restore_double_value()); }
inline double restore_prevariable_value() { return restore_double_value(); }

prevariable_position restore_prevariable_position();
dvector_position restore_dvector_position();
inline ivector_position restore_ivector_position() { return restore_dvector_position(); }
dvar_vector_position restore_dvar_vector_position();
dmatrix_position restore_dmatrix_position();
dvar_matrix_position restore_dvar_matrix_position();
inline imatrix_position restore_imatrix_position() { return restore_dmatrix_position(); }
inline lmatrix_position restore_lmatrix_position() { return restore_dmatrix_position(); }
inline d3_array_position restore_d3_array_position() { return restore_dvector_position(); }

dvector restore_dvector_value(const dvector_position& position);
inline dvector restore_dvar_vector_value(const dvector_position& position) { return restore_dvector_value(position); }
inline ivector restore_ivector_value(const ivector_position& position) { return restore_dvector_value(position); }
dmatrix restore_dmatrix_value(const dmatrix_position& position);
inline dmatrix restore_dvar_matrix_value(const dmatrix_position& position) { return restore_dmatrix_value(position); }

imatrix restore_imatrix_value(const imatrix_position& position);
inline lmatrix restore_lmatrix_value(const lmatrix_position& position) { return restore_imatrix_value(position); }
d3_array restore_d3_array_value(const d3_array_position& position);

/// These take the derivatives and leave zeros; the `nozero` forms leave them.
double restore_prevariable_derivative(const prevariable_position& position);
dvector restore_dvar_vector_derivatives(const dvar_vector_position& position);
dvector restore_dvar_vector_der_nozero(const dvar_vector_position& position);
dmatrix restore_dvar_matrix_derivatives(const dvar_matrix_position& position);
dmatrix restore_dvar_matrix_der_nozero(const dvar_matrix_position& position);
dvector restore_dvar_matrix_derivative_row(const dvar_matrix_position& position, const int& row);
dvector restore_dvar_matrix_derivative_column(const dvar_matrix_position& position, const int& column);
/// Restores the position too.
inline double restore_prevariable_derivative() {
  return restore_prevariable_derivative(restore_prevariable_position());
}

/// These add to the derivatives.
void save_double_derivative(double derivative, const prevariable_position& position);
void save_dvector_derivatives(const dvector& derivatives, const dvar_vector_position& position);
void save_dmatrix_derivatives(const dmatrix& derivatives, const dvar_matrix_position& position);
inline void save_dmatrix_derivatives(const dvar_matrix_position& position, double derivative, int row, int column) {
  position(row)(column) += derivative;
}

/// Constants, to which adjoint code can give derivatives.
inline dvariable nograd_assign(double number) { return number; }
inline dvar_vector nograd_assign(const dvector& numbers) { return numbers; }
inline dvar_matrix nograd_assign(const dmatrix& numbers) { return numbers; }
dvar_matrix nograd_assign_trans(const dmatrix& numbers);
inline void nograd_assign_row(const dvar_matrix& m, const dvector& numbers, int row) { m.rowfill(row, numbers); }
inline void nograd_assign_column(const dvar_matrix& m, const dvector& numbers, int column) {
  m.colfill(column, numbers);
}

/// ADMB's names for "the partials follow"; any of them serves for any number.
void default_evaluation();
inline constexpr auto default_evaluation1 = default_evaluation, default_evaluation2 = default_evaluation,
                      default_evaluation3 = default_evaluation, default_evaluation4 = default_evaluation,
                      default_evaluation3ind = default_evaluation, default_evaluation4ind = default_evaluation,
                      default_evaluation0 = default_evaluation;

class grad_stack {
 public:
  static void set_gradient_stack(void (*reverse)());
  /// Says that a result has these partials. Variables are named by the addresses of their values.
  static void set_gradient_stack(void (*unused)(), double* result, double* a = nullptr, double by_a = 1,
                                 double* b = nullptr, double by_b = 1, double* c = nullptr, double by_c = 1,
                                 double* d = nullptr, double by_d = 1);
  /// The same for a sum (two forms), a constant, a copy and a multiple.
  template <class Double>
  static void set_gradient_stack(void (*unused)(), double* result, double* a, Double* b) {
    set_gradient_stack4(unused, result, a, b);
  }
  static void set_gradient_stack4(void (*unused)(), double* result, double* a, double* b) {
    set_gradient_stack(unused, result, a, 1, b, 1);
  }
  static void set_gradient_stack0(void (*unused)(), double* result) { set_gradient_stack(unused, result); }
  static void set_gradient_stack1(void (*unused)(), double* result, double* a) {
    set_gradient_stack(unused, result, a);
  }
  static void set_gradient_stack2(void (*unused)(), double* result, double* a, double by_a) {
    set_gradient_stack(unused, result, a, by_a);
  }
};

/// The same saving and restoring, as members of gradient_structure::fp.
class DF_FILE {
 public:
  static void save_double_value(double number) { ::save_double_value(number); }
  static void save_int_value(int number) { ::save_int_value(number); }
  static void save_pointer_value(void* pointer) { ::save_pointer_value(pointer); }
  static double restore_double_value() { return ::restore_double_value(); }
  static int restore_int_value() { return ::restore_int_value(); }
  static void* restore_pointer_value() { return ::restore_pointer_value(); }
  static double restore_prevariable_derivative() { return ::restore_prevariable_derivative(); }
#define ADMB_SAVE_AND_RESTORE(type)                                 \
  template <class X>                                                \
  static void save_##type##_value(const X& x) {                     \
    x.save_##type##_value();                                        \
  }                                                                 \
  template <class X>                                                \
  static void save_##type##_position(const X& x) {                  \
    x.save_##type##_position();                                     \
  }                                                                 \
  template <class... Position>                                      \
  static auto restore_##type##_value(const Position&... position) { \
    return ::restore_##type##_value(position...);                   \
  }                                                                 \
  static auto restore_##type##_position() { return ::restore_##type##_position(); }
  ADMB_SAVE_AND_RESTORE(prevariable)
  ADMB_SAVE_AND_RESTORE(dvector)
  ADMB_SAVE_AND_RESTORE(ivector)
  ADMB_SAVE_AND_RESTORE(dvar_vector)
  ADMB_SAVE_AND_RESTORE(dmatrix)
  ADMB_SAVE_AND_RESTORE(imatrix)
  ADMB_SAVE_AND_RESTORE(dvar_matrix)
  ADMB_SAVE_AND_RESTORE(d3_array)
#undef ADMB_SAVE_AND_RESTORE
};

inline void prevariable::save_prevariable_value() const { admb::save_values(*this); }

#define ADMB_SAVE(name, how)                    \
  template <class T, int R>                     \
  void admb::Array<T, R>::save_##name() const { \
    how(*this);                                 \
  }
ADMB_SAVE(dvar_vector_position, save_position)
ADMB_SAVE(dvar_matrix_position, save_position)
ADMB_SAVE(dvar_vector_value, save_values)
ADMB_SAVE(dvar_matrix_value, save_values)
ADMB_SAVE(dvector_value, save_values)
ADMB_SAVE(dmatrix_value, save_values)
ADMB_SAVE(ivector_value, save_values)
ADMB_SAVE(dvector_position, save_shape)
ADMB_SAVE(dmatrix_position, save_shape)
ADMB_SAVE(ivector_position, save_shape)
ADMB_SAVE(imatrix_value, save_values)
ADMB_SAVE(lmatrix_value, save_values)
ADMB_SAVE(imatrix_position, save_shape)
ADMB_SAVE(lmatrix_position, save_shape)
ADMB_SAVE(d3_array_value, save_slices)
ADMB_SAVE(d3_array_position, save_range)
#undef ADMB_SAVE

template <class T, int R>
void admb::Array<T, R>::save_dvector_derivatives(const dvar_vector_position& position) const {
  ::save_dvector_derivatives(self(), position);
}
template <class T, int R>
void admb::Array<T, R>::save_dmatrix_derivatives(const dvar_matrix_position& position) const {
  ::save_dmatrix_derivatives(self(), position);
}
/// These replace the derivatives, and do not add to them.
template <class T, int R>
void admb::Array<T, R>::save_dvector_derivatives_na(const dvar_vector_position& position) const {
  for (int i = indexmin(); i <= indexmax(); ++i) position(i) = (*this)(i);
}
template <class T, int R>
void admb::Array<T, R>::save_dmatrix_derivatives_na(const dvar_matrix_position& position) const {
  for (int i = indexmin(); i <= indexmax(); ++i) (*this)(i).save_dvector_derivatives_na(position(i));
}

#define ADJOINT_CODE(reverse) grad_stack::set_gradient_stack(reverse);
#define AD_SET_DERIVATIVES1(y, a, da) grad_stack::set_gradient_stack(nullptr, &value(y), &value(a), da);
#define AD_SET_DERIVATIVES2(y, a, da, b, db) \
  grad_stack::set_gradient_stack(nullptr, &value(y), &value(a), da, &value(b), db);
#define AD_SET_DERIVATIVES3(y, a, da, b, db, c, dc) \
  grad_stack::set_gradient_stack(nullptr, &value(y), &value(a), da, &value(b), db, &value(c), dc);
#define AD_SET_DERIVATIVES4(y, a, da, b, db, c, dc, d, dd) \
  grad_stack::set_gradient_stack(nullptr, &value(y), &value(a), da, &value(b), db, &value(c), dc, &value(d), dd);
