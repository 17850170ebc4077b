#pragma once

#include <map>

#include "admb/review/observed_data.hpp"
#include "admb/review/tracking.hpp"

/// A self-test: data are drawn from a fit, the model is fitted to them, and the estimates are set beside the truth.
namespace admb {

/// New data for the densities of one template line, by element in the order computed.
struct SimulatedLine {
  int line = 0;
  /// What the model passes, and what is to take its place; NaN where nothing is.
  std::vector<double> originals, replacements;
  /// What is to be added where the model passes a difference, and otherwise 0.
  std::vector<double> shifts;

  template <class Archive>
  void store(Archive& archive) {
    archive(line, originals, replacements, shifts);
  }
};

/// While one exists, the library's densities take these data in place of the model's.
class SimulatedData final : DensityWatcher {
 public:
  explicit SimulatedData(const std::vector<SimulatedLine>& lines);
  SimulatedData(const SimulatedData&) = delete;
  SimulatedData& operator=(const SimulatedData&) = delete;
  ~SimulatedData() { density_watcher = nullptr; }

 private:
  struct Progress {
    SimulatedLine data;
    std::size_t elements_seen = 0;
  };

  void restart() override;
  std::vector<Cell> see_call(Family family, std::span<const Value> arguments) override;

  std::map<int, Progress> by_line_;
};

/// Draws data from a fit. Each simulation has its own draw of the random effects, from their posterior.
class Simulator {
 public:
  /// The estimate must be the problem's latest. All three must outlive this, which leaves the model anywhere.
  Simulator(Problem& problem, const Findings& found, const Tracker& tracker, std::vector<Quantity> tracked);

  [[nodiscard]] const ObservedData& at_estimate() const { return at_estimate_; }
  /// These two give the same again for the same seed.
  [[nodiscard]] std::vector<SimulatedLine> data(int seed) const;
  /// The parameters, the sdreport values and the tracked values that those data come from.
  [[nodiscard]] std::vector<Quantity> truth(int seed) const;

 private:
  Problem& problem_;
  const Findings& found_;
  const Tracker& tracker_;
  std::vector<Quantity> tracked_;
  EffectDraws effects_;
  ObservedData at_estimate_;
};

/// How one quantity fared over the simulations. Each is a mean.
struct Recovery {
  std::string name;
  int runs = 0;
  double truth = 0, bias = 0;
  double deviation = NAN;  ///< The standard deviation of estimate - truth.
  double error = NAN;      ///< The standard error.
  double coverage = NAN;   ///< Of the 95% interval, among the runs that have one.
};

class RecoveryTally {
 public:
  void add(const std::vector<Quantity>& truth, const std::vector<Quantity>& estimates);
  [[nodiscard]] std::vector<Recovery> results() const;

 private:
  struct Sums {
    std::string name;
    int runs = 0, intervals = 0, covered = 0;
    double truth = 0, misses = 0, squared_misses = 0, errors = 0;
  };

  std::vector<Sums> sums_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace admb
