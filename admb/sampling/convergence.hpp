#pragma once

#include <cmath>
#include <span>
#include <vector>

namespace admb {

/// What the draws of one quantity say of it, and of how well the chains have mixed. The last three are those of
/// Vehtari et al. (2021, Bayesian Analysis 16), and are NaN for draws that are too few, all alike or not finite.
struct DrawSummary {
  double mean = NAN, deviation = NAN, low = NAN, median = NAN, high = NAN;  ///< low and high hold 95% between them.
  double rhat = NAN, bulk_size = NAN, tail_size = NAN;
};

/// Summarises quantities that each have `chains` runs of equally many draws, one after another.
[[nodiscard]] std::vector<DrawSummary> summarise_draws(std::span<const std::vector<double>> quantities, int chains);

}  // namespace admb
