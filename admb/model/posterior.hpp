#pragma once

#include "admb/model/active_set.hpp"
#include "admb/model/after_fit_flags.hpp"
#include "admb/model/integration.hpp"
#include "admb/model/sampling_map.hpp"
#include "admb/objective/replay.hpp"
#include "admb/sampling/chain.hpp"

namespace admb {

/// The density exp(-objective) of the current phase's parameters on their natural scale, as one of unbounded values:
/// bounds are mapped by the logistic, whose slopes it includes. While one exists, the model is in mc_phase().
/// Random effects are among those parameters if it `samples_effects`, and are otherwise integrated out.
class Posterior final : public Density {
 public:
  Posterior(function_minimizer& model, Replay& replay, bool samples_effects);
  Posterior(const Posterior&) = delete;
  Posterior& operator=(const Posterior&) = delete;
  ~Posterior();

  [[nodiscard]] Point value(const Vector& x) override;
  [[nodiscard]] Point evaluate(const Vector& x) override;
  [[nodiscard]] bool confirm(const Point& point) override;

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

  /// Where the flags say that chains start, and the shape of their steps. Each throws if its file is not usable.
  [[nodiscard]] Vector first_position(const ChainSettings& asked) const;
  [[nodiscard]] Metric first_metric(const ChainSettings& asked, const Vector& position) const;

 private:
  /// Returns the sum of the logarithms of the slopes, and takes its gradient off `gradient` unless that is empty.
  double log_slopes(const Vector& x, Vector& gradient) const;
  /// From a point of the objective.
  [[nodiscard]] Point checked(Point point);
  [[nodiscard]] Vector read_start(const std::string& file) const;
  /// Of the parameters that are not random effects.
  [[nodiscard]] Matrix covariance_of_fit() const;
  [[nodiscard]] Laplace::Spread spread_at(const Vector& position) const;
  /// Of parameters and effects, from the normal approximation of the fit.
  [[nodiscard]] std::optional<Metric> joint_metric(const Matrix& of_parameters, const Vector& position) const;
  [[nodiscard]] Matrix covariance_of_chain(const Vector& position) const;
  [[nodiscard]] const initial_params& parameter(Eigen::Index i) const { return *active_.elements()[i].parameter; }

  function_minimizer& model_;
  Replay& replay_;
  SamplingMap map_;
  EffectsAsParameters with_effects_;
  ActiveSet active_;
  std::unique_ptr<Integration> integration_;
  std::vector<ActiveSet::Element> drawn_;
  std::vector<Eigen::Index> sampled_;
  std::vector<Eigen::Index> fixed_, random_;  ///< Places in a position.
  double log_widths_ = 0;
  bool was_misled_ = false;
  Draw draw_;
};

}  // namespace admb
