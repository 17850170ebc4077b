#pragma once

#include <filesystem>

#include "admb/analysis/standard_errors.hpp"

/// ADMB 13.2's files of a Hessian and what follows from it, to the byte. docs/files.md gives the layouts. Each is
/// written whole or not at all. A reader throws if its file is cut short, or is not for `size` parameters.
namespace admb {

/// admodel.hes
void write_hessian(const std::filesystem::path& file, const HessianAtEstimate& hessian, bool is_logistic);
[[nodiscard]] CheckedHessian read_hessian(const std::filesystem::path& file, Eigen::Index size);
/// The natural values that end it, if there is such a file.
[[nodiscard]] std::optional<Vector> read_estimates(const std::filesystem::path& file, Eigen::Index size);

/// admodel.cov
void write_covariance(const std::filesystem::path& file, const FitCovariance& covariance);
[[nodiscard]] FitCovariance read_covariance(const std::filesystem::path& file, Eigen::Index size);

/// MODEL.eva
void write_spectrum(const std::filesystem::path& file, const Spectrum& spectrum);
/// admodel.dep. Without a Jacobian, it removes an older file.
void write_dependents(const std::filesystem::path& file, const Uncertainty& uncertainty);
/// MODEL.std and MODEL.cor: both or neither.
void write_estimates(const std::filesystem::path& std_file, const std::filesystem::path& cor_file,
                     const Uncertainty& uncertainty);

}  // namespace admb
