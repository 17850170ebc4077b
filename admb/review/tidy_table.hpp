#pragma once

#include "admb/analysis/findings.hpp"

namespace admb {

struct TidyRow {
  Quantity quantity;
  const char* role;  ///< estimated, fixed, tied, random, sdreport or tracked.
};

/// Every element of every parameter in the order declared, then the sdreport values, then the tracked values that are
/// neither. The model must hold the estimate.
[[nodiscard]] std::vector<TidyRow> tidy_table(const Findings& found, const std::vector<Quantity>& tracked);

/// The random effects of the current phase as the model holds them, with their standard errors if there are any.
[[nodiscard]] std::vector<Quantity> effect_quantities(const Findings& found);

}  // namespace admb
