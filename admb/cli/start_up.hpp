#pragma once

#include "admb/cli/flags.hpp"

/// A translated model's main() makes the model, whose ad_comm reads the flags, and then calls its computations(). What
/// the first finds waits here for the second.
namespace admb {

[[nodiscard]] CommandLine program_flags();
[[nodiscard]] const RunOptions& program_options();

/// So that, if this run fails, an older report does not pass for its own.
void remove_older_reports();

}  // namespace admb
