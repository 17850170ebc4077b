#pragma once

#include "admb/analysis/problem.hpp"
#include "admb/model/sampling_map.hpp"
#include "admb/sampling/density.hpp"
#include "admb/sampling/sampler_settings.hpp"

namespace admb {

/// The sum of the logarithms of d(natural value) / dx over the bounded parameters, under the logistic map.
class LogSlopes {
 public:
  explicit LogSlopes(const ActiveSet& active);
  /// It takes its gradient off `gradient`, unless that is empty.
  double operator()(const Vector& x, Vector& gradient) const;
  /// The same on the tape, less a constant.
  [[nodiscard]] dvariable recorded(std::span<const Cell> x) const;

 private:
  struct Bounded {
    Eigen::Index place;
    double scale;
  };

  std::vector<Bounded> bounded_;
  double log_widths_ = 0;
};

/// The density exp(-objective) of the current phase's parameters on their natural scale, as one of unbounded values:
/// bounds are mapped by the logistic, whose slopes it includes. While one exists, the model is in mc_phase().
/// Random effects are among those parameters if it `samples_effects`, and are otherwise integrated out.
class Posterior final : public Density {
 public:
  /// Throws if no parameter is estimated.
  Posterior(Problem& problem, bool samples_effects);
  Posterior(const Posterior&) = delete;
  Posterior& operator=(const Posterior&) = delete;
  ~Posterior();

  [[nodiscard]] Point value(const Vector& x) override;
  [[nodiscard]] Point evaluate(const Vector& x) override;
  [[nodiscard]] bool confirm(const Point& point) override;
  [[nodiscard]] const SparseCholesky* precision_of_effects(const Vector& x) override;

  /// What the model's own code gave at the point that was last confirmed.
  struct Draw {
    Vector x;
    double objective = NAN;
    std::vector<double> parameters;  ///< A row of the .psv, on the natural scale. It always has the random effects.
    std::vector<double> derived;
  };
  [[nodiscard]] const Draw& draw() const { return draw_; }
  /// Of a draw's parameters.
  [[nodiscard]] std::vector<std::string> names() const;
  /// The places among those of the ones that are sampled.
  [[nodiscard]] const std::vector<Eigen::Index>& sampled() const { return sampled_; }

  [[nodiscard]] const ActiveSet& active() const { return active_; }
  /// The unbounded values for natural ones. One that is on a bound or beyond it is taken just inside.
  [[nodiscard]] Vector position_of(const Vector& natural) const;
  /// Those as the internal values of the fit, whose map may be the sine.
  [[nodiscard]] Vector as_in_fit(Vector x) const;
  /// Evaluates by the model's own code. Throws, saying why, unless a chain can start there.
  [[nodiscard]] Point start_at(const Vector& x, const SamplerSettings& sampler);

  /// The places in a position of the parameters proper, and of the random effects.
  [[nodiscard]] const std::vector<Eigen::Index>& fixed() const { return fixed_; }
  [[nodiscard]] const std::vector<Eigen::Index>& random() const { return random_; }
  [[nodiscard]] const initial_params& parameter(Eigen::Index i) const { return *active_.elements()[i].parameter; }
  /// The position at these natural values of the parameters proper, with any effects at their mode.
  [[nodiscard]] Vector position_at_estimates(const Vector& estimates) const;
  /// This density as one of the parameters proper and the effects, which start at those of `position`.
  [[nodiscard]] JointModel joint_model(const Vector& position) const;

  [[nodiscard]] const Replay& replay() const { return replay_; }
  [[nodiscard]] Observer& observer() const { return problem_.observer(); }

 private:
  /// From a point of the objective.
  [[nodiscard]] Point checked(Point point);

  Problem& problem_;
  SamplingMap map_;
  EffectsAsParameters with_effects_;
  ActiveSet active_;
  std::unique_ptr<Integration> integration_;
  Objective objective_;
  Replay replay_;
  std::vector<ActiveSet::Element> drawn_;
  std::vector<Eigen::Index> sampled_, fixed_, random_;
  LogSlopes log_slopes_;
  std::unique_ptr<ModeFinder> for_precision_;
  bool was_misled_ = false;
  Draw draw_;
};

}  // namespace admb
