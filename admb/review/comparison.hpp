#pragma once

#include "admb/review/tracking.hpp"

/// Runs that are set beside the base fit: scenarios, and the peels of a retrospective analysis.
namespace admb {

struct ComparedRun {
  std::string name, flags;
  std::optional<FitOutcome> outcome;  ///< Nothing if it failed.
  std::vector<Quantity> tracked;
  std::string failure;
};

/// Mohn's rho for one series: the mean, over the peels, of (peel - base) / base in the last year of each peel.
struct MohnsRho {
  std::string name;          ///< SSB, or N[,1] for a column of a matrix.
  std::size_t year_index;    ///< Which of its indices is the year, from 0.
  std::vector<int> years;    ///< In which each peel that went into the mean ends.
  std::vector<int> numbers;  ///< Of those peels.

  double rho = NAN;
};

/// For each series among the tracked arrays. `runs` holds the base fit, and then peels 1, 2 and so on. Peel p ends in
/// `last_year` - p; or, without that, where its array ends, so that an array which keeps its length has no rho.
[[nodiscard]] std::vector<MohnsRho> mohns_rho(const std::vector<ComparedRun>& runs, std::optional<int> last_year);

}  // namespace admb
