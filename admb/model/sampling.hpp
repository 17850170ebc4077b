#pragma once

#include "admb/model/after_fit_flags.hpp"
#include "admb/model/function_minimizer.hpp"
#include "admb/objective/replay.hpp"

namespace admb {

/// -mcmc: runs the chains on the current phase's parameters, writes their files, and reports how well they mixed.
/// Leaves the model evaluated elsewhere. Throws after Ctrl-C, once all that was drawn is safe.
void sample(function_minimizer& model, Replay& replay, const ChainSettings& asked);

}  // namespace admb
