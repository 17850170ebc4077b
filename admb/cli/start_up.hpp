#pragma once

#include "admb/cli/flags.hpp"

/// A translated model's main() makes the model, whose ad_comm reads the flags, and then calls its computations(). What
/// the first finds waits here for the second.
namespace admb {

[[nodiscard]] CommandLine program_flags();
[[nodiscard]] const RunOptions& program_options();

}  // namespace admb
