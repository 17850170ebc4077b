#pragma once

#include "admb/inference/replay.hpp"
#include "admb/model/after_fit_flags.hpp"

namespace admb {

/// -mcmc: runs the chains on the current phase's parameters, writes their files, and reports how well they mixed.
/// Leaves the model evaluated elsewhere. Throws after Ctrl-C, once all that was drawn is safe.
void sample(Replay& replay, const ChainSettings& asked);

}  // namespace admb
