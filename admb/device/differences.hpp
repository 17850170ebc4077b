#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace admb {

/// A derivative found from differences, with an estimate of its own error.
struct EstimatedSlope {
  double value = NAN;
  double error = HUGE_VAL;
};

/// The derivative of f at 0, from central differences whose step shrinks from `step` and is extrapolated to zero
/// (Ridders 1982). `noise` is the rounding error of one value of f. Steps at which f is not finite are skipped. Stops
/// once `is_enough(slope)`, or after `most_steps`, and returns the estimate with the least error.
template <class Function, class Enough>
EstimatedSlope extrapolated_slope(const Function& f, double step, double noise, int most_steps,
                                  const Enough& is_enough) {
  constexpr double shrink = 4;
  EstimatedSlope best;
  std::vector<double> coarser;
  for (int level = 0; level < most_steps; ++level, step /= shrink) {
    const double ahead = f(step);
    std::vector<double> row{(ahead - f(-step)) / (2 * step)};
    if (!std::isfinite(row[0])) {
      coarser.clear();
      continue;
    }
    if (std::isnan(best.value) || is_enough(EstimatedSlope{row[0], 0})) best.value = row[0];
    if (is_enough(EstimatedSlope{row[0], 0})) return {row[0], noise / step};
    double weight = 1;
    for (const double previous : coarser) {
      weight *= shrink * shrink;
      const double refined = row.back() + (row.back() - previous) / (weight - 1);
      const double error = std::max(std::fabs(refined - row.back()), std::fabs(refined - previous)) + 2 * noise / step;
      if (error < best.error) best = {refined, error};
      row.push_back(refined);
    }
    if (best.error < HUGE_VAL && (is_enough(EstimatedSlope{best.value, 0}) || noise / step > best.error)) break;
    coarser = row;
  }
  return best;
}

}  // namespace admb
