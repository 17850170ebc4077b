#include "admb/sampling/trajectories.hpp"

#include <algorithm>

namespace admb {
namespace {

constexpr double divergent_error = 1000;

double log_of_sum(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::fabs(a - b))); }

/// Leapfrogs on a round normal posterior err in the energy alike in every dimension, so with many they must be short.
/// Shortening the drift between the kicks by 1 + c step²/4 takes a share c off that error, and any drift keeps the move
/// reversible and its volume. This c leaves the error of 50 dimensions, so that steps stay short enough for a
/// posterior that is far from normal in a few of them.
double drift_of(double step, Eigen::Index dimensions) {
  const double share = std::max(0.0, 1 - std::sqrt(50 / static_cast<double>(dimensions)));
  return step / (1 + share * step * step / 4);
}

}  // namespace

double Trajectories::Particle::energy() const { return point.f + momentum.squaredNorm() / 2; }

Trajectories::Particle Trajectories::launch(const Point& at) {
  Particle particle{at, Vector(at.x.size()), metric_.round_gradient(at.gradient)};
  for (double& each : particle.momentum) each = random_.normal();
  launch_energy_ = particle.energy();
  made_ = {};
  return particle;
}

double Trajectories::leapfrog(Particle& particle, double step) {
  particle.momentum -= step / 2 * particle.gradient;
  const double drift = metric_.is_informed() ? drift_of(step, particle.momentum.size()) : step;
  particle.point = density_.evaluate(particle.point.x + drift * metric_.to_values(particle.momentum));
  double lost = -HUGE_VAL;
  if (particle.point.is_finite()) {
    particle.gradient = metric_.round_gradient(particle.point.gradient);
    particle.momentum -= step / 2 * particle.gradient;
    if (std::isfinite(particle.energy())) lost = launch_energy_ - particle.energy();
  }
  ++made_.evaluations;
  made_.is_divergent = lost < -divergent_error;
  return lost;
}

double Trajectories::plausible_step(const Point& at, double step) {
  const auto is_accepted = [&] {
    Particle particle = launch(at);
    return leapfrog(particle, step) > std::log(0.8);
  };
  const bool grows = is_accepted();
  do {
    step *= grows ? 2 : 0.5;
    if (step > 1e20) throw Error("", "the posterior is flat in every direction, so it cannot be sampled");
    if (step < 1e-100) throw Error("", "no step is short enough to leave the chain's point, where the objective jumps");
  } while (is_accepted() == grows);
  return grows ? step / 2 : step;
}

Transition Trajectories::fixed_length(Point& at, double step, int leapfrogs) {
  Particle particle = launch(at);
  const long count = std::max(1L, std::lround(leapfrogs * (0.5 + random_.uniform())));
  double lost = 0;
  for (long i = 0; i < count && !made_.is_divergent; ++i) lost = leapfrog(particle, step);
  made_.acceptance = std::min(1.0, std::exp(lost));
  made_.energy = launch_energy_;
  if (random_.uniform() < made_.acceptance) {
    made_.energy = particle.energy();
    at = std::move(particle.point);
  }
  return made_;
}

bool Trajectories::join(Tree& tree, Tree&& next, double log_odds) {
  if (random_.uniform() < std::exp(log_odds)) {
    tree.drawn = std::move(next.drawn);
    tree.energy = next.energy;
  }
  const auto goes_on = [](const Vector& first, const Vector& last, const auto& total) {
    return first.dot(total) > 0 && last.dot(total) > 0;
  };
  // Each half is also tried with one more point, since a turn at the seam can hide from the ends of the whole.
  const bool is_straight = goes_on(tree.first, next.last, tree.total + next.total) &&
                           goes_on(tree.first, next.first, tree.total + next.first) &&
                           goes_on(tree.last, next.last, tree.last + next.total);
  tree.total += next.total;
  tree.last = std::move(next.last);
  tree.log_weight = log_of_sum(tree.log_weight, next.log_weight);
  return is_straight;
}

std::optional<Trajectories::Tree> Trajectories::grow(Particle& edge, double step, int depth) {
  if (depth == 0) {
    const double lost = leapfrog(edge, step);
    made_.acceptance += std::min(1.0, std::exp(lost));
    if (made_.is_divergent) return std::nullopt;
    return Tree{edge.momentum, edge.momentum, edge.momentum, edge.point, edge.energy(), lost};
  }
  std::optional<Tree> tree = grow(edge, step, depth - 1);
  if (!tree) return std::nullopt;
  std::optional<Tree> next = grow(edge, step, depth - 1);
  if (!next) return std::nullopt;
  const double log_odds = next->log_weight - log_of_sum(tree->log_weight, next->log_weight);
  if (!join(*tree, std::move(*next), log_odds)) return std::nullopt;
  return tree;
}

Transition Trajectories::no_u_turn(Point& at, double step, int most_depth) {
  Particle edge = launch(at);
  Particle other_edge = edge;
  Tree whole{edge.momentum, edge.momentum, edge.momentum, at, launch_energy_, 0};
  while (made_.depth < most_depth) {
    if (random_.uniform() < 0.5) {
      step = -step;
      std::swap(edge, other_edge);
      whole.first.swap(whole.last);
    }
    std::optional<Tree> next = grow(edge, step, made_.depth);
    if (!next) break;
    ++made_.depth;
    const double log_odds = next->log_weight - whole.log_weight;  // Favours the new half, which lies further off.
    if (!join(whole, std::move(*next), log_odds)) break;
  }
  at = std::move(whole.drawn);
  made_.energy = whole.energy;
  made_.acceptance /= made_.evaluations;
  return made_;
}

}  // namespace admb
