#pragma once

#include "admb/analysis/problem.hpp"

namespace admb {

struct CorrectedValue {
  std::string name;  ///< As R writes it.
  double estimate;   ///< At the mode of the random effects.
  double corrected;  ///< Its expectation over them, given the data and the estimated parameters.
};

/// The epsilon method (Thorson and Kristensen 2016), for every sdreport value g at once: with e g added to the joint
/// objective, the slope of the Laplace objective in e at 0 is the expectation of g. So one gradient gives them all.
///
/// `derived` holds the sdreport values as standard_errors() gave them, or is empty. One that is not finite, or whose
/// standard error is not, would spoil the others, and is corrected to NaN. The estimate must be the problem's latest.
[[nodiscard]] std::vector<CorrectedValue> correct_bias(Problem& problem, const Estimate& estimate,
                                                       std::span<const Quantity> derived);

}  // namespace admb
