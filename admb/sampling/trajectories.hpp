#pragma once

#include "admb/sampling/chain.hpp"

namespace admb {

/// Hamiltonian moves from a point that has its gradient.
class Trajectories {
 public:
  Trajectories(Density& density, const Metric& metric, RandomStream& random)
      : density_(density), metric_(metric), random_(random) {}

  /// Halves or doubles `step` until a single leapfrog is accepted about four times in five.
  [[nodiscard]] double plausible_step(const Point& at, double step);

  /// Metropolis at the end of a trajectory. Its length varies about `leapfrogs`, since a fixed one can be a period.
  Transition fixed_length(Point& at, double step, int leapfrogs);

  /// The multinomial no-U-turn sampler (Betancourt 2017, arXiv:1701.02434, appendix A).
  Transition no_u_turn(Point& at, double step, int most_depth);

 private:
  /// Momentum and gradient are in the metric's round coordinates.
  struct Particle {
    Point point;
    Vector momentum, gradient;
    [[nodiscard]] double energy() const;
  };
  /// A run of leapfrogs: the momenta at its ends and their sum over it, and a point drawn from it by weight.
  struct Tree {
    Vector first, last, total;
    Point drawn;
    double energy, log_weight;
  };

  [[nodiscard]] Particle launch(const Point& at);
  /// Returns the energy that has been lost since the launch; minus infinity where there is no density.
  double leapfrog(Particle& particle, double step);
  /// The 2^depth leapfrogs beyond `edge`, unless they diverge or turn back.
  [[nodiscard]] std::optional<Tree> grow(Particle& edge, double step, int depth);
  /// Appends `next`, taking its point with probability exp(log_odds). Returns false if the whole turns back.
  bool join(Tree& tree, Tree&& next, double log_odds);

  Density& density_;
  const Metric& metric_;
  RandomStream& random_;
  double launch_energy_ = 0;
  Transition made_;
};

}  // namespace admb
