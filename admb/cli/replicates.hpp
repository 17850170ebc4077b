#pragma once

#include "admb/analysis/findings.hpp"
#include "admb/cli/flags.hpp"

/// -replicates. A replicate leaves its outcome in MODEL.fit. Once it has also ended well, that becomes MODEL.done.
namespace admb {

/// Runs those that have not been done, writes their table, and says whether any found a better optimum than this run's
/// fit.
[[nodiscard]] Replicates run_replicates(Problem& problem, const Findings& found, const RunOptions& options,
                                        const Console& console);

}  // namespace admb
