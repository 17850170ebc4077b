#pragma once

#include <string>
#include <vector>

#include "admb/objective/objective.hpp"

/// ADMB 13.2's result files, to the byte. docs/files.md gives the layouts. Each is written whole or not at all.
namespace admb {

/// ".par" for "par" in the last phase, and ".p01" and so on before it.
[[nodiscard]] std::string phase_extension(const std::string& last);
/// The model's name, and `extension`.
[[nodiscard]] std::string model_file(const std::string& extension);

/// What a .par file would hold now.
[[nodiscard]] std::string parameter_text();
/// The current phase's .par and .bar. A new .par takes the place of the .std and .cor that went with the old one,
/// unless a chain is about to use that earlier fit's Hessian.
void write_parameters();

/// `slopes` holds d(natural value) / dx, and `estimates` the natural values.
void write_hessian(const Matrix& hessian, const Vector& slopes, const Vector& estimates);
[[nodiscard]] Matrix read_hessian(Eigen::Index size);
void write_covariance(const Matrix& covariance, const Vector& slopes);
/// The natural values that end admodel.hes, if there is such a file. Throws if it is not this model's.
[[nodiscard]] std::optional<Vector> read_estimates(Eigen::Index size);
struct StoredCovariance {
  Matrix matrix;
  bool is_logistic;
  Vector slopes;
};
/// From admodel.cov. Throws if that is missing, or not this model's.
[[nodiscard]] StoredCovariance read_covariance(Eigen::Index size);
void write_eigenvalues(const Matrix& hessian, bool with_vectors);
/// Without a Jacobian, it removes an older file.
void write_dependents(const std::optional<Matrix>& given);

/// The rows of .std and .cor.
struct Estimates {
  std::vector<std::string> names;
  Vector values, errors;
  /// The rows that .cor has, which is all unless there are very many with random effects, and their correlations.
  std::vector<Eigen::Index> correlated;
  Matrix correlations;
  std::string omission;  ///< Says what is left out.
  double log_determinant;
};
void write_estimates(const Estimates& estimates);

}  // namespace admb
