#pragma once

#include "admb/arrays/array.hpp"

// ADMB compiles a model with random effects twice, the second time with these types, so such a model defines each of
// its own functions for both. Here one recording serves every order. These types are distinct so that both definitions
// compile, and convert so sparingly that a call on the usual types never finds them ambiguous.

class df1b2variable : public dvariable {
 public:
  df1b2variable(double number = 0) : dvariable(number) {}
  df1b2variable(const dvariable& other) : dvariable(other) {}
  explicit df1b2variable(admb::Elsewhere place) : dvariable(place) {}
  using dvariable::operator=;
  void allocate(const char* /*name*/ = "") {}
  void deallocate() {}
  [[nodiscard]] static int allocated() { return 1; }
  [[nodiscard]] static int unallocated() { return 0; }
  df1b2variable& operator=(const dvariable& other) {
    dvariable::operator=(other);
    return *this;
  }
};

class df1b2vector : public dvar_vector {
 public:
  df1b2vector() = default;
  df1b2vector(const admb::Value& low, const admb::Value& high) : dvar_vector(low, high) {}
  df1b2vector(const dvar_vector& other) : dvar_vector(other) {}
  using dvar_vector::operator=;
  df1b2vector& operator=(const dvar_vector& other) {
    dvar_vector::operator=(other);
    return *this;
  }

  using dvar_vector::allocate;
  void allocate(int low, int high, const char* /*name*/) { allocate(low, high); }
  void copy(const df1b2vector& shared) { shallow_copy(shared); }

  using dvar_vector::operator();
  df1b2variable operator()(int i) const { return df1b2variable(admb::Elsewhere{begin() + offset(i)}); }
  df1b2variable operator[](int i) const { return (*this)(i); }
};

class df1b2matrix : public dvar_matrix {
 public:
  df1b2matrix() = default;
  template <class... Bounds>
  df1b2matrix(const admb::Value& low, const admb::Value& high, Bounds... inner) : dvar_matrix(low, high, inner...) {}
  df1b2matrix(const dvar_matrix& other) : dvar_matrix(other) {}
  using dvar_matrix::operator=;
  df1b2matrix& operator=(const dvar_matrix& other) {
    dvar_matrix::operator=(other);
    return *this;
  }

  using dvar_matrix::allocate;
  void allocate(int low, int high, const admb::Value& first_column, const admb::Value& last_column,
                const char* /*name*/) {
    allocate(low, high, first_column, last_column);
  }

  df1b2vector operator()(int i) const { return dvar_matrix::operator()(i); }
  df1b2vector operator[](int i) const { return (*this)(i); }
  df1b2variable operator()(int i, int j) const { return (*this)(i)(j); }
};

class df1b23array : public dvar3_array {
 public:
  df1b23array() = default;
  template <class... Bounds>
  df1b23array(const admb::Value& low, const admb::Value& high, Bounds... inner) : dvar3_array(low, high, inner...) {}
  using dvar3_array::operator=;

  using dvar3_array::allocate;
  void allocate(int low, int high, const admb::Value& first_row, const admb::Value& last_row,
                const admb::Value& first_column, const admb::Value& last_column, const char* /*name*/) {
    allocate(low, high, first_row, last_row, first_column, last_column);
  }

  df1b2matrix operator()(int i) const { return dvar3_array::operator()(i); }
  df1b2matrix operator[](int i) const { return (*this)(i); }
  df1b2vector operator()(int i, int j) const { return (*this)(i)(j); }
  df1b2variable operator()(int i, int j, int k) const { return (*this)(i)(j)(k); }
};
