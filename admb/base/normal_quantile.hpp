#pragma once

namespace admb {

/// The inverse of the standard normal distribution function, to rounding. `probability` must lie inside (0, 1).
[[nodiscard]] double normal_quantile(double probability);

}  // namespace admb
