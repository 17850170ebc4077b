#pragma once

#include <string>
#include <vector>

namespace admb {

/// The first warnings that this thread has printed, for a report.
[[nodiscard]] std::vector<std::string>& warning_log();

}  // namespace admb
