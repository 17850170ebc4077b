#include "admb/model/posterior.hpp"

#include <fmt/format.h>

#include "admb/base/files.hpp"
#include "admb/hessian/dense.hpp"
#include "admb/laplace/joint_errors.hpp"
#include "admb/model/fit_notes.hpp"
#include "admb/model/random_effects.hpp"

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
    for (double& ratio : root.col(j))
      ratio = std::fabs(ratio /= own) > 1 ? std::copysign(std::pow(std::fabs(ratio), power), ratio) : ratio;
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

}  // namespace

Posterior::Posterior(function_minimizer& model, Replay& replay, bool samples_effects)
    : model_(model), replay_(replay), with_effects_(samples_effects), integration_(Integration::of(model)) {
  for (Eigen::Index i = 0; i < active_.size(); ++i) {
    (parameter(i).is_random() ? random_ : fixed_).push_back(i);
    if (width_of(parameter(i)) > 0) log_widths_ += std::log(width_of(parameter(i)) / std::fabs(parameter(i).scale()));
  }
  if (!random_.empty() && !call_weights().empty())
    throw Error(
        "", "-mcmc2 cannot sample effects that each stand for several groups, by set_multinomial_weights; use -mcmc");
  const EffectsAsParameters in_draws(true);
  drawn_ = ActiveSet::elements_of(estimated_parameters());
  for (Eigen::Index i = 0; i < std::ssize(drawn_); ++i) {
    if (samples_effects || !drawn_[i].parameter->is_random()) sampled_.push_back(i);
  }
  initial_params::sd_phase = initial_params::mc_phase = 1;
  replay_.objective().delegate_to(integration_.get());
  replay_.start_phase();
}

Posterior::~Posterior() {
  initial_params::sd_phase = initial_params::mc_phase = 0;
  replay_.objective().delegate_to(nullptr);
}

double Posterior::log_slopes(const Vector& x, Vector& gradient) const {
  double total = log_widths_;
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    if (!parameter(i).is_bounded()) continue;
    const double logit = x[i] / parameter(i).scale();
    const double odds = std::exp(-std::fabs(logit));
    total -= std::fabs(logit) + 2 * std::log(1 + odds);
    if (gradient.size() > 0) gradient[i] += std::copysign((1 - odds) / (1 + odds), logit) / parameter(i).scale();
  }
  return total;
}

/// Points that the chain goes on to turn down are checked too: a replay may be wrong just where it keeps a chain out.
Point Posterior::checked(Point point) {
  if (replay_.is_confirmation_due() && !replay_.confirm(point)) was_misled_ = true;
  point.f -= log_slopes(point.x, point.gradient);
  return point;
}

Point Posterior::value(const Vector& x) { return x.allFinite() ? checked(replay_.value(x)) : Point{x}; }

Point Posterior::evaluate(const Vector& x) { return x.allFinite() ? checked(replay_.evaluate(x)) : Point{x}; }

bool Posterior::confirm(const Point& point) {
  if (std::exchange(was_misled_, false)) return false;
  if (draw_.x.size() > 0 && draw_.x == point.x) return true;
  Point plain{point.x, NAN, {}, point.is_replayed};
  plain.f = point.f + log_slopes(plain.x, plain.gradient);
  if ((integration_ && !integration_->confirms(plain)) || !replay_.confirm_value(plain)) return false;
  draw_ = {point.x, ::value(*objective_function_value::pobjfun), {}, notes::derived_values()};
  for (const ActiveSet::Element& each : drawn_) draw_.parameters.push_back(each.cell->value);
  return true;
}

std::vector<std::string> Posterior::names() const { return notes::parameter_names(drawn_); }

Vector Posterior::position_of(const Vector& natural) const {
  constexpr double at_bound = 14;  // A millionth of the way across.
  Vector x = natural;
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    const initial_params& p = parameter(i);
    if (p.is_bounded()) {
      x[i] = p.minb == p.maxb ? 0
             : x[i] <= p.minb ? -at_bound
             : x[i] >= p.maxb ? at_bound
                              : std::log((x[i] - p.minb) / (p.maxb - x[i]));
    }
    x[i] *= p.scale();
  }
  return x;
}

Vector Posterior::as_in_fit(Vector x) const {
  for (Eigen::Index i = 0; bound_map == BoundMap::sine && i < x.size(); ++i) {
    if (parameter(i).is_bounded()) x[i] = boundpin(invlogit(x[i] / parameter(i).scale()), 0, 1, parameter(i).scale());
  }
  return x;
}

Point Posterior::start_at(const Vector& x, const SamplerSettings& sampler) {
  Objective& objective = replay_.objective();
  objective.value(x);  // A model may treat its first evaluation in mc_phase() differently, as Stock Synthesis does.
  Point point = sampler.uses_gradients() ? objective.evaluate(x) : Point{x, objective.value(x)};
  if (!point.is_finite()) {
    warn("a chain cannot start at these values; -mcpin gives others");
    throw objective.explain(point);
  }
  return checked(std::move(point));
}

Vector Posterior::read_start(const std::string& file) const {
  cifstream values(file.c_str());
  if (!values) throw Error("", fmt::format("cannot read {}, the file of -mcpin: it is missing or unreadable", file));
  Vector natural(active_.size());
  for (Eigen::Index i = 0; i < natural.size(); ++i) {
    const std::string& name = active_.elements()[i].name;
    natural[i] = values.number({name.c_str()});
    if (parameter(i).is_bounded() && (natural[i] < parameter(i).minb || natural[i] > parameter(i).maxb)) {
      throw Error(file, fmt::format("value {}, {}, is for {}, and must be within its bounds ({}, {})", i + 1,
                                    natural[i], name, parameter(i).minb, parameter(i).maxb));
    }
  }
  if (values.has_value()) {
    throw Error(file, fmt::format("there are more than {} values; -mcpin takes those of the estimated parameters only, "
                                  "with no fixed ones",
                                  natural.size()));
  }
  return natural;
}

