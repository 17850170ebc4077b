#pragma once

#include <memory>
#include <optional>

#include "admb/base/archive.hpp"
#include "admb/base/matrix.hpp"

namespace admb {

class Density;
class JointNormal;

/// A guess at a posterior's covariance, as A A' with A = J U' diag(scales). U is upper triangular, and J is the map of
/// a JointNormal; either may be the identity. Samplers move in z = A⁻¹x, where that posterior is round. Copies share U
/// and J.
class Metric {
 public:
  /// The identity.
  explicit Metric(Eigen::Index size = 0) : scales_(Vector::Ones(size)) {}
  explicit Metric(JointNormal joint);
  /// Nothing unless `covariance` is positive definite.
  [[nodiscard]] static std::optional<Metric> of(Matrix covariance);

  /// A z
  [[nodiscard]] Vector to_values(const Vector& z) const;
  /// A⁻¹x
  [[nodiscard]] Vector to_round(const Vector& x) const;
  /// A'g: a gradient in x as one in z.
  [[nodiscard]] Vector round_gradient(const Vector& gradient) const;

  /// Takes on board that z has these standard deviations, or this covariance.
  void stretch(const Vector& deviations);
  void reshape(Matrix covariance);
  /// False for the identity, until it has taken something on board.
  [[nodiscard]] bool is_informed() const { return is_informed_; }
  /// Null if it has none.
  [[nodiscard]] const JointNormal* joint() const { return joint_.get(); }

  void store(Archive& archive);
  /// Has the density give again what an archive leaves out, if it came from one.
  void complete(Density& density);
  /// About how many an archive holds.
  [[nodiscard]] std::size_t stored_numbers() const;

 private:
  std::shared_ptr<const JointNormal> joint_;
  std::shared_ptr<const Matrix> upper_;  ///< Null for the identity.
  Vector scales_;
  bool is_informed_ = false;
};

}  // namespace admb
