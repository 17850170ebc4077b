#pragma once

#include "admb/review/observed_data.hpp"

namespace admb {

struct Residual {
  int line;
  std::size_t observation;  ///< Counted from 1 within its line.
  /// Which of that line's calls it is in, from 1, and its index there: in a loop over years, the year's place and the
  /// age.
  std::size_t call;
  int index;
  double observed, expected, residual;
};

struct Residuals {
  std::vector<Residual> values;  ///< By line, and then in the order computed.
  std::vector<LineCoverage> lines;
};

struct ResidualSummary {
  std::span<const Residual> values;
  std::size_t count = 0;
  double mean = NAN, deviation = NAN;
};
/// Of those of one line, among residuals that are in order.
[[nodiscard]] ResidualSummary summary_of_line(std::span<const Residual> residuals, int line);

/// Randomised quantile residuals of the data of observe_data(), which are independent and standard normal if the model
/// is true. With random effects they are given one draw from the effects' posterior (Thygesen and others 2017), since
/// at the mode they would be too small. It leaves the model at the estimate, which must be the problem's latest.
[[nodiscard]] Residuals quantile_residuals(Problem& problem, const Estimate& estimate, int seed);

}  // namespace admb
