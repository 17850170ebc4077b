#pragma once

#include <chrono>
#include <filesystem>
#include <thread>

#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"

namespace admb {

/// Calls `attempt` until it succeeds, fails for good, or has failed for about two seconds, and returns its last error.
template <class Attempt, class IsPassing, class Pause>
std::error_code with_retries(const Attempt& attempt, const IsPassing& is_passing, const Pause& pause) {
  constexpr std::chrono::milliseconds longest_pause(1024);
  std::error_code problem = attempt();
  for (std::chrono::milliseconds length(1); problem && is_passing(problem) && length <= longest_pause; length *= 2) {
    pause(length);
    problem = attempt();
  }
  return problem;
}

/// Like std::filesystem::rename, but it waits for a program that holds either file for a moment. Returns the error.
inline std::error_code rename_patiently(const std::filesystem::path& from, const std::filesystem::path& to) {
  const auto attempt = [&] {
    std::error_code problem;
    std::filesystem::rename(from, to, problem);
    return problem;
  };
  return with_retries(attempt, platform::may_be_held_briefly, [](auto length) { std::this_thread::sleep_for(length); });
}

/// The same, but a failure is an error that names `blamed`.
inline void rename_or_refuse(const std::filesystem::path& from, const std::filesystem::path& to,
                             const std::filesystem::path& blamed) {
  if (const std::error_code problem = rename_patiently(from, to))
    throw cannot_write(blamed, problem.default_error_condition().value());
}

}  // namespace admb
