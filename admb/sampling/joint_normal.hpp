#pragma once

#include "admb/sampling/density.hpp"
#include "admb/sampling/metric.hpp"
#include "admb/sampling/random_stream.hpp"

namespace admb {

/// The normal approximation of a posterior of parameters and random effects, in the form that keeps it sparse. The
/// parameters have their own covariance. Given them, the effects have a mean that is linear in them, and a sparse
/// precision. That is the Cholesky factor of the joint precision with the effects taken first.
///
/// No one metric can follow a parameter that changes the spread of many effects, such as their variance. The effects
/// hold it far more tightly than the data do, so trajectories move it by small steps. Such directions in the parameters
/// are called *tight* here. The metric is shortened along them, and leap() moves along them.
class JointNormal {
 public:
  struct Places {
    std::vector<Eigen::Index> parameters, effects;
  };

  JointNormal() = default;
  /// `centre` is a point with the effects at their mode, and `slopes` are that mode's in the parameters. Throws unless
  /// the density has the effects' precision there.
  JointNormal(Places places, Vector centre, Metric of_parameters, Matrix slopes, Density& density);

  /// As Metric's.
  [[nodiscard]] Vector to_values(const Vector& z) const;
  [[nodiscard]] Vector to_round(const Vector& x) const;
  [[nodiscard]] Vector round_gradient(const Vector& gradient) const;
  /// As to_values(), but with the parameters' whole spread in the tight directions too.
  [[nodiscard]] Vector offset_for(const Vector& z) const;

  [[nodiscard]] const Places& places() const { return places_; }
  [[nodiscard]] const Vector& centre() const { return centre_; }
  /// `directions` has orthonormal columns in the parameters' round coordinates, in each of which the effects leave this
  /// share of the standard deviation.
  void set_tight_directions(Matrix directions, Vector shares);
  [[nodiscard]] bool has_tight_directions() const { return tight_.cols() > 0; }

  /// A Metropolis step along the tight directions that takes the effects along: they keep their place in their normal
  /// approximation as its mean and precision change (Knorr-Held and Rue 2002, Scand. J. Statist. 29). With a `length`
  /// of 1 it proposes a new draw of the parameters' approximation, and with less it keeps a part of the old one.
  /// Returns the chance that it had of being accepted.
  double leap(Point& at, double length, Density& density, RandomStream& random) const;

  /// An archive leaves out the factor, which is large and which the density can give again.
  void store(Archive& archive);
  [[nodiscard]] bool has_factor() const { return factor_ != nullptr; }
  void fetch_factor(Density& density);
  [[nodiscard]] std::size_t stored_numbers() const { return slopes_.size() + of_parameters_.stored_numbers(); }

 private:
  /// Multiplies the parts of z that lie in the tight directions by these factors.
  [[nodiscard]] Vector scaled_where_tight(const Vector& z, const Vector& factors) const;
  /// The offset of a point whose parameters and effects have these round coordinates.
  [[nodiscard]] Vector offset_of(const Vector& of_parameters, const Vector& of_effects) const;
  /// The point with these parameters, and the effects at their mean.
  [[nodiscard]] Vector mean_given(const Vector& parameters) const;

  Places places_;
  Vector centre_;
  Metric of_parameters_;
  Matrix slopes_, tight_;
  Vector shares_;
  std::shared_ptr<const SparseCholesky> factor_;
};

}  // namespace admb
