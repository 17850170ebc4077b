#pragma once

#include "admb/model/active_set.hpp"

/// What a model's reports see when roles have changed.
///
/// A report finds a parameter's gradient or standard error by counting the elements of the active objects. So it gets a
/// place for every such element, in the order declared, though the element be fixed, tied or made random.
///
/// A model that calls set_covariance_matrix() has counted before the fit, by its own phases, as Stock Synthesis does.
/// Its places are those of the template, and its reports see active() as the template has it.
namespace admb {

/// What set_covariance_matrix() was given, or null.
[[nodiscard]] const dmatrix*& wanted_covariance_matrix();

/// The elements that the model's reports count, less the random effects that it declares.
[[nodiscard]] std::vector<ActiveSet::Element> counted_elements();
/// For each of those and then each declared effect, its row among the estimated and then the integrated elements; or
/// nothing, if it is held.
[[nodiscard]] std::vector<std::optional<Eigen::Index>> rows_of_counted_elements();
/// The argument of REPORT_SECTION, from the gradient in the estimated elements.
[[nodiscard]] dvector gradients_for_report(const Vector& gradient);

/// Lasts for a call of REPORT_SECTION or FINAL_SECTION.
class ReportScope {
 public:
  ReportScope();
  ReportScope(const ReportScope&) = delete;
  ReportScope& operator=(const ReportScope&) = delete;
  ~ReportScope();

 private:
  std::vector<bool> were_active_;
};

}  // namespace admb
