#include "admb/analysis/chain_start.hpp"

#include <fmt/format.h>

#include <numbers>

#include "admb/analysis/joint_metric.hpp"
#include "admb/hessian/dense.hpp"
#include "admb/sampling/joint_normal.hpp"

namespace admb {
namespace {

double width_of(const initial_params& parameter) { return parameter.maxb - parameter.minb; }

/// As ADMB's -mcrb: where a parameter follows earlier ones more than it varies by itself, that ratio is taken to a
/// power below 1. The variances stay.
Matrix weakened(const Matrix& covariance, double power) {
  const std::optional<CholeskyFactor> factor = CholeskyFactor::of(covariance);
  if (!factor) return covariance;
  Matrix root = factor->upper();
  for (Eigen::Index j = 0; j < root.cols(); ++j) {
    const double own = root(j, j);
    root.col(j) /= own;
    for (double& ratio : root.col(j)) {
      if (std::fabs(ratio) > 1) ratio = std::copysign(std::pow(std::fabs(ratio), power), ratio);
    }
    root.col(j) *= std::sqrt(covariance(j, j)) / root.col(j).norm();
  }
  return transposed_product(root, root);
}

/// Takes on board that value i has also been measured with this variance.
void restrain(Matrix& covariance, Eigen::Index i, double variance) {
  const Vector column = covariance.col(i);
  const double total = column[i] + variance;
  for (Eigen::Index j = 0; j < column.size(); ++j) covariance.col(j) -= column[j] / total * column;
  covariance.col(i) = variance / total * column;  // The difference would have lost every digit.
  covariance.row(i) = variance / total * column;
}

/// In the unbounded values of the parameters that are not random effects.
Matrix unbounded_covariance(const Posterior& posterior, const FitCovariance& of_fit) {
  const auto& [covariance, is_logistic, slopes] = of_fit;
  Vector ratios = Vector::Ones(slopes.size());
  for (Eigen::Index i = 0; !is_logistic && i < ratios.size(); ++i) {
    // The sine's slope and the logistic's both follow from the share of the way across, so one gives the other.
    if (const initial_params& p = posterior.parameter(posterior.fixed()[i]); width_of(p) > 0)
      ratios[i] = square(std::numbers::pi / 2) * width_of(p) / (p.scale() * slopes[i]);
  }
  return ratios.asDiagonal() * covariance * ratios.asDiagonal();
}

/// In all the unbounded values, near `position`.
Matrix unbounded_covariance(const Posterior& posterior, const ChainStart::DrawCovariance& of_draws,
                            const Vector& position) {
  const Eigen::Index n = posterior.active().size();
  Matrix covariance = of_draws.matrix(posterior.sampled(), posterior.sampled());
  // Draws do not show the mean that was taken off a dev vector. Its penalty gives it this variance.
  Eigen::Index first = 0;
  for (const auto& [parameter, cells] : parts_that_are(Roles::Use::estimated)) {
    const Eigen::Index size = std::ssize(cells);
    if (parameter->is_centred())
      covariance.block(first, first, size, size).array() += 0.5 / initial_params::centring_weight;
    first += size;
  }
  Vector ratios = posterior.active().slopes(position).cwiseInverse();
  for (Eigen::Index i = 0; i < n; ++i) {
    if (!std::isfinite(ratios[i])) covariance(i, i) = ratios[i] = 1;  // Its bounds are equal.
  }
  return ratios.asDiagonal() * covariance * ratios.asDiagonal();
}

Metric first_metric(Posterior& posterior, const ChainStart& start) {
  if (std::holds_alternative<ChainStart::Identity>(start.shape)) return Metric(start.position.size());
  const auto* of_fit = std::get_if<FitCovariance>(&start.shape);
  Matrix covariance =
      of_fit != nullptr
          ? unbounded_covariance(posterior, *of_fit)
          : unbounded_covariance(posterior, std::get<ChainStart::DrawCovariance>(start.shape), start.position);
  for (Eigen::Index i = 0; i < covariance.rows(); ++i) {
    // The Hessian finds a logit all but free at a bound or without data. The logistic's slope then holds it to about 2.
    const initial_params& p = posterior.parameter(of_fit != nullptr ? posterior.fixed()[i] : i);
    const double unit = square(p.scale());
    if (p.is_bounded() && covariance(i, i) > 4 * unit) restrain(covariance, i, 2 * unit);
  }
  if (start.weakening) covariance = weakened(covariance, *start.weakening / 10.0);
  std::optional<Metric> metric = Metric::of(std::move(covariance));
  if (metric && of_fit != nullptr && !posterior.random().empty())
    return joint_metric(posterior, std::move(*metric), start.estimates.value_or(start.position));
  if (metric) return std::move(*metric);
  throw Error("", fmt::format("{} is not positive definite, so it cannot shape a chain's steps\nhint: give -mcdiag, "
                              "which needs none",
                              start.shape_source));
}

/// R-hat needs chains that start apart. This is a draw from the normal approximation, pulled in if it is implausible.
Point start_near(const Point& centre, const Metric& metric, Posterior& posterior, RandomStream& random) {
  Vector z(centre.x.size());
  for (double& each : z) each = random.normal();
  const Vector offset = metric.joint() != nullptr ? metric.joint()->offset_for(z) : metric.to_values(z);
  for (int halvings = 0; halvings < 30; ++halvings) {
    const Vector x = centre.x + std::ldexp(1.0, -halvings) * offset;
    Point point = centre.gradient.size() > 0 ? posterior.evaluate(x) : posterior.value(x);
    if (point.is_finite() && point.f < centre.f + z.squaredNorm() + 10 && posterior.confirm(point)) return point;
  }
  return centre;
}

}  // namespace

Chain start_chain(Posterior& posterior, const SamplerSettings& sampler, const ChainStart& start,
                  const RandomStream& random) {
  Point point = posterior.start_at(start.position, sampler);
  return {sampler, std::move(point), first_metric(posterior, start), random};
}

std::vector<Chain> start_chains(Posterior& posterior, const SamplerSettings& sampler, const ChainStart& start,
                                int count, int seed) {
  std::vector<Chain> chains{start_chain(posterior, sampler, start, RandomStream(seed, 1))};
  for (int number = 2; number <= count; ++number) {
    RandomStream random(seed, number);
    const Chain& first = chains[0];
    Point point = start.is_dispersed ? start_near(first.at(), first.metric(), posterior, random) : first.at();
    chains.emplace_back(sampler, std::move(point), Metric(first.metric()), random);
  }
  return chains;
}

}  // namespace admb
