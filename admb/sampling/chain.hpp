#pragma once

#include <functional>

#include "admb/sampling/density.hpp"
#include "admb/sampling/metric.hpp"
#include "admb/sampling/random_stream.hpp"
#include "admb/sampling/sampler_settings.hpp"

namespace admb {

/// What one iteration did.
struct Transition {
  double acceptance = 0, step = 0, energy = 0;
  int depth = 0, evaluations = 0;
  bool is_divergent = false;
};

/// A Markov chain with all that it has learnt. A copy, or one loaded from an archive, goes on as it would have.
class Chain {
 public:
  /// Sums over the iterations after warm-up.
  struct Tally {
    std::int64_t iterations = 0, divergences = 0, deepest_trees = 0, evaluations = 0;
    double acceptance = 0;
  };

  /// The energy at the end of each Hamiltonian iteration after warm-up.
  struct Energies {
    double count = 0, mean = 0, last = 0;
    double squares = 0;        ///< Of the deviations from the mean.
    double squared_steps = 0;  ///< Of the changes from one iteration to the next.

    void add(double energy);
    /// The energy's Bayesian fraction of missing information (Betancourt 2016, arXiv:1604.00695). It is near 1 if new
    /// momenta carry the chain across the posterior's range of energies, and NaN if there are none.
    [[nodiscard]] double fraction_of_missing_information() const { return squared_steps / squares; }
  };

  Chain() = default;
  /// `start` must be finite, and come from the model's own code.
  Chain(const SamplerSettings& settings, Point start, Metric metric, const RandomStream& random);

  /// The best for a random walk on a normal posterior (Roberts, Gelman and Gilks 1997, Ann. Appl. Probab. 7).
  [[nodiscard]] static double usual_walk_step(Eigen::Index size) { return 2.38 / std::sqrt(size); }

  /// Iterates until `pauses` says so of iteration(), and the density confirms the point. If it does not, those
  /// iterations are made again. Returns the last. If the density throws, the chain stays as it was.
  Transition advance(Density& density, const std::function<bool(std::int64_t)>& pauses);

  /// Evaluates at() anew and completes the metric, as a chain that was loaded must.
  void refresh(Density& density);

  [[nodiscard]] const Point& at() const { return at_; }
  [[nodiscard]] std::int64_t iteration() const { return iteration_; }
  [[nodiscard]] const SamplerSettings& settings() const { return settings_; }
  [[nodiscard]] const Metric& metric() const { return metric_; }
  [[nodiscard]] double step() const { return step_; }
  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] const Energies& energies() const { return energies_; }

  void store(Archive& archive);

 private:
  /// Dual averaging of the step's logarithm (Hoffman and Gelman 2014, JMLR 15, section 3.2).
  struct StepTuner {
    double count = 0, centre = 0, shortfall = 0, average = 0;
  };
  /// Running moments of a window's draws and gradients.
  struct Window {
    std::int64_t end = 0, length = 0;
    double count = 0;
    Vector mean, squares, gradient_mean, gradient_squares;
    Matrix products;
  };

  Transition iterate(Density& density);
  Transition walk(Density& density);
  /// Makes the JointNormal's move, if the metric has one, and tunes it during warm-up.
  void leap(Density& density);
  void restart_tuning();
  void tune_step(double acceptance);
  void open_window(std::int64_t after, std::int64_t length);
  /// Returns whether the metric has changed.
  bool learn_metric();

  SamplerSettings settings_;
  Point at_;
  Metric metric_;
  RandomStream random_;
  std::int64_t iteration_ = 0;
  double step_ = 0, leap_length_ = 1;
  StepTuner tuner_;
  Window window_;
  Tally tally_;
  Energies energies_;
};

}  // namespace admb
