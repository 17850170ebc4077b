#pragma once

#include "admb/analysis/findings.hpp"
#include "admb/cli/flags.hpp"

/// -mcmc: chains with files, which can be stopped and go on. With -chains, this process sets each chain up in a folder
/// of its own, and a worker runs it. The worker retraces this process's fit, so that its model is in the same state.
namespace admb {

/// The file in which a worker finds the fit to retrace.
constexpr const char* phase_ends_extension = ".phases";

/// Thrown by a worker whose model, after retracing, is not as the chain began with. The worker ends with this status,
/// and another is started that fits the model for itself.
struct MustFitAgain {
  static constexpr int exit_status = 75;
};

struct SamplingOutcome {
  std::optional<SampleSummary> summary;  ///< Nothing in a worker, or if there could be no chain.
  std::string replay;                    ///< How replay fared, if the chain ran in this process.
};

/// Runs the chains on the current phase's parameters, writes their files, and reports how well they mixed. Leaves the
/// model evaluated elsewhere. Throws after Ctrl-C, once all that was drawn is safe.
[[nodiscard]] SamplingOutcome run_chains(Problem& problem, const Findings& found, const RunOptions& options,
                                         Console& console);

}  // namespace admb
