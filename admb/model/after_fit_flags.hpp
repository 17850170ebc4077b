#pragma once

#include <optional>
#include <string>

#include "admb/base/command_line.hpp"
#include "admb/sampling/sampler_settings.hpp"

namespace admb {

/// What -mcmc and its flags ask for. docs/sampling.md explains each.
struct ChainSettings {
  enum class Shape { hessian, identity, earlier_chain };

  SamplerSettings sampler;
  /// Whether a flag names the sampler, as adnuts does. It then starts from admodel.hes and writes that package's files.
  bool is_named = false;
  int iterations = 0, chains = 1, seed = 0, label = 1, refresh = 0;
  std::optional<int> thinning;  ///< Nothing for no .psv.
  std::optional<double> minutes;
  std::optional<std::string> start_file;
  Shape shape = Shape::hessian;
  std::optional<int> weakening;
  bool samples_effects = false;  ///< And does not integrate them out.
  bool keeps_derived = true, resumes = false;
  bool is_worker = false;  ///< It runs one of -chains, which the first process has set up.
};

/// What the flags ask for besides a plain fit.
struct AfterFit {
  int newton_steps = 0;
  double newton_limit = 0;
  bool profiles = false;
  std::optional<ChainSettings> sampling;
  int replicates = 0;
  double jitter = 0;
  bool writes_html = false, writes_json = false;

  [[nodiscard]] bool wants_report() const { return writes_html || writes_json; }
};

/// Throws if a flag's value is not one that it takes, or if flags contradict each other.
[[nodiscard]] AfterFit read_after_fit(const CommandLine& flags);

/// Which replicate a run with these flags is, and the seed of any of its replicates.
[[nodiscard]] int replicate_in(const CommandLine& flags);
[[nodiscard]] int seed_of(int replicate, const CommandLine& flags);

/// Their part of -help.
extern const char* const after_fit_help;

}  // namespace admb
