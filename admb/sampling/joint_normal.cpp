#include "admb/sampling/joint_normal.hpp"

#include <span>

#include "admb/sparse/sparse_cholesky.hpp"

namespace admb {
namespace {

/// Eigen copies the list that it is given as indices, unless that is a view.
std::span<const Eigen::Index> view_of(const std::vector<Eigen::Index>& places) { return places; }

}  // namespace

JointNormal::JointNormal(Places places, Vector centre, Metric of_parameters, Matrix slopes, Density& density)
    : places_(std::move(places)),
      centre_(std::move(centre)),
      of_parameters_(std::move(of_parameters)),
      slopes_(std::move(slopes)),
      tight_(slopes_.cols(), 0) {
  fetch_factor(density);
}

void JointNormal::fetch_factor(Density& density) {
  const SparseCholesky* factor = density.precision_of_effects(centre_);
  if (factor == nullptr) {
    throw Error("",
                "the random effects have no normal approximation at the estimates, to shape a chain's steps\n"
                "hint: give -mcdiag, which needs none");
  }
  factor_ = std::make_shared<const SparseCholesky>(*factor);
}

void JointNormal::set_tight_directions(Matrix directions, Vector shares) {
  tight_ = std::move(directions);
  shares_ = std::move(shares);
}

Vector JointNormal::scaled_where_tight(const Vector& z, const Vector& factors) const {
  return z + tight_ * ((factors.array() - 1) * (tight_.transpose() * z).array()).matrix();
}

Vector JointNormal::offset_of(const Vector& of_parameters, const Vector& of_effects) const {
  const Vector parameters = of_parameters_.to_values(of_parameters);
  Vector effects = factor_->colour(of_effects);
  effects.noalias() += slopes_ * parameters;
  Vector x(centre_.size());
  x(view_of(places_.parameters)) = parameters;
  x(view_of(places_.effects)) = effects;
  return x;
}

Vector JointNormal::to_values(const Vector& z) const {
  return offset_of(scaled_where_tight(z(view_of(places_.parameters)), shares_), z(view_of(places_.effects)));
}

Vector JointNormal::offset_for(const Vector& z) const {
  return offset_of(z(view_of(places_.parameters)), z(view_of(places_.effects)));
}

Vector JointNormal::to_round(const Vector& x) const {
  const Vector parameters = x(view_of(places_.parameters));
  Vector z(x.size());
  z(view_of(places_.parameters)) = scaled_where_tight(of_parameters_.to_round(parameters), shares_.cwiseInverse());
  z(view_of(places_.effects)) = factor_->whiten(x(view_of(places_.effects)) - slopes_ * parameters);
  return z;
}

Vector JointNormal::round_gradient(const Vector& gradient) const {
  const Vector in_effects = gradient(view_of(places_.effects));
  const Vector in_parameters = gradient(view_of(places_.parameters)) + slopes_.transpose() * in_effects;
  Vector result(gradient.size());
  result(view_of(places_.parameters)) = scaled_where_tight(of_parameters_.round_gradient(in_parameters), shares_);
  result(view_of(places_.effects)) = factor_->colour_transposed(in_effects);
  return result;
}

Vector JointNormal::mean_given(const Vector& parameters) const {
  const Vector moved = slopes_ * (parameters - centre_(view_of(places_.parameters)));
  Vector x = centre_;
  x(view_of(places_.parameters)) = parameters;
  x(view_of(places_.effects)) += moved;
  return x;
}

double JointNormal::leap(Point& at, double length, Density& density, RandomStream& random) const {
  const Vector parameters = at.x(view_of(places_.parameters));
  const Vector from = tight_.transpose() * of_parameters_.to_round(parameters - centre_(view_of(places_.parameters)));
  Vector to = std::sqrt(1 - length * length) * from;
  for (double& each : to) each += length * random.normal();

  const Vector mean = mean_given(parameters);
  const SparseCholesky* factor = density.precision_of_effects(mean);
  if (factor == nullptr) return 0;
  const Vector white = factor->whiten((at.x - mean)(view_of(places_.effects)));
  const double log_determinant = factor->log_determinant();

  Vector x = mean_given(parameters + of_parameters_.to_values(tight_ * (to - from)));
  factor = density.precision_of_effects(x);
  if (factor == nullptr) return 0;
  x(view_of(places_.effects)) += factor->colour(white);
  const double log_jacobian = (log_determinant - factor->log_determinant()) / 2;
  const double log_proposal_ratio = (to.squaredNorm() - from.squaredNorm()) / 2;

  Point proposal = density.evaluate(x);
  const double log_odds = at.f - proposal.f + log_jacobian + log_proposal_ratio;
  const double acceptance = proposal.is_finite() && std::isfinite(log_odds) ? std::min(1.0, std::exp(log_odds)) : 0;
  if (random.uniform() < acceptance) at = std::move(proposal);
  return acceptance;
}

void JointNormal::store(Archive& archive) {
  archive(places_.parameters, places_.effects, centre_, of_parameters_, slopes_, tight_, shares_);
}

}  // namespace admb
