#pragma once

#include "admb/analysis/findings.hpp"

namespace admb {

/// The variables of PARAMETER_SECTION that are recorded in each run of a review.
class Tracker {
 public:
  /// A name may have * for any letters. With no selectors it takes the sdreport objects. Throws if a selector names
  /// no variable; but one that `may_lack` them takes just those that are there, as in a run on fewer years.
  Tracker(const std::vector<Selector>& selectors, bool may_lack);

  /// What they hold now, with no standard errors.
  [[nodiscard]] std::vector<Quantity> values() const;
  /// Whether any is an sdreport object, which a model may compute only in sd_phase().
  [[nodiscard]] bool needs_sd_phase() const { return needs_sd_phase_; }

 private:
  std::vector<Selection> selections_;
  bool takes_reported_, needs_sd_phase_;
};

/// The tracked values at the estimate, with their standard errors where those are known. The model must still be as the
/// fit or standard_errors() left it.
[[nodiscard]] std::vector<Quantity> track_estimate(Problem& problem, const Findings& found, const Tracker& tracker);

/// A name such as N[1990,2], taken apart.
struct IndexedName {
  explicit IndexedName(const std::string& name);

  std::string object;
  std::vector<int> indices;
};

}  // namespace admb
