#pragma once

#include <cstddef>

#include "admb/arrays/array.hpp"

/// Derivatives written by hand. The forward code saves values and positions, and names a function with
/// set_gradient_stack; the reverse sweep calls that function, which restores them in the opposite order. Such code
/// gives first derivatives only, so a model that uses it gets its Hessian from differences of gradients.

/// Where the derivatives of saved variables are, and their shape.
class prevariable_position {
 public:
  unsigned slot = 0;
};

class dvector_position {
 public:
  dvector_position() = default;
  dvector_position(const admb::Storage& vector) : low_(vector.indexmin()), high_(vector.indexmax()) {}
  dvector_position(int low, int high) : low_(low), high_(high) {}
  [[nodiscard]] int indexmin() const { return low_; }
  [[nodiscard]] int indexmax() const { return high_; }

 private:
  int low_ = 1;
  int high_ = 0;
};
using ivector_position = dvector_position;

class dvar_vector_position : public dvector_position {
 public:
  using dvector_position::dvector_position;
  unsigned slot = 0;
};

class dmatrix_position {
 public:
  int row_min = 1, row_max = 0;
  ivector lb, ub;  ///< Each row's bounds.
};

class dvar_matrix_position : public dmatrix_position {
 public:
  dvar_vector_position operator()(int row) const;
  dvar_vector_position operator[](int row) const { return (*this)(row); }
  ivector slots;
};

namespace admb {
void save_values(const Value& x);
void save_shape(const Value& x);
/// Saves the shape, and gives the variables fresh slots, since the code does not say which of them it has changed.
void save_position(const Value& x);
}  // namespace admb

void save_identifier_string(const char* label);
void verify_identifier_string(const char* label);
inline void save_double_value(double number) { admb::save_values(number); }
inline void save_int_value(int number) { admb::save_values(number); }
double restore_double_value();
inline int restore_int_value() { return static_cast<int>(restore_double_value()); }
inline double restore_prevariable_value() { return restore_double_value(); }

prevariable_position restore_prevariable_position();
dvector_position restore_dvector_position();
inline ivector_position restore_ivector_position() { return restore_dvector_position(); }
dvar_vector_position restore_dvar_vector_position();
dmatrix_position restore_dmatrix_position();
dvar_matrix_position restore_dvar_matrix_position();

dvector restore_dvector_value(const dvector_position& position);
inline dvector restore_dvar_vector_value(const dvector_position& position) { return restore_dvector_value(position); }
inline ivector restore_ivector_value(const ivector_position& position) { return restore_dvector_value(position); }
dmatrix restore_dmatrix_value(const dmatrix_position& position);
inline dmatrix restore_dvar_matrix_value(const dmatrix_position& position) { return restore_dmatrix_value(position); }

/// These take the derivatives and leave zeros; the `nozero` forms leave them.
double restore_prevariable_derivative(const prevariable_position& position);
dvector restore_dvar_vector_derivatives(const dvar_vector_position& position);
dvector restore_dvar_vector_der_nozero(const dvar_vector_position& position);
dmatrix restore_dvar_matrix_derivatives(const dvar_matrix_position& position);

/// These add to the derivatives.
void save_double_derivative(double derivative, const prevariable_position& position);
void save_dvector_derivatives(const dvector& derivatives, const dvar_vector_position& position);
void save_dmatrix_derivatives(const dmatrix& derivatives, const dvar_matrix_position& position);

/// Constants, to which adjoint code can give derivatives.
inline dvariable nograd_assign(double number) { return number; }
inline dvar_vector nograd_assign(const dvector& numbers) { return numbers; }
inline dvar_matrix nograd_assign(const dmatrix& numbers) { return numbers; }

/// ADMB's names for "the partials follow"; any of them serves for any number.
void default_evaluation();
inline constexpr auto default_evaluation1 = default_evaluation, default_evaluation2 = default_evaluation,
                      default_evaluation3 = default_evaluation, default_evaluation4 = default_evaluation,
                      default_evaluation3ind = default_evaluation, default_evaluation4ind = default_evaluation;

class grad_stack {
 public:
  static void set_gradient_stack(void (*reverse)());
  /// Says that a result has these partials. Variables are named by the addresses of their values.
  static void set_gradient_stack(void (*unused)(), double* result, double* a = nullptr, double by_a = 1,
                                 double* b = nullptr, double by_b = 1, double* c = nullptr, double by_c = 1,
                                 double* d = nullptr, double by_d = 1);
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
#undef ADMB_SAVE

template <class T, int R>
void admb::Array<T, R>::save_dvector_derivatives(const dvar_vector_position& position) const {
  ::save_dvector_derivatives(self(), position);
}
template <class T, int R>
void admb::Array<T, R>::save_dmatrix_derivatives(const dvar_matrix_position& position) const {
  ::save_dmatrix_derivatives(self(), position);
}

#define ADJOINT_CODE(reverse) grad_stack::set_gradient_stack(reverse);
#define AD_SET_DERIVATIVES1(y, a, da) grad_stack::set_gradient_stack(nullptr, &value(y), &value(a), da);
#define AD_SET_DERIVATIVES2(y, a, da, b, db) \
  grad_stack::set_gradient_stack(nullptr, &value(y), &value(a), da, &value(b), db);
#define AD_SET_DERIVATIVES3(y, a, da, b, db, c, dc) \
  grad_stack::set_gradient_stack(nullptr, &value(y), &value(a), da, &value(b), db, &value(c), dc);
#define AD_SET_DERIVATIVES4(y, a, da, b, db, c, dc, d, dd) \
  grad_stack::set_gradient_stack(nullptr, &value(y), &value(a), da, &value(b), db, &value(c), dc, &value(d), dd);
