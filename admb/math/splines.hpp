#pragma once

#include "admb/math/summaries.hpp"

/// The second derivatives of the cubic spline through (x, y) with these slopes at its ends. A slope of 1e30 or more
/// asks for a natural end.
template <class = void>
dvar_vector spline(const dvector& x, const dvar_vector& y, const admb::Scalar& first_slope,
                   const admb::Scalar& last_slope);
template <class = void>
dvector spline(const dvector& x, const dvector& y, double first_slope, double last_slope);

/// That spline's value. Beyond the knots, the end pieces go on.
template <class = void>
dvariable splint(const dvector& x, const dvar_vector& y, const dvar_vector& second, const admb::Scalar& at);
template <class = void>
double splint(const dvector& x, const dvector& y, const dvector& second, double at);

/// A cubic spline through variable heights. Its ends are flat unless slopes are given.
class vcubic_spline_function {
 public:
  vcubic_spline_function(const dvector& x, const dvar_vector& y, const admb::Scalar& first_slope = 0,
                         const admb::Scalar& last_slope = 0)
      : x_(x), y_(y), second_(spline(x, y, first_slope, last_slope)) {}

  dvariable operator()(const admb::Scalar& at) const { return splint(x_, y_, second_, at); }
  dvar_vector operator()(const dvar_vector& at) const { return admb::transformed(at, *this); }

 private:
  dvector x_;
  dvar_vector y_, second_;
};

/// The same through fixed heights.
class cubic_spline_function {
 public:
  cubic_spline_function(const dvector& x, const dvector& y, double first_slope = 0, double last_slope = 0)
      : curve_(x, y, first_slope, last_slope) {}

  double operator()(double at) const { return value(curve_(at)); }
  dvector operator()(const dvector& at) const { return value(curve_(at)); }

 private:
  vcubic_spline_function curve_;
};

/// A spline for each row of y.
class vcubic_spline_function_array {
 public:
  vcubic_spline_function_array(int first, int last, const dvector& x, const dvar_matrix& y)
      : x_(x), y_(y.sub(first, last)) {}

  [[nodiscard]] int indexmin() const { return y_.rowmin(); }
  [[nodiscard]] int indexmax() const { return y_.rowmax(); }
  vcubic_spline_function operator()(int i) const { return {x_, y_(i)}; }
  dvar_matrix operator()(const dvector& at) const;

 private:
  dvector x_;
  dvar_matrix y_;
};

/// The spline through heights that are evenly spread over the range of `at`.
template <class = void>
dvar_vector cubic_spline(const dvar_vector& heights, const dvector& at);

/// Fills `surface` with the natural bicubic spline through knots(i,j) at (x(j), y(i)), on an even grid over 0..1.
template <class = void>
void bicubic_spline(const dvector& x, const dvector& y, const dvar_matrix& knots, const dvar_matrix& surface);
