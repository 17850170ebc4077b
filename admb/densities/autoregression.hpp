#pragma once

#include "admb/math/matrices.hpp"

namespace admb {

/// A stationary AR(1) process with variance 1. Its arrays are indexed from 1.
class Autoregression {
 public:
  explicit Autoregression(const prevariable& correlation)
      : correlation_(correlation),
        variance_of_step_((1.0 - correlation) * (1.0 + correlation)),
        scale_(1.0 / sqrt(variance_of_step_)) {}

  /// The independent standard normals that would have made this series.
  [[nodiscard]] dvar_vector innovations(const dvar_vector& series) const {
    dvar_vector result = series + 0.0;
    const int n = series.size();
    if (n > 1) result.sub(2, n) = step(series.sub(1, n - 1).shift(2), series.sub(2, n));
    return result;
  }

  /// The same for each column, in place.
  void to_innovations(const dvar_matrix& series) const {
    for (int i = series.rowmax(); i > 1; --i) series(i) = step(series(i - 1), series(i));
  }

  /// Half the log-determinant of the correlation matrix of a series of this length, which is at least 1.
  [[nodiscard]] dvariable log_volume(int length) const { return 0.5 * (length - 1) * log(variance_of_step_); }

 private:
  [[nodiscard]] dvar_vector step(const dvar_vector& before, const dvar_vector& now) const {
    return (now - correlation_ * before) * scale_;
  }

  dvariable correlation_, variance_of_step_, scale_;
};

/// The negative log density of so many independent normals with mean 0, from the sum of their squares.
[[nodiscard]] inline dvariable normal_terms(const prevariable& squares, double count, const prevariable& deviation) {
  constexpr double log_root_two_pi = 0.91893853320467274178;
  return 0.5 * squares / square(deviation) + count * (log(deviation) + log_root_two_pi);
}

}  // namespace admb
