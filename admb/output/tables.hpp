#pragma once

#include "admb/analysis/derivatives.hpp"
#include "admb/analysis/effects/bias_correction.hpp"
#include "admb/analysis/findings.hpp"
#include "admb/model/roles/object_list.hpp"

/// Results as text for the console.
namespace admb {

/// Each derivative beside its finite difference.
[[nodiscard]] std::string derivative_table(const std::vector<std::string>& names, const std::vector<Comparison>& rows);
/// Those at the start, then any mismatches near by, and a count.
[[nodiscard]] std::string derivative_table(const DerivativeReport& report);

/// The summaries of draws; only the worst, if there are many.
[[nodiscard]] std::string diagnostics_table(const SampleSummary& sampling);

/// Nothing if there are many.
[[nodiscard]] std::string replicate_table(const Replicates& replicates);
[[nodiscard]] std::string start_table(const std::vector<StartOutcome>& starts);
using TableRow = std::vector<std::string>;
/// Rows of one length, of which the first is the heading.
[[nodiscard]] std::string aligned_table(const std::vector<TableRow>& rows);
/// What -names prints.
[[nodiscard]] std::string object_table(const std::vector<ObjectSummary>& objects);
/// MODEL.corrected.csv
[[nodiscard]] std::string corrected_csv(const std::vector<CorrectedValue>& values);

}  // namespace admb
