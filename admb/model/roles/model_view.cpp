#include "admb/model/roles/model_view.hpp"

#include <algorithm>
#include <unordered_map>

#include "admb/model/function_minimizer.hpp"

namespace admb {
namespace {

bool is_counted(const initial_params& parameter) {
  return wanted_covariance_matrix() != nullptr ? parameter.is_in_phase() : roles().moves(parameter);
}

}  // namespace

const dmatrix*& wanted_covariance_matrix() {
  static const dmatrix* matrix = nullptr;
  return matrix;
}

std::vector<ActiveSet::Element> counted_elements() {
  std::vector<ActiveSet::Element> elements;
  for (const initial_params* parameter : initial_params::varsptr) {
    if (is_counted(*parameter) && !parameter->is_random())
      std::ranges::move(ActiveSet::elements_of(*parameter), std::back_inserter(elements));
  }
  return elements;
}

std::vector<std::optional<Eigen::Index>> rows_of_counted_elements() {
  std::unordered_map<const Cell*, Eigen::Index> row_of;
  for (const Roles::Use use : {Roles::Use::estimated, Roles::Use::integrated}) {
    for (const initial_params* parameter : initial_params::varsptr) {
      for (const Cell* cell : roles().cells_of(*parameter, use)) row_of.emplace(cell, std::ssize(row_of));
    }
  }
  std::vector<std::optional<Eigen::Index>> rows;
  for (const bool of_effects : {false, true}) {
    for (const initial_params* parameter : initial_params::varsptr) {
      if (!is_counted(*parameter) || parameter->is_random() != of_effects) continue;
      const std::vector<Cell*> cells = parameter->cells();
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const std::optional<Roles::Place> leader = roles().assignment_of({parameter, i}).leader;
        const auto found = row_of.find(leader ? leader->parameter->cells()[leader->index] : cells[i]);
        rows.push_back(found == row_of.end() ? std::nullopt : std::optional(found->second));
      }
    }
  }
  return rows;
}

dvector gradients_for_report(const Vector& gradient) {
  if (roles().are_the_templates()) return to_dvector(gradient);
  const std::vector<std::optional<Eigen::Index>> rows = rows_of_counted_elements();
  return to_dvector(Vector::NullaryExpr(std::ssize(counted_elements()), [&](Eigen::Index i) {
    return rows[i] && *rows[i] < gradient.size() ? gradient[*rows[i]] : 0.0;
  }));
}

ReportScope::ReportScope() {
  const bool phase_has_begun = std::ranges::any_of(initial_params::varsptr, &initial_params::is_active);
  if (roles().are_the_templates() || !phase_has_begun) return;
  for (initial_params* parameter : initial_params::varsptr) {
    were_active_.push_back(parameter->is_active());
    parameter->set_active(is_counted(*parameter));
  }
}

ReportScope::~ReportScope() {
  for (std::size_t i = 0; i < were_active_.size(); ++i) initial_params::varsptr[i]->set_active(were_active_[i]);
}

}  // namespace admb

void set_covariance_matrix(const dmatrix& matrix) { admb::wanted_covariance_matrix() = &matrix; }