Vector Posterior::first_position(const ChainSettings& asked) const {
  if (asked.start_file) return position_of(read_start(*asked.start_file));
  const bool has_fitted = !findings().phases.empty() && findings().phases.back().evaluations > 0;
  const std::optional<Vector> stored =
      asked.is_named && !has_fitted ? read_estimates(std::ssize(fixed_)) : std::nullopt;
  Vector natural = active_.natural_values();
  if (stored) natural(fixed_) = *stored;
  if (stored && !random_.empty()) natural(random_) = spread_at(position_of(natural)).mode;
  return position_of(natural);
}

Laplace::Spread Posterior::spread_at(const Vector& position) const {
  const EffectsAsParameters integrated(false);
  return Integration(model_).spread_at(position(fixed_));
}

std::optional<Metric> Posterior::joint_metric(const Matrix& of_parameters, const Vector& position) const {
  constexpr std::size_t most_in_full = 2000;
  const Eigen::Index n = of_parameters.rows();
  const JointErrors joint(spread_at(position), of_parameters, Vector::Ones(n), Matrix(0, n), {});
  std::vector<Eigen::Index> order(position.size());  // JointErrors has the parameters first.
  Vector ratios = Vector::Ones(position.size());
  for (Eigen::Index i = 0; i < position.size(); ++i) order[i < n ? fixed_[i] : random_[i - n]] = i;
  const Vector errors = joint.errors()(order);
  for (const Eigen::Index i : random_) {
    // The logistic's slope holds a logit to about 2, however near its bound an effect is.
    if (parameter(i).is_bounded()) ratios[i] = std::min(1 / parameter(i).slope(position[i]), 2 / errors[i]);
  }
  if (random_.size() <= most_in_full)
    return Metric::of(ratios.asDiagonal() * joint.covariance(order) * ratios.asDiagonal());
  Metric metric(position.size());
  metric.stretch(ratios.cwiseProduct(errors));
  return metric;
}

Matrix Posterior::covariance_of_fit() const {
  const auto [covariance, is_logistic, slopes] = read_covariance(std::ssize(fixed_));
  Vector ratios = Vector::Ones(slopes.size());
  for (Eigen::Index i = 0; !is_logistic && i < ratios.size(); ++i) {
    // The sine's slope and the logistic's both follow from the share of the way across, so one gives the other.
    if (const initial_params& p = parameter(fixed_[i]); width_of(p) > 0)
      ratios[i] = square(std::numbers::pi / 2) * width_of(p) / (p.scale() * slopes[i]);
  }
  return ratios.asDiagonal() * covariance * ratios.asDiagonal();
}

Matrix Posterior::covariance_of_chain(const Vector& position) const {
  const std::string file = model_file(".ecm");
  const Eigen::Index n = active_.size();
  const Eigen::Index stored = std::ssize(drawn_);
  const std::string bytes = std::filesystem::exists(input_path(file)) ? read_file(input_path(file)) : "";
  if (bytes.size() != stored * stored * sizeof(double)) {
    throw Error("", fmt::format("-mcec needs {} from an earlier -mcmc of this model's {} parameters, and it is {}",
                                file, n, bytes.empty() ? "missing" : "of another size"));
  }
  Matrix whole(stored, stored);
  bytes.copy(reinterpret_cast<char*>(whole.data()), bytes.size());
  Matrix covariance = whole(sampled_, sampled_);
  // Draws do not show the mean that was taken off a dev vector. Its penalty gives it this variance.
  for (Eigen::Index i = 0; i < n; i += parameter(i).size_count()) {
    const int size = parameter(i).size_count();
    if (parameter(i).is_centred()) covariance.block(i, i, size, size).array() += 1 / 20000.0;
  }
  Vector ratios = active_.slopes(position).cwiseInverse();
  for (Eigen::Index i = 0; i < n; ++i) {
    if (!std::isfinite(ratios[i])) covariance(i, i) = ratios[i] = 1;  // Its bounds are equal.
  }
  return ratios.asDiagonal() * covariance * ratios.asDiagonal();
}

Metric Posterior::first_metric(const ChainSettings& asked, const Vector& position) const {
  if (asked.shape == ChainSettings::Shape::identity) return Metric(active_.size());
  const bool is_of_fit = asked.shape == ChainSettings::Shape::hessian;
  Matrix covariance = is_of_fit ? covariance_of_fit() : covariance_of_chain(position);
  for (Eigen::Index i = 0; i < covariance.rows(); ++i) {
    // The Hessian finds a logit all but free at a bound or without data. The logistic's slope then holds it to about 2.
    const initial_params& p = parameter(is_of_fit ? fixed_[i] : i);
    const double unit = square(p.scale());
    if (p.is_bounded() && covariance(i, i) > 4 * unit) restrain(covariance, i, 2 * unit);
  }
  if (asked.weakening) covariance = weakened(covariance, *asked.weakening / 10.0);
  std::optional<Metric> metric =
      is_of_fit && !random_.empty() ? joint_metric(covariance, position) : Metric::of(std::move(covariance));
  if (metric) return std::move(*metric);
  throw Error("", fmt::format("the matrix in {} is not positive definite, so it cannot shape a chain's steps\nhint: "
                              "give -mcdiag, which needs none",
                              is_of_fit ? "admodel.cov" : model_file(".ecm")));
}

}  // namespace admb
