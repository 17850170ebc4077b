#pragma once

#include "admb/analysis/estimate.hpp"
#include "admb/model/active_set.hpp"
#include "admb/model/reported.hpp"

/// What the model holds now, as Quantities with no standard errors.
namespace admb {

[[nodiscard]] inline Quantity quantity_of(const ActiveSet::Element& element) {
  Quantity each{.name = element.name_in_r(),
                .value = element.cell->value,
                .phase = std::max(roles().phase_of(element.place()), 1)};
  if (element.parameter->is_bounded()) {
    each.low = element.parameter->minb;
    each.high = element.parameter->maxb;
  }
  return each;
}

/// `gradient` may be empty.
[[nodiscard]] inline std::vector<Quantity> parameter_quantities(const ActiveSet& active, const Vector& gradient) {
  std::vector<Quantity> quantities;
  for (const ActiveSet::Element& element : active.elements()) {
    quantities.push_back(quantity_of(element));
    if (gradient.size() > 0) quantities.back().gradient = gradient[std::ssize(quantities) - 1];
  }
  return quantities;
}

[[nodiscard]] inline std::vector<Quantity> reported_quantities() {
  const std::vector<double> values = reported_values();
  std::vector<Quantity> quantities;
  for (std::string& name : reported_names()) quantities.push_back({std::move(name), values[quantities.size()]});
  return quantities;
}

}  // namespace admb
