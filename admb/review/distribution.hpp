#pragma once

#include <array>

#include "admb/math/density_watch.hpp"
#include "admb/sampling/random_stream.hpp"

namespace admb {

/// The distribution of one number.
struct Distribution {
  Family family;
  std::array<double, 3> parameters;  ///< As Family lists them.

  [[nodiscard]] double mean() const;
  [[nodiscard]] double draw(RandomStream& random) const;
  /// The standard normal quantile of the probability below x (Dunn and Smyth 1996). Where x itself has a probability, a
  /// random share of that is added. A count that is not whole is rounded.
  [[nodiscard]] double quantile_residual(double x, RandomStream& random) const;
};

}  // namespace admb
