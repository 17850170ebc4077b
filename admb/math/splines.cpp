#include "admb/math/splines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/base/error.hpp"
#include "admb/math/matrices.hpp"

namespace {

constexpr double natural = 1e30;

template <class Vector>
Vector from_zero(Vector shared) {
  return shared.shift(0);
}

dvector unit_grid(int points) {
  dvector grid(1, points);
  grid.fill_seqadd(0, 1.0 / (points - 1));
  return grid;
}

}  // namespace

template <class>
dvar_vector spline(const dvector& x, const dvar_vector& y, const admb::Scalar& first_slope,
                   const admb::Scalar& last_slope) {
  const int last = x.size() - 1;
  const dvector widths = first_difference(from_zero(x));
  if (last < 1 || y.size() != x.size() || !(min(widths) > 0)) {
    throw admb::Error(
        fmt::format("a spline needs two or more rising knots and a height for each; it has {} knots and {} heights{}",
                    x.size(), y.size(), last >= 1 && !(min(widths) > 0) ? ", and the knots do not rise" : ""));
  }
  const dvar_vector slopes = elem_div(first_difference(from_zero(y)), widths);

  // Row i of a tridiagonal system makes the slope continuous at knot i. Eliminate downwards, then substitute upwards.
  dvar_vector second(0, last);
  const dvector upper(0, last);
  for (int i = 0; i <= last; ++i) {
    if ((i == 0 && first_slope > 0.99 * natural) || (i == last && last_slope > 0.99 * natural)) continue;
    const double before = i > 0 ? widths(i - 1) : 0;
    const double after = i < last ? widths(i) : 0;
    const double pivot = 2 * (before + after) - (i > 0 ? before * upper(i - 1) : 0);
    upper(i) = after / pivot;
    const dvariable bend = (i < last ? dvariable(slopes(i)) : dvariable(last_slope)) -
                           (i > 0 ? dvariable(slopes(i - 1)) : dvariable(first_slope));
    second(i) = (6.0 * bend - before * second(std::max(i - 1, 0))) / pivot;
  }
  for (int i = last - 1; i >= 0; --i) second(i) -= upper(i) * second(i + 1);
  return second.shift(x.indexmin());
}

template <class>
dvector spline(const dvector& x, const dvector& y, double first_slope, double last_slope) {
  return value(spline(x, dvar_vector(y), first_slope, last_slope));
}

template <class>
dvariable splint(const dvector& x, const dvar_vector& y, const dvar_vector& second, const admb::Scalar& at) {
  int i = 0;
  while (i < x.size() - 2 && at >= x.begin()[i + 1]) ++i;
  const auto knot = [](const auto& vector, int offset) { return vector(vector.indexmin() + offset); };
  const double width = knot(x, i + 1) - knot(x, i);
  const dvariable right = (at - knot(x, i)) / width;
  const dvariable left = 1.0 - right;
  return left * knot(y, i) + right * knot(y, i + 1) + width * width / 6 * (cube(left) - left) * knot(second, i) +
         width * width / 6 * (cube(right) - right) * knot(second, i + 1);
}

template <class>
double splint(const dvector& x, const dvector& y, const dvector& second, double at) {
  return value(splint(x, dvar_vector(y), dvar_vector(second), at));
}

dvar_matrix vcubic_spline_function_array::operator()(const dvector& at) const {
  dvar_matrix values(indexmin(), indexmax());
  for (int i = indexmin(); i <= indexmax(); ++i) values(i) = (*this)(i)(at);
  return values;
}

template <class>
dvar_vector cubic_spline(const dvar_vector& heights, const dvector& at) {
  return vcubic_spline_function(unit_grid(heights.size()), heights)((at - min(at)) / (max(at) - min(at)));
}

template <class>
void bicubic_spline(const dvector& x, const dvector& y, const dvar_matrix& knots, const dvar_matrix& surface) {
  const auto along_rows = [](const dvector& places, const dvar_matrix& heights, int points) {
    dvar_matrix values(heights.rowmin(), heights.rowmax());
    for (int i = heights.rowmin(); i <= heights.rowmax(); ++i)
      values(i) = vcubic_spline_function(places, heights(i), natural, natural)(unit_grid(points));
    return trans(values);
  };
  fill(surface, VEC(along_rows(y, along_rows(x, knots, surface.colsize()), surface.rowsize())));
}

template dvar_vector spline(const dvector&, const dvar_vector&, const admb::Scalar&, const admb::Scalar&);
template dvector spline(const dvector&, const dvector&, double, double);
template dvariable splint(const dvector&, const dvar_vector&, const dvar_vector&, const admb::Scalar&);
template double splint(const dvector&, const dvector&, const dvector&, double);
template dvar_vector cubic_spline(const dvar_vector&, const dvector&);
template void bicubic_spline(const dvector&, const dvector&, const dvar_matrix&, const dvar_matrix&);
