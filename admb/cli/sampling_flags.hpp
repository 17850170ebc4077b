#pragma once

#include <optional>
#include <string>

#include "admb/cli/command_line.hpp"
#include "admb/sampling/sampler_settings.hpp"

namespace admb {

/// What -mcmc and its flags ask for. docs/sampling.md explains each.
struct SamplingOptions {
  enum class Shape { hessian, identity, earlier_chain };

  SamplerSettings sampler;
  /// Whether a flag names the sampler, as adnuts does. It then starts from admodel.hes and writes that package's files.
  bool is_named = false;
  int iterations = 0, chains = 1, seed = 0, label = 1, refresh = 0;
  std::optional<int> thinning;     ///< Nothing for no .psv.
  bool is_thinning_given = false;  ///< By a flag, and so also for a chain that goes on.
  bool asks_for_chains = false;    ///< Even if for one.
  std::optional<double> minutes;
  std::optional<std::string> start_file;
  Shape shape = Shape::hessian;
  std::optional<int> weakening;
  bool samples_effects = false;  ///< And does not integrate them out.
  bool keeps_derived = true, resumes = false;
};

/// Nothing if no chain is asked for. Throws as read_options() does.
[[nodiscard]] std::optional<SamplingOptions> read_sampling(const CommandLine& flags);

}  // namespace admb
