#pragma once

#include "admb/model/roles/data_watch.hpp"
#include "admb/review/review.hpp"
#include "admb/review/tidy_table.hpp"

/// The CSV files of a review, which docs/review.md describes, and its tables for the console.
namespace admb {

[[nodiscard]] std::string profile_csv(const std::vector<GridProfile>& profiles);
/// Of scenarios or peels.
[[nodiscard]] std::string comparison_csv(const std::vector<ComparedRun>& runs);
[[nodiscard]] std::string rho_csv(const std::vector<MohnsRho>& series);
[[nodiscard]] std::string residuals_csv(const Residuals& residuals);
[[nodiscard]] std::string recovery_csv(const std::vector<Recovery>& quantities);
[[nodiscard]] std::string tidy_csv(const std::vector<TidyRow>& rows);

[[nodiscard]] std::string profile_table(const GridProfile& profile, double least_objective);
[[nodiscard]] std::string comparison_table(const std::vector<ComparedRun>& runs);
[[nodiscard]] std::string rho_table(const std::vector<MohnsRho>& series);
/// With residuals, it also gives their mean and standard deviation for each line.
[[nodiscard]] std::string coverage_table(const std::vector<LineCoverage>& lines,
                                         const std::vector<Residual>& residuals = {});
[[nodiscard]] std::string recovery_table(const std::vector<Recovery>& quantities);
[[nodiscard]] std::string echo_line(const DataEcho& data);

}  // namespace admb
