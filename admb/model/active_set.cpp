#include "admb/model/active_set.hpp"

#include <algorithm>

namespace admb {

std::vector<ParameterPart> parts_that_are(Roles::Use use) {
  std::vector<ParameterPart> parts;
  for (const initial_params* parameter : initial_params::varsptr) {
    if (std::vector<Cell*> cells = roles().cells_of(*parameter, use); !cells.empty())
      parts.push_back({parameter, std::move(cells)});
  }
  return parts;
}

std::vector<ActiveSet::Element> ActiveSet::elements_of(const initial_params& parameter) {
  std::vector<std::string> names = element_names(parameter.label(), parameter.contents());
  std::vector<Element> elements;
  for (const Cell* cell : parameter.cells()) {
    const std::size_t i = elements.size();
    elements.push_back({&parameter, cell, std::move(names[i]), i, roles().is_random({&parameter, i})});
  }
  return elements;
}

std::vector<ActiveSet::Element> ActiveSet::elements_that_are(Roles::Use use) {
  std::vector<Element> elements;
  for (const ParameterPart& part : parts_that_are(use)) {
    for (Element& each : elements_of(*part.parameter)) {
      if (roles().use_of(each.place()) == use) elements.push_back(std::move(each));
    }
  }
  return elements;
}

ActiveSet::ActiveSet() : elements_(elements_that_are(Roles::Use::estimated)) {
  const dvector x(1, elements_.size());
  initial_params::xinit(x);
  start_ = Vector::Map(x.begin(), x.size());
}

std::vector<std::string> ActiveSet::names() const {
  std::vector<std::string> result(elements_.size());
  std::ranges::transform(elements_, result.begin(), &Element::name);
  return result;
}

Vector ActiveSet::natural_values() const {
  return Vector::NullaryExpr(size(), [&](Eigen::Index i) { return elements_[i].cell->value; });
}

Vector ActiveSet::slopes(const Vector& x) const {
  return Vector::NullaryExpr(size(), [&](Eigen::Index i) { return elements_[i].parameter->slope(x[i]); });
}

Vector internal_values(const Vector& natural) {
  const dvector x = to_dvector(natural);
  initial_params::restore_all_values(x, 1);
  initial_params::xinit(x);
  return Vector::Map(x.begin(), x.size());
}

dvector to_dvector(const Vector& x) {
  dvector result(1, x.size());
  std::copy(x.begin(), x.end(), result.begin());
  return result;
}

}  // namespace admb
