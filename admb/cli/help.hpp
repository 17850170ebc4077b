#pragma once

#include <string>

/// What -help and -version print.
namespace admb {

[[nodiscard]] std::string help_text(const std::string& program);
/// Whether that text names a flag.
[[nodiscard]] bool is_in_help(const std::string& flag);
/// The flag of that text that `unknown` may be a misspelling of, or nothing.
[[nodiscard]] std::string likely_flag(const std::string& unknown);
[[nodiscard]] std::string version_text(const std::string& program);

}  // namespace admb
