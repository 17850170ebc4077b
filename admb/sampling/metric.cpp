#include "admb/sampling/metric.hpp"

#include "admb/hessian/dense.hpp"
#include "admb/sampling/joint_normal.hpp"
#include "admb/simd/lane_sums.hpp"

namespace admb {

Metric::Metric(JointNormal joint)
    : joint_(std::make_shared<const JointNormal>(std::move(joint))),
      scales_(Vector::Ones(joint_->centre().size())),
      is_informed_(true) {}

std::optional<Metric> Metric::of(Matrix covariance) {
  Metric metric(covariance.rows());
  if (!covariance.allFinite()) return std::nullopt;
  const std::optional<CholeskyFactor> factor = CholeskyFactor::of(std::move(covariance));
  if (!factor) return std::nullopt;
  metric.upper_ = std::make_shared<const Matrix>(factor->upper());
  metric.is_informed_ = true;
  return metric;
}

Vector Metric::to_values(const Vector& z) const {
  Vector result = z.cwiseProduct(scales_);
  if (upper_) {
    simd::with_best_instructions([n = result.size(), u = upper_->data(), x = result.data()] {
      for (Eigen::Index j = n; j-- > 0;) x[j] = simd::dot(u + j * n, x, j + 1);
    });
  }
  if (joint_) return joint_->to_values(result);
  return result;
}

Vector Metric::to_round(const Vector& x) const {
  Vector z = joint_ ? joint_->to_round(x) : x;
  for (Eigen::Index j = 0; upper_ && j < z.size(); ++j)
    z[j] = (z[j] - simd::dot(upper_->col(j).data(), z.data(), j)) / (*upper_)(j, j);
  return z.cwiseQuotient(scales_);
}

Vector Metric::round_gradient(const Vector& gradient) const {
  Vector inner = joint_ ? joint_->round_gradient(gradient) : gradient;
  if (!upper_) return inner.cwiseProduct(scales_);
  Vector result = Vector::Zero(gradient.size());
  simd::with_best_instructions([n = result.size(), u = upper_->data(), g = inner.data(), to = result.data()] {
    for (Eigen::Index j = 0; j < n; ++j) simd::add_scaled(to, g[j], u + j * n, j + 1);
  });
  return result.cwiseProduct(scales_);
}

void Metric::stretch(const Vector& deviations) {
  scales_.array() *= deviations.array();
  is_informed_ = true;
}

void Metric::reshape(Matrix covariance) {
  const std::optional<Metric> inner = of(std::move(covariance));
  if (!inner) return;
  const Matrix outer = upper_ ? Matrix(scales_.asDiagonal() * *upper_) : Matrix(scales_.asDiagonal());
  upper_ = std::make_shared<const Matrix>(transposed_product(inner->upper_->transpose(), outer));
  scales_.setOnes();
  is_informed_ = true;
}

void Metric::store(Archive& archive) {
  Matrix upper = upper_ ? *upper_ : Matrix();
  archive(upper, scales_, is_informed_);
  if (archive.is_loading()) upper_ = upper.size() > 0 ? std::make_shared<const Matrix>(std::move(upper)) : nullptr;
  if (archive.version() < 3) return;
  bool has_joint = joint_ != nullptr;
  archive(has_joint);
  if (!has_joint) return;
  JointNormal joint = joint_ ? *joint_ : JointNormal();
  archive(joint);
  if (archive.is_loading()) joint_ = std::make_shared<const JointNormal>(std::move(joint));
}

void Metric::complete(Density& density) {
  if (!joint_ || joint_->has_factor()) return;
  JointNormal whole = *joint_;
  whole.fetch_factor(density);
  joint_ = std::make_shared<const JointNormal>(std::move(whole));
}

std::size_t Metric::stored_numbers() const {
  return (upper_ ? upper_->size() : 0) + (joint_ ? joint_->stored_numbers() : 0);
}

}  // namespace admb
