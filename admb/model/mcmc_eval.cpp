// Alone in its file, so that the linker leaves it out when a model has its own.
#include <fmt/format.h>

#include "admb/base/error.hpp"
#include "admb/model/function_minimizer.hpp"
#include "admb/model/result_files.hpp"

void function_minimizer::mcmc_eval() {
  initial_params::current_phase = initial_params::max_number_phases;
  const std::string file = admb::model_file(".psv");
  uistream draws(file.c_str());
  if (!draws) return admb::warn(fmt::format("-mceval has nothing to do: there is no {}", file));
  const int count = initial_params::nvarcalc();
  int stored = 0;
  if (!(draws >> stored) || stored != count) {
    throw admb::Error("", fmt::format("{} holds draws of {} parameters, but the model has {}", file, stored, count));
  }
  for (const dvector draw(1, count); count > 0 && draws >> draw;) {
    initial_params::restore_all_values(draw, 1);
    initial_params::xinit(draw);
    get_monte_carlo_value(count, draw);
  }
}
