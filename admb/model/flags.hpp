#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admb/base/command_line.hpp"
#include "admb/device/backend.hpp"
#include "admb/model/after_fit_flags.hpp"
#include "admb/objective/replay_mode.hpp"

namespace admb {

/// What a model program's flags ask of the fit. docs/flags.md explains each.
struct Settings {
  std::vector<double> most_evaluations, gradient_limits;  ///< By phase.
  int first_phase = 1;
  std::optional<int> last_phase;
  bool estimates = true, finds_hessian = true, finds_errors = true, writes_eigenvectors = false;
  int memory = 0;
  bool uses_simplex = false;
  bool evaluates_draws = false;
  /// For random effects; with neither, the Laplace approximation stands.
  int hermite_points = 0, importance_samples = 0;
  int importance_seed = 3456;
  bool balances_samples = false;
  ReplayMode replay = ReplayMode::automatic;
  Precision precision = Precision::full;
  Memory memory_kind = Memory::copied;

  std::optional<int> check_interval = 200;  ///< Nothing for no checks.
  std::optional<int> tabulate_after;
  bool only_checks = false;
  std::optional<int> timed_gradients;

  int display = 1, progress_interval = 20;
  bool prints_tables = true, prints_profile = false;

  AfterFit after_fit;
};

[[nodiscard]] const Settings& settings();
/// Throws if a flag's value is not one that it takes.
void read_settings(const CommandLine& flags);

[[nodiscard]] std::string help_text(const std::string& program);
[[nodiscard]] std::string version_text(const std::string& program);

}  // namespace admb
