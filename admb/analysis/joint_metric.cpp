#include "admb/analysis/joint_metric.hpp"

#include <Eigen/Eigenvalues>

#include "admb/hessian/dense.hpp"
#include "admb/sampling/joint_normal.hpp"

namespace admb {
namespace {

/// The gradients in the parameters' round coordinates at draws of the effects, a column for each. Draws that the
/// posterior finds implausible are left out.
Matrix gradients_at_draws(const JointNormal& joint, Posterior& posterior) {
  constexpr int draws = 40;
  constexpr double slack = 10;  // In the objective, besides twice the rise that is expected.
  const JointNormal::Places& places = joint.places();
  const double at_centre = posterior.value(joint.centre()).f;
  RandomStream random;
  Matrix gradients(std::ssize(places.parameters), draws);
  Eigen::Index count = 0;
  for (int draw = 0; draw < draws; ++draw) {
    Vector z = Vector::Zero(joint.centre().size());
    for (const Eigen::Index i : places.effects) z[i] = random.normal();
    const Point point = posterior.evaluate(joint.centre() + joint.to_values(z));
    if (point.is_finite() && point.f < at_centre + z.squaredNorm() + slack)
      gradients.col(count++) = joint.round_gradient(point.gradient)(places.parameters);
  }
  return gradients.leftCols(count);
}

/// With the effects held in their round coordinates, the parameters' precision is 1 plus the covariance of those
/// gradients. A direction is tight where that covariance is the larger part.
void find_tight_directions(JointNormal& joint, Posterior& posterior) {
  constexpr Eigen::Index least_draws = 10;
  Matrix gradients = gradients_at_draws(joint, posterior);
  if (gradients.cols() < least_draws) return;
  gradients = (gradients.colwise() - gradients.rowwise().mean()).eval() / std::sqrt(gradients.cols() - 1);
  // This product has the covariance's eigenvalues, and is small however many the parameters are.
  const Eigen::SelfAdjointEigenSolver<Matrix> spectrum(transposed_product(gradients, gradients));
  const Eigen::Index count = (spectrum.eigenvalues().array() > 1).count();
  const Matrix directions = transposed_product(gradients.transpose(), spectrum.eigenvectors().rightCols(count));
  joint.set_tight_directions(directions.colwise().normalized(),
                             (1 + spectrum.eigenvalues().tail(count).array()).rsqrt());
}

}  // namespace

Metric joint_metric(Posterior& posterior, Metric of_parameters, Vector position) {
  Laplace::Spread spread = Laplace(posterior.joint_model(position), {}, false).spread_at(position(posterior.fixed()));
  position(posterior.random()) = spread.mode;
  JointNormal joint({posterior.fixed(), posterior.random()}, std::move(position), std::move(of_parameters),
                    std::move(spread.slopes), posterior);
  if (!posterior.fixed().empty()) find_tight_directions(joint, posterior);
  return Metric(std::move(joint));
}

}  // namespace admb
