#include <fmt/format.h>

#include <numeric>

#include "admb/arrays/walk.hpp"
#include "admb/hessian/covariance.hpp"
#include "admb/hessian/dense.hpp"
#include "admb/laplace/joint_errors.hpp"
#include "admb/math/eigen_bridge.hpp"
#include "admb/model/console.hpp"
#include "admb/model/fit_notes.hpp"
#include "admb/model/flags.hpp"
#include "admb/model/result_files.hpp"
#include "admb/model/run.hpp"
#include "admb/objective/hessian.hpp"

namespace admb {
namespace {

const dmatrix* wanted_matrix = nullptr;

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

/// The delta method. `jacobian` holds the derivatives of the reported values in x, and `slopes` those of the
/// parameters.
void propagate(const Matrix& covariance, const Vector& slopes, const Matrix& jacobian, Estimates& estimates) {
  const Eigen::Index n = slopes.size();
  const Eigen::Index m = jacobian.rows();
  Matrix& all = estimates.correlations;  // Only the upper triangle is filled.
  all.setZero(n + m, n + m);
  const Matrix by_columns = jacobian.transpose();
  const Matrix cross = transposed_product(covariance, by_columns);
  all.topLeftCorner(n, n) = slopes.asDiagonal() * covariance * slopes.asDiagonal();
  all.topRightCorner(n, m) = slopes.asDiagonal() * cross;
  if (m > 0) all.bottomRightCorner(m, m).triangularView<Eigen::Upper>() = transposed_product(by_columns, cross);
  estimates.errors = all.diagonal().cwiseMax(0.0).cwiseSqrt();
  estimates.correlated.resize(n + m);
  std::iota(estimates.correlated.begin(), estimates.correlated.end(), 0);
}

/// The same with q random effects.
void propagate(const JointErrors& joint, Eigen::Index n, Eigen::Index q, Estimates& estimates) {
  constexpr Eigen::Index most_correlated = 2000;
  estimates.errors = joint.errors();
  const Eigen::Index m = estimates.errors.size() - n - q;
  for (Eigen::Index i = 0; i < n + q + m; ++i) {
    if (i < n || (i < n + q ? q : m) <= most_correlated) estimates.correlated.push_back(i);
  }
  estimates.correlations = joint.covariance(estimates.correlated);
  std::vector<std::string> omitted;
  if (q > most_correlated) omitted.push_back(fmt::format("the {} random effects", q));
  if (m > most_correlated) omitted.push_back(fmt::format("the {} sdreport values", m));
  if (omitted.empty()) return;
  estimates.omission =
      fmt::format("(leaves out {}: the limit is {}; .std has them)", fmt::join(omitted, " and "), most_correlated);
  console::say(fmt::format("The .cor file {}.\n", estimates.omission.substr(1, estimates.omission.size() - 2)));
}

void scale_to_correlations(Estimates& estimates) {
  const Vector unit =
      estimates.errors(estimates.correlated).unaryExpr([](double error) { return error > 0 ? 1 / error : 0; });
  Matrix& all = estimates.correlations;
  all = (unit.asDiagonal() * all * unit.asDiagonal()).array() + 0.0;  // The sum turns -0 into 0.
}

/// For admodel.dep, the derivatives in parameters and effects side by side; nothing if they are too many.
std::optional<Matrix> whole_jacobian(const Matrix& in_parameters, const SparseRows& in_effects, Eigen::Index q) {
  constexpr Eigen::Index most_entries = 4'000'000;
  const Eigen::Index n = in_parameters.cols();
  if (in_parameters.rows() * q > most_entries) return std::nullopt;
  Matrix whole = Matrix::Zero(in_parameters.rows(), n + q);
  whole.leftCols(n) = in_parameters;
  for (Eigen::Index i = 0; q > 0 && i < whole.rows(); ++i) {
    for (std::size_t k = in_effects.starts[i]; k < in_effects.starts[i + 1]; ++k)
      whole(i, n + in_effects.effects[k]) = in_effects.values[static_cast<Eigen::Index>(k)];
  }
  return whole;
}

void fill_wanted_matrix(const Estimates& estimates) {
  if (wanted_matrix == nullptr) return;
  wanted_matrix->initialize();
  for (int i = 1; i <= std::min<Eigen::Index>(wanted_matrix->rowmax(), estimates.correlations.rows()); ++i) {
    const dvector& row = (*wanted_matrix)(i);
    row(1) = estimates.errors[estimates.correlated[i - 1]];
    for (int j = 1; j <= std::min(i, row.indexmax() - 1); ++j) row(j + 1) = estimates.correlations(j - 1, i - 1);
  }
}

}  // namespace

void Run::find_standard_errors() {
  integrate_effects();
  const Eigen::Index n = active_->size();
  const Vector slopes = active_->slopes(estimate_.x);
  Estimates estimates{.values = active_->natural_values()};
  Matrix hessian;
  if (settings().finds_hessian) {
    console::start_hessian(n);
    function_minimizer::in_hessian_phase_ = true;
    CheckedHessian found = checked_hessian(replay_, estimate_);
    function_minimizer::in_hessian_phase_ = false;
    console::end_hessian(found.is_exact || integration_);
    hessian = std::move(found.matrix);
    write_hessian(hessian, slopes, estimates.values);
  } else {
    hessian = read_hessian(n);
  }
  hessian = Matrix((hessian + hessian.transpose()) / 2);
  const Curvature curvature = invert_hessian(hessian);
  findings().hessian = Findings::Hessian::unusable;

  std::optional<Laplace::Spread> spread;
  if (integration_) spread = integration_->spread_at(estimate_.x);
  const Vector mode = spread ? spread->mode : Vector();
  const Eigen::Index q = mode.size();

  initial_params::sd_phase = 1;
  if (spread) {
    integration_->finder().record(estimate_.x, mode);
  } else if (Reported::all().empty()) {
    objective_.value(estimate_.x);
  } else {
    objective_.record(estimate_.x);
  }
  std::vector<Cell> outputs;
  for (const ActiveSet::Element& element : active_->elements())
    estimates.names.emplace_back(element.parameter->label());
  for (const initial_params* effects : integrated_effects())
    estimates.names.resize(estimates.names.size() + effects->size_count(), effects->label());
  for (const Reported* each : Reported::all()) {
    const Value reported = each->reported_value();
    if (reported.rank() == 0) outputs.push_back(reported.cell());
    for_each_vector(reported,
                    [&](const Storage& row) { std::ranges::copy(run_of<Cell>(row), std::back_inserter(outputs)); });
    estimates.names.resize(n + q + outputs.size(), each->reported_name());
  }
  const Matrix jacobian = jacobian_of_recording(spread ? integration_->finder().joint() : objective_, outputs, n);
  SparseRows in_effects = spread ? slopes_in_effects(outputs, estimate_.x, mode) : SparseRows();
  Objective::forget_recording();
  if (spread) *objective_function_value::pobjfun = estimate_.f;
  write_dependents(whole_jacobian(jacobian, in_effects, q));
  if (hessian.allFinite()) write_eigenvalues(hessian, settings().writes_eigenvectors);
  model_.hessian_ = from_eigen(hessian, 1, 1);
  if (curvature.covariance) write_covariance(*curvature.covariance, slopes);
  if (!is_usable(curvature, namer())) return;  // As in ADMB, sd_phase() then stays true.

  model_.hessian_inverse_ = from_eigen(*curvature.covariance, 1, 1);
  model_.log_determinant_ = estimates.log_determinant =
      curvature.log_determinant - 2 * slopes.array().abs().log().sum();
  estimates.values.conservativeResize(n + q + jacobian.rows());
  estimates.values.segment(n, q) = mode;
  std::ranges::transform(outputs, estimates.values.begin() + n + q, &Cell::value);
  if (spread) {
    propagate({std::move(*spread), *curvature.covariance, slopes, jacobian, std::move(in_effects)}, n, q, estimates);
  } else {
    propagate(*curvature.covariance, slopes, jacobian, estimates);
  }
  scale_to_correlations(estimates);
  write_estimates(estimates);
  notes::take_errors(estimates, curvature);
  const double* errors = estimates.errors.data() + n + q;
  for (Reported* each : Reported::all()) errors = each->take_errors(errors);
  fill_wanted_matrix(estimates);
  initial_params::sd_phase = 0;
}

}  // namespace admb

void set_covariance_matrix(const dmatrix& matrix) { admb::wanted_matrix = &matrix; }
