#include "admb/math/elementary.hpp"

#include <algorithm>
#include <numbers>

#include "admb/math/summaries.hpp"

namespace {

using admb::Cell;
using admb::Op;

constexpr double quarter_turn = std::numbers::pi / 2;
constexpr double sine_weight = 0.4999999999999999;

/// ADMB passes these penalties by const reference, and adds to them all the same.
prevariable writable(const prevariable& x) { return prevariable(&x.cell()); }

template <class Function>
double on_numbers(const Function& function, double x, double floor, const double& penalty) {
  const dvariable total = penalty;
  const double result = value(function(dvariable(x), floor, total));
  const_cast<double&>(penalty) = value(total);
  return result;
}

template <int R>
admb::ArrayOf<Cell, R> kept_positive(const admb::Value& x, const admb::Value& floor, const prevariable& penalty) {
  writable(penalty) += sum(admb::mapped<Cell, R>(Op::shortfall, x, floor));
  const admb::ArrayOf<Cell, R> positive = admb::mapped<Cell, R>(Op::posfun, x, floor);
  if (floor.rank() > 0) assign(x, positive);  // As in ADMB.
  return positive;
}

dvariable total(const dvariable& x) { return x; }
dvariable total(const dvar_vector& x) { return sum(x); }

template <class X>
X bounded(const X& x, double low, double high, const prevariable& penalty) {
  const double width = high - low;
  if (admb::bound_map == admb::BoundMap::logistic) return low + width / (1.0 + mfexp(-x, 600.0));
  const X share = sine_weight * sin(x * quarter_turn) + 0.5;
  if (width > 0)
    writable(penalty) -= 1e-6 / width * total(log(share + 1e-40) + log((1.0 - share) + 1e-40) + std::log(4.0));
  return low + width * share;
}

}  // namespace

template <class>
dvariable posfun(const prevariable& x, double floor, const prevariable& penalty) {
  const Cell before = x.cell();
  writable(penalty) += dvariable(admb::apply<Op::shortfall>(before, {floor, 0}));
  return dvariable(admb::apply<Op::posfun>(before, {floor, 0}));
}

template <class>
double posfun(double x, double floor, const double& penalty) {
  return on_numbers([](const auto&... arguments) { return posfun(arguments...); }, x, floor, penalty);
}

template <class>
dvar_vector posfun(const dvar_vector& x, const admb::Numbers& floor, const prevariable& penalty) {
  return kept_positive<1>(x, floor, penalty);
}

template <class>
dvar_matrix posfun(const dvar_matrix& x, const admb::Value& floor, const prevariable& penalty) {
  return kept_positive<2>(x, floor, penalty);
}

template <class>
dvariable posfun2(const prevariable& x, double floor, const prevariable& penalty) {
  if (x >= floor) return x;
  const dvariable gap = (floor - x) / floor;
  writable(penalty) += 0.01 * cube(cube(gap));
  return floor / (1.0 + gap * (1.0 + gap * (1.0 + gap)));
}

template <class>
double posfun2(double x, double floor, const double& penalty) {
  return on_numbers([](const auto&... arguments) { return posfun2(arguments...); }, x, floor, penalty);
}

admb::BoundMap admb::bound_map = admb::BoundMap::sine;

double admb::boundp_slope(double x, double low, double high) {
  if (bound_map == BoundMap::logistic) return (high - low) * invlogit(x) * invlogit(-x);
  return (high - low) * sine_weight * quarter_turn * std::cos(x * quarter_turn);
}

template <class>
dvariable boundp(const prevariable& x, double low, double high, const prevariable& penalty, double scale) {
  return bounded(scale == 1 ? dvariable(x) : x / scale, low, high, penalty);
}

template <class>
dvar_vector boundp(const dvar_vector& x, double low, double high, const prevariable& penalty) {
  return bounded(x, low, high, penalty);
}

template <class>
double boundp(double x, double low, double high) {
  return value(bounded(dvariable(x), low, high, dvariable()));
}

template <class>
double boundpin(const admb::Scalar& bounded, double low, double high, double scale) {
  const double margin = std::min(0.001, 0.01 * (high - low));
  const double x = bounded < low ? low + margin : bounded > high ? high - margin : value(bounded);
  if (high == low) return 0;
  if (admb::bound_map == admb::BoundMap::logistic) return -scale * std::log(1e-20 + (high - x) / (1e-20 + (x - low)));
  return scale * std::asin(2 * (x - low) / (high - low) - 1) / quarter_turn;
}

template dvariable posfun(const prevariable&, double, const prevariable&);
template double posfun(double, double, const double&);
template dvar_vector posfun(const dvar_vector&, const admb::Numbers&, const prevariable&);
template dvar_matrix posfun(const dvar_matrix&, const admb::Value&, const prevariable&);
template dvariable posfun2(const prevariable&, double, const prevariable&);
template double posfun2(double, double, const double&);
template dvariable boundp(const prevariable&, double, double, const prevariable&, double);
template dvar_vector boundp(const dvar_vector&, double, double, const prevariable&);
template double boundp(double, double, double);
template double boundpin(const admb::Scalar&, double, double, double);
