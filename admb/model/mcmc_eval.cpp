// Alone in its file, so that the linker leaves it out when a model has its own.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "admb/base/error.hpp"
#include "admb/model/integration.hpp"
#include "admb/model/result_files.hpp"
#include "admb/model/sampling_map.hpp"

void function_minimizer::mcmc_eval() {
  initial_params::current_phase = initial_params::max_number_phases;
  const std::string file = admb::model_file(".psv");
  uistream draws(file.c_str());
  if (!draws) return admb::warn(fmt::format("-mceval has nothing to do: there is no {}", file));
  const admb::EffectsAsParameters with_effects(true);
  const int count = initial_params::nvarcalc();
  int stored = 0;
  if (!(draws >> stored)) throw admb::Error("", fmt::format("{} is empty or cut short; run -mcmc again", file));
  if (stored != count) {
    throw admb::Error("", fmt::format("{} holds draws of {} parameters, but the model has {}\nhint: give the data and "
                                      "flags that the chain had, or run -mcmc again",
                                      file, stored, count));
  }
  const admb::SamplingMap map;  // The sine would lose the digits of a draw that is close to a bound.
  long long row = 0;
  for (const dvector draw(1, count); count > 0 && draws >> draw;) {
    ++row;
    if (!std::all_of(draw.begin(), draw.end(), [](double x) { return std::isfinite(x); }))
      throw admb::Error("", fmt::format("draw {} of {} is not finite, so the file is damaged", row, file));
    initial_params::restore_all_values(draw, 1);
    initial_params::xinit(draw);
    get_monte_carlo_value(count, draw);
  }
  if (std::filesystem::file_size(file) != sizeof stored + row * count * sizeof(double))
    admb::warn(fmt::format("{} is cut short within draw {}, which is left out", file, row + 1));
}
