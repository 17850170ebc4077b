#pragma once

#include "admb/cli/command_line.hpp"
#include "admb/model/roles/selector.hpp"

/// The flags of docs/review.md. As with those for roles, one that the model asks for itself is left to it.
namespace admb {

struct ReviewOptions {
  static constexpr int most_peels = 100, most_simulations = 100000;

  std::vector<Selector> tracked, profiled, settings;
  std::optional<std::string> scenario_file;
  std::optional<Selector> peel_switch;
  int peels = 0;  ///< Negative if the switch counts down from 0.
  std::optional<int> last_year;
  int simulations = 0;
  bool finds_residuals = false, writes_table = false;

  [[nodiscard]] bool has_further_runs() const {
    return !profiled.empty() || scenario_file || peel_switch || simulations > 0;
  }
};

/// A job leaves further runs to the run that started it. Throws if a value is not one that its flag takes.
[[nodiscard]] ReviewOptions read_review_options(const CommandLine& flags, bool is_job);

/// Before the model has said which flags are its own: whether there seem to be further runs.
[[nodiscard]] bool may_have_further_runs(const CommandLine& flags);

/// Before the data are read: sees to -set, and unless `is_job` to -echo.
void watch_data_as_asked(const CommandLine& flags, bool is_job);

/// The flags that only say what to do after the base fit, as CommandLine::without() takes them.
[[nodiscard]] std::vector<std::string_view> flags_for_base_fit_only();

}  // namespace admb
