#pragma once

#include "admb/analysis/correlations.hpp"
#include "admb/analysis/problem.hpp"

/// How uncertain an estimate is. Each analysis here takes the problem's latest estimate, which must not be empty.
namespace admb {

/// The Hessian in the internal values x.
struct HessianAtEstimate {
  CheckedHessian found;  ///< One from differences is not quite symmetric.
  Vector slopes;         ///< d(natural value) / dx
  Vector values;         ///< The estimates, on the natural scale.
};

/// The covariance of the internal values, with what is needed to carry it to another map of the bounds.
struct FitCovariance {
  Matrix matrix;
  bool is_logistic = false;
  Vector slopes;
};

struct Uncertainty {
  enum class Verdict {
    unusable,  ///< There are no standard errors, and only `covariance`, `jacobian` and `reported` may be set.
    doubtful,  ///< There are, but the Hessian is not positive definite.
    positive
  };
  struct ReportedObject {
    std::string name;
    std::size_t size;
  };

  Verdict verdict = Verdict::unusable;
  std::optional<FitCovariance> covariance;  ///< Nothing if the Hessian is singular.
  double log_determinant = NAN;             ///< Of the Hessian on the natural scale.
  /// The derivatives of the sdreport elements in x and then in the random effects; nothing if those are very many.
  std::optional<Matrix> jacobian;
  std::vector<ReportedObject> reported;

  /// The rows of .std: parameters, random effects and sdreport elements, each under its object's name.
  std::vector<std::string> labels;
  Vector values, errors;
  /// The first and the last of those groups, by element.
  std::vector<Quantity> parameters, derived;

  /// The rows that have correlations: all, unless effects or sdreport elements are very many.
  std::vector<Eigen::Index> correlated;
  Correlations correlations;
  std::string omission;  ///< Says what is left out of those; empty if nothing is.
};

[[nodiscard]] HessianAtEstimate find_hessian(Problem& problem, const Estimate& estimate);

/// Inverts `hessian`, and applies the delta method. It warns, by name, of what makes the
/// result doubtful, and shows the model its standard errors. As in ADMB, sd_phase() stays true if there are none.
[[nodiscard]] Uncertainty standard_errors(Problem& problem, const Estimate& estimate, const CheckedHessian& hessian);
[[nodiscard]] Uncertainty standard_errors(Problem& problem, const Estimate& estimate);

struct Spectrum {
  Vector values;   ///< From the least.
  Matrix vectors;  ///< A column for each, or empty.
};
/// Of a finite Hessian, made symmetric.
[[nodiscard]] Spectrum spectrum_of(const Matrix& hessian, bool with_vectors);

}  // namespace admb
