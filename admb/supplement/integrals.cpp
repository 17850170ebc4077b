#include "admb/supplement/integrals.hpp"

#include <algorithm>
#include <vector>

#include "admb/base/side_effects.hpp"
#include "admb/math/quadrature.hpp"

namespace admb {
namespace {

using Integrand = std::function<dvariable(const dvariable&)>;

/// Gauss and Legendre's rule on 0..1.
struct GaussRule {
  static constexpr int points = 10;
  dvector nodes{1, points};
  dvector weights{1, points};

  GaussRule() { gauss_legendre(nodes, weights); }

  [[nodiscard]] dvariable integral(const Integrand& f, double from, double to) const {
    dvariable total;
    for (int i = 1; i <= points; ++i) total += weights(i) * f(from + (to - from) * nodes(i));
    return (to - from) * total;
  }
};

/// An interval's halves by the rule, and how far their sum is from the whole by the same rule.
struct Halves {
  double from, to;
  dvariable left, right;
  double error;
};

dvariable integral_over_unit(const Integrand& f, const gauss_kronrod::control& limits) {
  // The error estimate is that of the rule before halving, so it is far above the true one. This margin makes the
  // result smooth enough for a minimiser all the same.
  constexpr double margin = 1e-3;
  const GaussRule rule;
  const auto halve = [&](double from, double to, const dvariable& whole) {
    Halves halves{from, to, rule.integral(f, from, (from + to) / 2), rule.integral(f, (from + to) / 2, to), 0};
    halves.error = std::fabs(value(halves.left) + value(halves.right) - value(whole));
    return halves;
  };
  std::vector<Halves> intervals{halve(0, 1, rule.integral(f, 0, 1))};
  while (std::ssize(intervals) < limits.subdivisions) {
    double total = 0;
    double error = 0;
    for (const Halves& each : intervals) {
      total += value(each.left) + value(each.right);
      error += each.error;
    }
    if (!(error > margin * std::max(limits.abstol, limits.reltol * std::fabs(total)))) break;
    Halves& worst = *std::ranges::max_element(intervals, {}, &Halves::error);
    const double middle = (worst.from + worst.to) / 2;
    const Halves upper = halve(middle, worst.to, worst.right);
    worst = halve(worst.from, middle, worst.left);
    intervals.push_back(upper);
  }
  dvariable total;
  for (const Halves& each : intervals) total += each.left + each.right;
  return total;
}

}  // namespace

dvariable adaptive_integral(const Integrand& f, const dvariable& from, const dvariable& to,
                            const gauss_kronrod::control& limits) {
  note_unrepeatable("calls integrate, whose points depend on the parameters");
  const bool is_from_finite = std::isfinite(value(from));
  const bool is_to_finite = std::isfinite(value(to));
  if (is_from_finite && is_to_finite)
    return (to - from) * integral_over_unit([&](const dvariable& t) { return f(from + t * (to - from)); }, limits);
  if (from == to) return 0.0;
  if (from > to) return -adaptive_integral(f, to, from, limits);
  // The distance (1 - t) / t covers an infinite range.
  return integral_over_unit(
      [&](const dvariable& t) {
        const dvariable distance = (1.0 - t) / t;
        if (is_from_finite) return f(from + distance) / square(t);
        if (is_to_finite) return f(to - distance) / square(t);
        return (f(distance) + f(-distance)) / square(t);
      },
      limits);
}

}  // namespace admb
