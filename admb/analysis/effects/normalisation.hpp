#pragma once

#include <optional>

#include "admb/graph/graph.hpp"

namespace admb {

/// Tests whether the normal densities that a variance scales have their constants.
///
/// A term w z^2 is part of a density only together with -log(w) / 2. A penalised fit does without that while w is
/// fixed, so templates often lack it. This reads the objective as a weighted sum, finds the squares that hold random
/// effects and whose weight or scale moves with a parameter, and sets the slope that their constants would have in that
/// parameter against the slope of the logarithms that are there.
class NormalisationTest {
 public:
  /// Of this thread's recording, whose first inputs are the parameters and the effects, and which must outlive this.
  /// `natural` holds the parameters as the model sees them.
  NormalisationTest(Cell objective, std::span<const Cell> natural, std::size_t effects);

  enum class Finding {
    whole,
    too_few,
    too_many,
    shared_with_others  ///< There are more, but the parameter scales other terms too, to which they may belong.
  };
  /// Counted in terms of the form log(sd).
  struct Result {
    double needed, found;
    Finding finding;
  };
  /// Nothing if the parameter scales no such square, or goes through operations that this cannot follow.
  [[nodiscard]] std::optional<Result> of(std::size_t parameter) const;

  /// The work of one call of that, in operations.
  [[nodiscard]] std::size_t cost() const { return graph_.nodes.size(); }

 private:
  Graph graph_;
  std::vector<double> natural_;
  std::vector<bool> holds_effects_;  ///< By node.
};

}  // namespace admb
