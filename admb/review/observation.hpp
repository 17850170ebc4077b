#pragma once

#include "admb/review/distribution.hpp"

namespace admb {

/// The data of one call of a library density, with the distribution that the model gives them.
struct Observation {
  Family family;
  int line;
  std::size_t first;  ///< How many elements the densities of that line had before this call.
  int first_index;    ///< As the model numbers its elements.
  std::vector<double> data;
  /// The other arguments, each with one value or one for each element; a covariance row by row.
  std::vector<std::vector<double>> arguments;
  /// By element: whether the objective holds its density whole. Only those count.
  std::vector<bool> counts;
  /// 1 if the model passes datum - predicted, -1 if it passes the opposite, and 0 if it passes the datum itself.
  double difference_sign = 0;

  [[nodiscard]] bool is_multivariate() const { return family >= Family::multinomial; }
  [[nodiscard]] double argument(std::size_t which, std::size_t element) const {
    return arguments[which][arguments[which].size() == 1 ? 0 : element];
  }

  [[nodiscard]] std::vector<double> expected() const;
  /// Within a vector each is conditional on the elements before it, so that all are independent. The last class of a
  /// composition follows from the others, and has none.
  [[nodiscard]] std::vector<double> quantile_residuals(RandomStream& random) const;
  /// New data. A composition keeps its total.
  [[nodiscard]] std::vector<double> draw(RandomStream& random) const;
};

}  // namespace admb
