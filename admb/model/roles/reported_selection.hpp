#pragma once

#include "admb/model/roles/selector.hpp"

namespace admb {

/// Elements of a variable that get standard errors, as if the template declared them last with sdreport_.
class ReportedSelection final : public Reported {
 public:
  /// Joins Reported::all() while it lasts, with those of the elements that are not reported yet. Throws unless the
  /// selector names a variable.
  explicit ReportedSelection(const Selector& selector);
  ReportedSelection(const ReportedSelection&) = delete;
  ReportedSelection& operator=(const ReportedSelection&) = delete;
  ~ReportedSelection();

  [[nodiscard]] const char* reported_name() const override { return selection_.object.name.c_str(); }
  /// A vector of what the elements hold now.
  [[nodiscard]] Value reported_value() const override;
  const double* take_errors(const double* errors) override { return errors + names_.size(); }
  /// As R writes them, with their declared indices.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  Selection selection_;
  std::vector<std::string> names_;
  dvar_vector values_;
};

}  // namespace admb
