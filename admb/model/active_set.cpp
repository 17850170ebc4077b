#include "admb/model/active_set.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace admb {
namespace {

void add_elements(const initial_params& parameter, const Value& part, const std::string& indices,
                  std::vector<ActiveSet::Element>& elements) {
  const Storage& storage = part.storage();
  for (int i = storage.indexmin(); i <= storage.indexmax(); ++i) {
    if (part.rank() > 1) {
      add_elements(parameter, part.at(i), fmt::format("{}{},", indices, i), elements);
    } else {
      elements.push_back({&parameter, storage.run<Cell>() + storage.offset(i),
                          fmt::format("{}({}{})", parameter.label(), indices, i)});
    }
  }
}

}  // namespace

std::vector<initial_params*> estimated_parameters() {
  std::vector<initial_params*> estimated;
  std::ranges::copy_if(initial_params::varsptr, std::back_inserter(estimated), &initial_params::is_estimated);
  return estimated;
}

std::vector<ActiveSet::Element> ActiveSet::elements_of(const std::vector<initial_params*>& parameters) {
  std::vector<Element> elements;
  for (const initial_params* parameter : parameters) {
    if (parameter->contents().rank() == 0) {
      elements.push_back({parameter, parameter->cells()[0], parameter->label()});
    } else {
      add_elements(*parameter, parameter->contents(), "", elements);
    }
  }
  return elements;
}

ActiveSet::ActiveSet() : elements_(elements_of(estimated_parameters())) {
  const dvector x(1, elements_.size());
  initial_params::xinit(x);
  start_ = Vector::Map(x.begin(), x.size());
}

std::string ActiveSet::Element::name_in_r() const {
  std::string result;
  for (const char c : name) {
    const bool opens = c == '(' || c == '[';
    if (opens && result.ends_with(']')) {
      result.back() = ',';
    } else {
      result += opens ? '[' : c == ')' ? ']' : c;
    }
  }
  return result;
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
