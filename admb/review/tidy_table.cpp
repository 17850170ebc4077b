#include "admb/review/tidy_table.hpp"

#include <unordered_map>
#include <unordered_set>

#include "admb/analysis/quantities.hpp"

namespace admb {
namespace {

const char* word_for(Roles::Use use) {
  if (use == Roles::Use::estimated) return "estimated";
  if (use == Roles::Use::integrated) return "random";
  return use == Roles::Use::tied ? "tied" : "fixed";
}

}  // namespace

std::vector<Quantity> effect_quantities(const Findings& found) {
  std::vector<Quantity> effects;
  for (const ActiveSet::Element& element : ActiveSet::elements_that_are(Roles::Use::integrated)) {
    Quantity& each = effects.emplace_back(quantity_of(element));
    if (found.has_errors())
      each.error = found.uncertainty->errors[std::ssize(found.parameters()) + std::ssize(effects) - 1];
  }
  return effects;
}

std::vector<TidyRow> tidy_table(const Findings& found, const std::vector<Quantity>& tracked) {
  std::unordered_map<std::string_view, double> errors;
  for (const std::vector<Quantity>* known : {&found.parameters(), &found.effects}) {
    for (const Quantity& each : *known) errors[each.name] = each.error;
  }
  std::vector<TidyRow> rows;
  for (const initial_params* parameter : initial_params::varsptr) {
    for (const ActiveSet::Element& element : ActiveSet::elements_of(*parameter)) {
      TidyRow& row = rows.emplace_back(TidyRow{quantity_of(element), word_for(roles().use_of(element.place()))});
      const std::optional<Roles::Place> leader = roles().assignment_of(element.place()).leader;
      const auto error = errors.find(leader ? in_r_notation(name_of(*leader)) : row.quantity.name);
      if (error != errors.end()) row.quantity.error = error->second;
    }
  }
  for (const Quantity& each : found.derived()) rows.push_back({each, "sdreport"});
  std::unordered_set<std::string> listed;
  for (const TidyRow& row : rows) listed.insert(row.quantity.name);
  for (const Quantity& each : tracked) {
    if (!listed.contains(each.name)) rows.push_back({each, "tracked"});
  }
  return rows;
}

}  // namespace admb
