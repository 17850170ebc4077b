#include "admb/review/observation.hpp"

#include <numeric>

#include "admb/hessian/dense.hpp"

namespace admb {
namespace {

double total_of(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

Distribution distribution_of(const Observation& seen, std::size_t element) {
  Distribution distribution{seen.family, {}};
  for (std::size_t i = 0; i < seen.arguments.size(); ++i) distribution.parameters.at(i) = seen.argument(i, element);
  return distribution;
}

/// Goes through the classes but the last, each of which takes its share of what the ones before it have left.
/// take(class, distribution, unit) returns how much that class has; the distribution is of that over `unit`. Returns
/// what is left for the last class.
template <class Take>
double break_stick(const Observation& seen, const Take& take) {
  const std::size_t classes = seen.data.size();
  std::vector<double> later(classes);  // The weight of the classes after each.
  for (std::size_t k = classes - 1; k-- > 0;) later[k] = later[k + 1] + seen.argument(0, k + 1);
  const double all = later[0] + seen.argument(0, 0);
  double left = seen.family == Family::dirichlet ? total_of(seen.data) : std::round(total_of(seen.data));
  for (std::size_t k = 0; k + 1 < classes; ++k) {
    const double own = seen.argument(0, k);
    if (seen.family == Family::multinomial) {
      left -= take(k, Distribution{Family::binomial, {left, own > 0 ? own / (own + later[k]) : 0}}, 1.0);
    } else if (seen.family == Family::dirichlet_multinomial) {
      const double concentration = seen.argument(1, 0) / all;
      left -= take(k, Distribution{Family::beta_binomial, {left, concentration * own, concentration * later[k]}}, 1.0);
    } else {
      left -= take(k, Distribution{Family::beta, {own, later[k]}}, left);
    }
  }
  return left;
}

/// A multivariate normal datum, or the logarithms of a logistic-normal one over its last class.
struct NormalVector {
  explicit NormalVector(const Observation& seen) {
    const bool is_logistic = seen.family == Family::logistic_normal;
    const Eigen::Index last = std::ssize(seen.data) - 1, size = is_logistic ? last : last + 1;
    const auto of_errors = [&](Eigen::Index i, Eigen::Index j) {
      return seen.argument(1, 0) * seen.argument(1, 0) * std::pow(seen.argument(2, 0), std::abs(i - j));
    };
    Matrix covariance(size, size);
    value.resize(size);
    mean.resize(size);
    for (Eigen::Index i = 0; i < size; ++i) {
      value[i] = is_logistic ? std::log(seen.data[i] / seen.data[last]) : seen.data[i];
      mean[i] = is_logistic ? std::log(seen.argument(0, i) / seen.argument(0, last)) : seen.argument(0, i);
      for (Eigen::Index j = 0; j < size; ++j) {
        covariance(i, j) = is_logistic
                               ? of_errors(i, j) - of_errors(i, last) - of_errors(j, last) + of_errors(last, last)
                               : seen.arguments[1][i * size + j];
      }
    }
    const std::optional<CholeskyFactor> factor = CholeskyFactor::of(std::move(covariance));
    upper = factor ? factor->upper() : Matrix::Constant(size, size, NAN);
  }

  Vector value, mean;
  Matrix upper;  ///< The covariance is its transpose times itself.
};

bool is_normal_vector(Family family) {
  return family == Family::logistic_normal || family == Family::multivariate_normal;
}

}  // namespace

std::vector<double> Observation::expected() const {
  const bool is_composition = is_multivariate() && family != Family::multivariate_normal;
  const double scale = is_composition ? total_of(data) / total_of(arguments[0]) : 1;
  std::vector<double> means(data.size());
  for (std::size_t i = 0; i < means.size(); ++i)
    means[i] = is_multivariate() ? scale * argument(0, i) : distribution_of(*this, i).mean();
  return means;
}

std::vector<double> Observation::quantile_residuals(RandomStream& random) const {
  std::vector<double> residuals;
  if (!is_multivariate()) {
    for (std::size_t i = 0; i < data.size(); ++i)
      residuals.push_back(counts[i] ? distribution_of(*this, i).quantile_residual(data[i], random) : NAN);
  } else if (is_normal_vector(family)) {
    const NormalVector normal(*this);
    for (Eigen::Index i = 0; i < normal.value.size(); ++i) {
      const double from_earlier = normal.upper.col(i).head(i).dot(Vector::Map(residuals.data(), i));
      residuals.push_back((normal.value[i] - normal.mean[i] - from_earlier) / normal.upper(i, i));
    }
  } else {
    double before = 0;
    break_stick(*this, [&](std::size_t k, const Distribution& distribution, double unit) {
      // Running totals are rounded, so that counts which are not whole still add up.
      const double taken = family == Family::dirichlet ? data[k] : std::round(before + data[k]) - std::round(before);
      before += data[k];
      residuals.push_back(distribution.quantile_residual(taken / unit, random));
      return taken;
    });
  }
  return residuals;
}

std::vector<double> Observation::draw(RandomStream& random) const {
  std::vector<double> drawn = data;
  if (!is_multivariate()) {
    for (std::size_t i = 0; i < data.size(); ++i) {
      if (counts[i]) drawn[i] = distribution_of(*this, i).draw(random);
    }
  } else if (is_normal_vector(family)) {
    const NormalVector normal(*this);
    Vector standard(normal.mean.size());
    for (Eigen::Index i = 0; i < standard.size(); ++i) {
      standard[i] = random.normal();
      drawn[i] = normal.mean[i] + normal.upper.col(i).head(i + 1).dot(standard.head(i + 1));
    }
    if (family == Family::multivariate_normal) return drawn;
    drawn.back() = 0;
    for (double& each : drawn) each = std::exp(each);
    const double scale = total_of(data) / total_of(drawn);
    for (double& each : drawn) each *= scale;
  } else {
    drawn.back() = break_stick(*this, [&](std::size_t k, const Distribution& distribution, double unit) {
      drawn[k] = unit * distribution.draw(random);
      return drawn[k];
    });
  }
  return drawn;
}

}  // namespace admb
