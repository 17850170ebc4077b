#include "admb/analysis/standard_errors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <Eigen/Eigenvalues>

#include "admb/analysis/derivatives.hpp"
#include "admb/analysis/quantities.hpp"
#include "admb/hessian/covariance.hpp"
#include "admb/hessian/dense.hpp"
#include "admb/laplace/joint_errors.hpp"
#include "admb/math/eigen_bridge.hpp"
#include "admb/model/roles/model_view.hpp"
#include "admb/objective/hessian.hpp"
#include "admb/tape/tape.hpp"

namespace admb {
namespace {

/// A .cor file takes 4 bytes times the square of its rows: 1.6 GB for this many sdreport values.
constexpr Eigen::Index most_correlated = 20000;
/// With random effects the correlations are held in memory, and each row takes a solve.
constexpr Eigen::Index most_correlated_with_effects = 2000;

std::string list_of(const std::vector<Eigen::Index>& indices, const Namer& name) {
  constexpr std::size_t most_listed = 12;
  std::string list;
  for (std::size_t i = 0; i < std::min(indices.size(), most_listed); ++i)
    list += (i > 0 ? ", " : "") + name(indices[i]);
  return indices.size() > most_listed ? fmt::format("{} and {} more", list, indices.size() - most_listed) : list;
}

/// Warns of what is wrong with a Hessian, and returns whether it gives standard errors.
bool is_usable(const Curvature& curvature, const Namer& name) {
  if (!curvature.unused.empty()) {
    warn(
        fmt::format("the objective does not depend on {}; fix it with a negative phase. Its standard error is given as "
                    "1e+10 on the internal scale",
                    list_of(curvature.unused, name)));
  }
  const bool usable = curvature.covariance && (curvature.covariance->diagonal().array() > 0).all();
  if (!curvature.flat.empty()) {
    warn(
        fmt::format("the Hessian is not positive definite, so {}. The objective is flat, or curves down, in a "
                    "direction made mostly of {}\n"
                    "hint: the data may not tell these apart, or the fit may have stopped short of a minimum",
                    usable ? "the standard errors are not to be trusted" : "there are no standard errors",
                    list_of(curvature.flat, name)));
  }
  return usable;
}

Matrix symmetrised(Matrix square) {
  symmetrise(square);
  return square;
}

/// Its columns serve as rows, which spares a large matrix a slow copy.
dmatrix copy_of_symmetric(const Matrix& symmetric) { return from_eigen(symmetric.transpose(), 1, 1); }

/// ADMB's method stops by the gradient alone, and a small gradient can lie far from the minimum, as with data in
/// millions.
void warn_if_short_of_minimum(const PhaseResult& last, const Matrix& covariance) {
  constexpr double usual_gradient_limit = 1e-4, harmless_distance = 0.02;  // The latter in standard errors.
  if (last.method != FitMethod::admb || !last.has_converged() || last.gradient_limit > usual_gradient_limit) return;
  const double distance = std::sqrt(last.fit.point.gradient.dot(covariance * last.fit.point.gradient));
  if (!(distance > harmless_distance)) return;
  warn(fmt::format(
      "the gradient is within its limit, but by the Hessian the estimates are {:.2g} standard errors from the "
      "minimum\nhint: fit without -minimiser admb, or go on from here with -hess_step",
      distance));
}

void warn_of_values_that_are_not_finite(const std::vector<Quantity>& derived) {
  std::vector<Eigen::Index> values;
  std::vector<Eigen::Index> errors;
  for (Eigen::Index i = 0; i < std::ssize(derived); ++i) {
    if (!std::isfinite(derived[i].value)) {
      values.push_back(i);
    } else if (!std::isfinite(derived[i].error)) {
      errors.push_back(i);
    }
  }
  const auto with_value = [&](Eigen::Index i) { return fmt::format("{} ({})", derived[i].name, derived[i].value); };
  if (!values.empty()) {
    warn(fmt::format(
        "the sdreport value of {} is not finite at the estimate\nhint: look for the log or root of a negative "
        "number, or a division by 0",
        list_of(values, with_value)));
  }
  if (!errors.empty()) {
    warn(
        fmt::format("the standard error of {} is not finite, because its slope at the estimate is not, as with sqrt(0)",
                    list_of(errors, with_value)));
  }
}

/// The sdreport elements at the estimate, with their partial derivatives.
struct Derived {
  std::vector<Cell> cells;
  Matrix in_parameters;
  SparseRows in_effects;
  std::vector<Eigen::Index> pinned;  ///< The parameters that the model overwrites with constants.
};

/// Whether the model's own code has changed any parameter from what the minimiser gave it.
bool has_overwritten_parameters(const Problem& problem, const Estimate& estimate) {
  initial_params::reset(to_dvector(estimate.point().x));
  return problem.active().natural_values() != values_of(estimate.parameters);
}

SparseRows sparse_rows_of(const Matrix& dense) {
  SparseRows rows{.in_sums = Matrix(dense.rows(), 0), .of_sums = Matrix(dense.cols(), 0)};
  std::vector<double> values;
  for (Eigen::Index i = 0; i < dense.rows(); ++i) {
    for (Index effect = 0; effect < dense.cols(); ++effect) {
      if (dense(i, effect) == 0) continue;
      rows.effects.push_back(effect);
      values.push_back(dense(i, effect));
    }
    rows.starts.push_back(values.size());
  }
  rows.values = Vector::Map(values.data(), std::ssize(values));
  return rows;
}

/// `mode` holds the random effects, if there are any.
Derived differentiate_reported(Problem& problem, const Estimate& estimate, const Vector& mode) {
  const Vector& x = estimate.point().x;
  const bool overwrites = has_overwritten_parameters(problem, estimate);
  Integration* integration = problem.integration();
  if (integration != nullptr) {
    integration->finder().record(x, mode);
  } else if (Reported::all().empty() && !overwrites) {
    problem.objective().value(x);
  } else {
    problem.objective().record(x);
  }
  Derived derived{.cells = reported_cells()};
  for (Eigen::Index i = 0; overwrites && i < x.size(); ++i) {
    if (!tape.is_live(*problem.active().elements()[i].cell)) derived.pinned.push_back(i);
  }
  const Objective& recorded = integration != nullptr ? integration->finder().joint() : problem.objective();
  constexpr Eigen::Index most_dense_slopes = 20'000'000;
  if (integration != nullptr && integration->finder().is_swept() &&
      std::ssize(derived.cells) * mode.size() <= most_dense_slopes) {
    const Matrix in_all = jacobian_of_recording(recorded, derived.cells, x.size() + mode.size());
    derived.in_parameters = in_all.leftCols(x.size());
    derived.in_effects = sparse_rows_of(in_all.rightCols(mode.size()));
  } else {
    derived.in_parameters = jacobian_of_recording(recorded, derived.cells, x.size());
    if (integration != nullptr) derived.in_effects = slopes_in_effects(derived.cells, x, mode);
  }
  Objective::forget_recording();
  return derived;
}

/// For admodel.dep, the derivatives in parameters and effects side by side; nothing if they are too many.
std::optional<Matrix> whole_jacobian(const Matrix& in_parameters, const SparseRows& in_effects, Eigen::Index q) {
  constexpr Eigen::Index most_entries = 4'000'000;
  const Eigen::Index n = in_parameters.cols();
  if (in_parameters.rows() * q > most_entries) return std::nullopt;
  Matrix whole = Matrix::Zero(in_parameters.rows(), n + q);
  whole.leftCols(n) = in_parameters;
  for (Eigen::Index i = 0; q > 0 && i < whole.rows(); ++i) whole.row(i).tail(q) = in_effects.row(i);
  return whole;
}

/// Of n parameters, q effects and m derived values, a group of more than `limit` gets no correlations.
void choose_correlated(Eigen::Index n, Eigen::Index q, Eigen::Index m, Eigen::Index limit, Uncertainty& result) {
  for (Eigen::Index i = 0; i < n + q + m; ++i) {
    if (i < n || (i < n + q ? q : m) <= limit) result.correlated.push_back(i);
  }
  std::vector<std::string> omitted;
  if (q > limit) omitted.push_back(fmt::format("the {} random effects", q));
  if (m > limit) omitted.push_back(fmt::format("the {} sdreport values", m));
  if (!omitted.empty())
    result.omission = fmt::format("leaves out {}: the limit is {}; .std has them", fmt::join(omitted, " and "), limit);
}

void label_rows(const ActiveSet& active, Uncertainty& result) {
  std::vector<std::string>& labels = result.labels;
  for (const ActiveSet::Element& element : active.elements()) labels.emplace_back(element.parameter->label());
  for (const auto& [effects, cells] : parts_that_are(Roles::Use::integrated))
    labels.insert(labels.end(), cells.size(), effects->label());
  for (const auto& [name, size] : result.reported) labels.insert(labels.end(), size, name);
}

void take_errors(std::vector<Quantity>& quantities, const double* errors) {
  for (Quantity& each : quantities) each.error = *errors++;
}

/// Each row has a standard error and then the correlations with the rows up to its own. Those of held elements are 0.
void fill_covariance_matrix(const dmatrix& matrix, const Uncertainty& result) {
  std::vector<std::optional<Eigen::Index>> sources = rows_of_counted_elements();
  for (Eigen::Index i = result.errors.size() - std::ssize(result.derived); i < result.errors.size(); ++i)
    sources.emplace_back(i);
  matrix.initialize();
  std::vector<std::vector<int>> rows_of(result.errors.size());  // Tied elements share a source.
  for (int row = 1; row <= std::min<Eigen::Index>(matrix.rowmax(), std::ssize(sources)); ++row) {
    if (const std::optional<Eigen::Index> source = sources[row - 1]) {
      matrix(row, 1) = result.errors[*source];
      rows_of[*source].push_back(row);
    }
  }
  result.correlations.for_each_row(std::ssize(result.correlated),
                                   [&](Eigen::Index i, std::span<const double> correlations) {
                                     for (const int one : rows_of[result.correlated[i]]) {
                                       for (Eigen::Index j = 0; j <= i; ++j) {
                                         for (const int other : rows_of[result.correlated[j]]) {
                                           const dvector& row = matrix(std::max(one, other));
                                           if (const int column = std::min(one, other) + 1; column <= row.indexmax())
                                             row(column) = correlations[j];
                                         }
                                       }
                                     }
                                   });
}

void show_to_model(Problem& problem, const Uncertainty& result) {
  problem.model().get_hessian_inverse().shallow_copy(copy_of_symmetric(result.covariance->matrix));
  problem.show_log_determinant(result.log_determinant);
  const double* errors = result.errors.data() + result.errors.size() - result.derived.size();
  for (Reported* each : Reported::all()) errors = each->take_errors(errors);
  if (const dmatrix* wanted = wanted_covariance_matrix()) fill_covariance_matrix(*wanted, result);
}

}  // namespace

HessianAtEstimate find_hessian(Problem& problem, const Estimate& estimate) {
  problem.integrate_effects();
  const Problem::HessianPhase in_phase;
  // ADMB's method makes no derivative check, which is what notices this otherwise.
  if (estimate.phases.back().method == FitMethod::admb && differs_from_itself(problem.objective(), estimate.point().x))
    warn_of_drift(problem.objective(), estimate.point().x);
  return {checked_hessian(problem.replay(), estimate.point(), estimate.phases.back().fit.hessian),
          problem.active().slopes(estimate.point().x), values_of(estimate.parameters)};
}

Uncertainty standard_errors(Problem& problem, const Estimate& estimate) {
  return standard_errors(problem, estimate, find_hessian(problem, estimate).found);
}

Uncertainty standard_errors(Problem& problem, const Estimate& estimate, const CheckedHessian& hessian) {
  problem.integrate_effects();
  const Vector& x = estimate.point().x;
  Vector slopes = problem.active().slopes(x);
  Curvature curvature = invert_hessian(hessian.matrix, hessian.is_exact);

  std::optional<Laplace::Spread> spread;
  if (problem.integration() != nullptr) spread = problem.integration()->spread_at(x);
  const Vector mode = spread ? spread->mode : Vector();
  initial_params::sd_phase = 1;
  Derived derived = differentiate_reported(problem, estimate, mode);
  if (spread) *objective_function_value::pobjfun = estimate.objective();
  const Eigen::Index n = x.size(), q = mode.size(), m = std::ssize(derived.cells);

  Uncertainty result;
  result.jacobian = whole_jacobian(derived.in_parameters, derived.in_effects, q);
  for (const Reported* each : Reported::all())
    result.reported.push_back({each->reported_name(), element_count(each->reported_value())});
  problem.model().get_hessian().shallow_copy(hessian.is_exact ? copy_of_symmetric(hessian.matrix)
                                                              : copy_of_symmetric(symmetrised(hessian.matrix)));
  const bool has_errors = is_usable(curvature, problem.namer());
  if (curvature.covariance)
    result.covariance = {std::move(*curvature.covariance), bound_map == BoundMap::logistic, slopes};
  if (!has_errors) return result;

  const Matrix& covariance = result.covariance->matrix;
  const bool is_positive = curvature.flat.empty() && curvature.unused.empty();
  result.verdict = is_positive ? Uncertainty::Verdict::positive : Uncertainty::Verdict::doubtful;
  if (is_positive) warn_if_short_of_minimum(estimate.phases.back(), covariance);
  result.log_determinant = curvature.log_determinant - 2 * slopes.array().abs().log().sum();
  slopes(derived.pinned).setZero();
  choose_correlated(n, q, m, spread ? most_correlated_with_effects : most_correlated, result);
  if (spread) {
    const JointErrors joint(std::move(*spread), covariance, slopes, derived.in_parameters,
                            std::move(derived.in_effects));
    result.errors = joint.errors();
    result.correlations = {joint.covariance(result.correlated), result.errors(result.correlated)};
  } else {
    result.correlations = {covariance, slopes, derived.in_parameters};
    result.errors = result.correlations.errors();
  }

  label_rows(problem.active(), result);
  result.parameters = estimate.parameters;
  result.derived = reported_quantities();  // A model may compute them only in sd_phase().
  take_errors(result.parameters, result.errors.data());
  take_errors(result.derived, result.errors.data() + n + q);
  result.values.resize(n + q + m);
  result.values.head(n) = values_of(result.parameters);
  result.values.segment(n, q) = mode;
  result.values.tail(m) = values_of(result.derived);
  warn_of_values_that_are_not_finite(result.derived);
  show_to_model(problem, result);
  initial_params::sd_phase = 0;
  return result;
}

Spectrum spectrum_of(const Matrix& hessian, bool with_vectors) {
  Matrix symmetric = symmetrised(hessian);
  if (!with_vectors) return {eigenvalues_of(std::move(symmetric)), {}};
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

}  // namespace admb
