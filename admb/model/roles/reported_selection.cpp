#include "admb/model/roles/reported_selection.hpp"

#include <fmt/format.h>

#include <set>

#include "admb/base/error.hpp"
#include "admb/model/reported.hpp"

namespace admb {

ReportedSelection::ReportedSelection(const Selector& selector)
    : selection_(select(selector, DeclaredAs::working_variable)) {
  const DeclaredObject& object = selection_.object;
  if (object.role == DeclaredAs::data)
    throw selector.error(
        fmt::format("{} is data, which has no standard error; name a variable of PARAMETER_SECTION", object.name));

  const std::vector<std::string> listed = reported_names();
  const std::set<std::string> reported(listed.begin(), listed.end());
  const std::vector<std::string> all_names = element_names(object.name, object.value);
  std::erase_if(selection_.places,
                [&](std::size_t place) { return reported.contains(in_r_notation(all_names[place])); });
  for (const std::size_t place : selection_.places) names_.push_back(in_r_notation(all_names[place]));
  if (names_.empty()) return;
  values_.allocate(1, static_cast<int>(names_.size()));
  all().push_back(this);
}

ReportedSelection::~ReportedSelection() { std::erase(all(), this); }

Value ReportedSelection::reported_value() const {
  const std::vector<Cell> cells = elements_in(selection_.object.value_now());
  if (selection_.places.back() >= cells.size())
    throw Error("", fmt::format("-sdreport {0}: the model has made {0} shorter than it was declared", reported_name()));
  for (std::size_t i = 0; i < names_.size(); ++i) values_.begin()[i] = cells[selection_.places[i]];
  return values_;
}

}  // namespace admb
