#pragma once

#include "admb/analysis/sample.hpp"
#include "admb/sampling/convergence.hpp"

namespace admb {

/// In bins that are counted from the one whose centre is the mean, as in ADMB's .hst.
struct Histogram {
  double spread = 0;  ///< Twice the standard deviation.
  double width = 0;
  long lowest_bin = 0;
  std::vector<double> densities;  ///< From that bin on. The first and the last are 0.
};

/// What draws say of the posterior, and of how well the chains have mixed. Its size does not grow with their number.
struct SampleSummary {
  SamplerSettings::Method method;
  std::vector<ChainFacts> chains;
  int pooled_chains = 0;
  std::size_t draws_each = 0, parameters = 0;
  /// These three go by the draws' columns, and are empty if there is no draw.
  std::vector<std::string> names;
  std::vector<DrawSummary> summaries;
  std::vector<std::vector<double>> traces;  ///< Equally spaced draws of each chain, one after another.
  std::vector<double> last_draw;            ///< Of the parameters.
  std::vector<Histogram> histograms;        ///< Of the sdreport elements, after a random walk.
  std::vector<std::string> complaints;      ///< What is wrong with the draws.
};

[[nodiscard]] SampleSummary summarise(const Draws& draws);

/// The parameters' covariance over the draws, of which there must be some.
[[nodiscard]] Matrix covariance_of(const Draws& draws, const SampleSummary& summary);

/// The smaller of the two effective sizes: 0 where draws that differ have none, and infinite where none differ.
[[nodiscard]] double least_size(const DrawSummary& summary);

[[nodiscard]] const char* name_of(SamplerSettings::Method method);

}  // namespace admb
