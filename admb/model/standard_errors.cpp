#include <fmt/format.h>

#include "admb/arrays/walk.hpp"
#include "admb/inference/covariance.hpp"
#include "admb/inference/dense.hpp"
#include "admb/inference/hessian.hpp"
#include "admb/math/eigen_bridge.hpp"
#include "admb/model/console.hpp"
#include "admb/model/fit_notes.hpp"
#include "admb/model/flags.hpp"
#include "admb/model/result_files.hpp"
#include "admb/model/run.hpp"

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
  const Vector unit = estimates.errors.unaryExpr([](double error) { return error > 0 ? 1 / error : 0; });
  all = (unit.asDiagonal() * all * unit.asDiagonal()).array() + 0.0;  // The sum turns -0 into 0.
}

void fill_wanted_matrix(const Estimates& estimates) {
  if (wanted_matrix == nullptr) return;
  wanted_matrix->initialize();
  for (int i = 1; i <= std::min<Eigen::Index>(wanted_matrix->rowmax(), estimates.values.size()); ++i) {
    const dvector& row = (*wanted_matrix)(i);
    row(1) = estimates.errors[i - 1];
    for (int j = 1; j <= std::min(i, row.indexmax() - 1); ++j) row(j + 1) = estimates.correlations(j - 1, i - 1);
  }
}

}  // namespace

void Run::find_standard_errors() {
  const Eigen::Index n = active_->size();
  const Vector slopes = active_->slopes(estimate_.x);
  Estimates estimates{.values = active_->natural_values()};
  Matrix hessian;
  if (settings().finds_hessian) {
    console::start_hessian(n);
    function_minimizer::in_hessian_phase_ = true;
    CheckedHessian found = checked_hessian(replay_, estimate_);
    function_minimizer::in_hessian_phase_ = false;
    console::end_hessian(found.is_exact);
    hessian = std::move(found.matrix);
    write_hessian(hessian, slopes, estimates.values);
  } else {
    hessian = read_hessian(n);
  }
  hessian = Matrix((hessian + hessian.transpose()) / 2);
  const Curvature curvature = invert_hessian(hessian);
  findings().hessian = Findings::Hessian::unusable;

  initial_params::sd_phase = 1;
  if (Reported::all().empty()) {
    objective_.value(estimate_.x);
  } else {
    objective_.record(estimate_.x);
  }
  std::vector<Cell> outputs;
  for (const ActiveSet::Element& element : active_->elements())
    estimates.names.emplace_back(element.parameter->label());
  for (const Reported* each : Reported::all()) {
    const Value reported = each->reported_value();
    if (reported.rank() == 0) outputs.push_back(reported.cell());
    for_each_vector(reported,
                    [&](const Storage& row) { std::ranges::copy(run_of<Cell>(row), std::back_inserter(outputs)); });
    estimates.names.resize(n + outputs.size(), each->reported_name());
  }
  const Matrix jacobian = jacobian_of_recording(objective_, outputs, n);
  Objective::forget_recording();
  write_dependents(jacobian);
  if (hessian.allFinite()) write_eigenvalues(hessian, settings().writes_eigenvectors);
  model_.hessian_ = from_eigen(hessian, 1, 1);
  if (curvature.covariance) write_covariance(*curvature.covariance, slopes);
  if (!is_usable(curvature, namer())) return;  // As in ADMB, sd_phase() then stays true.

  model_.hessian_inverse_ = from_eigen(*curvature.covariance, 1, 1);
  model_.log_determinant_ = estimates.log_determinant =
      curvature.log_determinant - 2 * slopes.array().abs().log().sum();
  estimates.values.conservativeResize(n + jacobian.rows());
  std::ranges::transform(outputs, estimates.values.begin() + n, &Cell::value);
  propagate(*curvature.covariance, slopes, jacobian, estimates);
  write_estimates(estimates);
  notes::take_errors(estimates, curvature);
  const double* errors = estimates.errors.data() + n;
  for (Reported* each : Reported::all()) errors = each->take_errors(errors);
  fill_wanted_matrix(estimates);
  initial_params::sd_phase = 0;
}

}  // namespace admb

void set_covariance_matrix(const dmatrix& matrix) { admb::wanted_matrix = &matrix; }
