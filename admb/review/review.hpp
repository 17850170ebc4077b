#pragma once

#include "admb/review/comparison.hpp"
#include "admb/review/grid_profile.hpp"
#include "admb/review/residuals.hpp"
#include "admb/review/simulation.hpp"

namespace admb {

struct Retrospective {
  std::vector<ComparedRun> runs;  ///< The base fit, and then the peels.
  std::vector<MohnsRho> series;
};

struct SelfTest {
  int runs = 0, failed = 0, unconverged = 0;
  std::vector<LineCoverage> lines;
  std::vector<Recovery> quantities;  ///< From the runs that converged.
};

/// What the analyses of an assessment's review have found. docs/review.md describes them.
struct Review {
  std::vector<Quantity> tracked;  ///< At the estimate; empty unless some were named.
  std::vector<GridProfile> profiles;
  std::vector<ComparedRun> scenarios;  ///< The first is the base fit.
  std::optional<Retrospective> retrospective;
  std::optional<Residuals> residuals;
  std::optional<SelfTest> self_test;
};

}  // namespace admb
