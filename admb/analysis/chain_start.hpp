#pragma once

#include <variant>

#include "admb/analysis/posterior.hpp"
#include "admb/analysis/standard_errors.hpp"
#include "admb/sampling/chain.hpp"

namespace admb {

/// Where chains start, and the shape of their first steps.
struct ChainStart {
  struct Identity {};
  /// The covariance of an earlier chain's draws: all of Posterior::names(), on the natural scale.
  struct DrawCovariance {
    Matrix matrix;
  };

  Vector position;  ///< Of the first chain, in the posterior's unbounded values.
  /// The position of the fit, if that is another. The effects' normal approximation is taken there.
  std::optional<Vector> estimates;
  /// Whether the others start at draws from the normal approximation, as R-hat needs, or there too.
  bool is_dispersed = true;
  std::variant<Identity, FitCovariance, DrawCovariance> shape;
  std::string shape_source = "the fit's covariance";  ///< For a message.
  std::optional<int> weakening;                       ///< Of the correlations, from 1 (most) to 9.
};

/// Chains that have made no iteration. Throws if the posterior is not finite at the start, or if the shape is not
/// positive definite.
[[nodiscard]] std::vector<Chain> start_chains(Posterior& posterior, const SamplerSettings& sampler,
                                              const ChainStart& start, int count, int seed);

/// One of them, with a stream of random numbers of its own.
[[nodiscard]] Chain start_chain(Posterior& posterior, const SamplerSettings& sampler, const ChainStart& start,
                                const RandomStream& random);

}  // namespace admb
