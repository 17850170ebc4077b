#pragma once

#include "admb/analysis/chain_start.hpp"
#include "admb/sampling/draw_table.hpp"

namespace admb {

/// A chain, and how far it is to go.
struct ChainRun {
  Chain chain;
  int number = 1;
  int thinning = 1;  ///< Iterations 1, 1 + thinning and so on are kept.
  std::int64_t end = 0;
};

/// Takes a chain's draws as they are made.
class ChainRecorder {
 public:
  /// Called for each iteration that is kept, those of warm-up too. The posterior holds its draw.
  virtual void keep(const Posterior& posterior, const ChainRun& run, const Transition& made) = 0;
  /// Forgets all that it has been given since run_chain() began.
  virtual void discard() = 0;
  /// A recorder may ask to be called between iterations that the model's own code has confirmed, to save its state.
  [[nodiscard]] virtual bool is_checkpoint_due() const { return false; }
  virtual void checkpoint() {}

 protected:
  ~ChainRecorder() = default;
};

struct ChainPace {
  std::optional<double> minutes;  ///< After which it stops.
  int refresh = 0;                ///< Iterations between reports to the observer; none unless positive.
};

/// Runs a chain to its end, to its time limit or to Ctrl-C. If a replay turns out to have been wrong, it warns, and
/// makes all its iterations again by the model's own code. If the model throws, `run` stays at a confirmed iteration.
void run_chain(Posterior& posterior, ChainRun& run, ChainRecorder& recorder, const ChainPace& pace = {});

/// Why a chain's last point does not have the density that it had; nothing if it does.
[[nodiscard]] std::optional<std::string> change_of_density(Posterior& posterior, const Chain& chain);

/// How a chain went. All but the first two count only iterations after warm-up.
struct ChainFacts {
  std::int64_t iterations, warmup, divergences, deepest_trees, evaluations;
  double acceptance, step;
  double fraction_of_missing_information;  ///< E-BFMI; NaN for a random walk.

  [[nodiscard]] static ChainFacts of(const Chain& chain);
};

/// The draws after warm-up of chains that have been cut to one length.
struct Draws {
  SamplerSettings::Method method;
  std::vector<ChainFacts> chains;
  int pooled_chains;  ///< Those that have kept any draw. The table holds one after another.
  /// Of the table's columns: lp__, the log density; then so many parameters; then the sdreport elements.
  std::vector<std::string> names;
  std::size_t parameters;
  DrawTable table;
};

[[nodiscard]] std::vector<std::string> draw_names(const Posterior& posterior, bool with_derived);
/// The posterior's last confirmed draw, as a row of so many columns.
[[nodiscard]] std::vector<double> draw_row(const Posterior& posterior, const Chain& chain, std::size_t columns);

struct SampleRequest {
  SamplerSettings sampler;
  int iterations = 1000;  ///< Of each chain, with warm-up.
  int chains = 1, seed = 36519, thinning = 1;
  bool samples_effects = false;  ///< And does not integrate them out.
  bool keeps_derived = true;
};

/// Runs chains one after another from the problem's latest estimate, keeps their draws in memory, and leaves the model
/// at the estimate. Steps take their shape from the covariance of `uncertainty`, if it has standard errors.
[[nodiscard]] Draws sample(Problem& problem, const Estimate& estimate, const Uncertainty& uncertainty,
                           const SampleRequest& request);

}  // namespace admb
