#include "admb/review/tracking.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "admb/analysis/quantities.hpp"

namespace admb {
namespace {

/// Where * in the pattern stands for any letters.
bool matches(std::string_view pattern, std::string_view name) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  for (std::size_t next = pattern.find('*'); next != std::string_view::npos; next = pattern.find('*')) {
    const std::size_t found = name.find(pattern.substr(0, next));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + next);
    pattern.remove_prefix(next + 1);
  }
  return name.ends_with(pattern);
}

}  // namespace

Tracker::Tracker(const std::vector<Selector>& selectors, bool may_lack)
    : takes_reported_(selectors.empty()), needs_sd_phase_(selectors.empty()) {
  for (const Selector& selector : selectors) {
    const bool has_wildcard = selector.name.find('*') != std::string::npos;
    if (selector.setting) throw selector.error("it takes no value");
    if (!has_wildcard && !may_lack && select(selector, DeclaredAs::working_variable).object.role == DeclaredAs::data)
      throw selector.error(selector.name + " is data; name a variable of PARAMETER_SECTION");
    const std::size_t before = selections_.size();
    for (DeclaredObject& object : declared_objects()) {
      if (object.role == DeclaredAs::data || object.name.empty() || !matches(selector.name, object.name)) continue;
      needs_sd_phase_ = needs_sd_phase_ || is_reported(object.name);
      std::vector<std::size_t> places = places_within(selector, object.value);
      if (!places.empty()) selections_.push_back({std::move(object), std::move(places)});
    }
    if (selections_.size() == before && !may_lack)
      throw selector.error("no variable of PARAMETER_SECTION matches it\nhint: -names lists them");
  }
}

std::vector<Quantity> Tracker::values() const {
  if (takes_reported_) return reported_quantities();
  std::vector<Quantity> tracked;
  std::set<std::string> taken;
  for (const auto& [object, places] : selections_) {
    const std::vector<std::string> names = element_names(object.name, object.value_now());
    const std::vector<Cell> cells = elements_in(object.value_now());
    for (const std::size_t place : places) {
      if (place < cells.size() && taken.insert(names[place]).second)
        tracked.push_back({in_r_notation(names[place]), cells[place].value});
    }
  }
  return tracked;
}

std::vector<Quantity> track_estimate(Problem& problem, const Findings& found, const Tracker& tracker) {
  if (!found.uncertainty && tracker.needs_sd_phase()) {
    const Problem::SdPhase in_phase;
    problem.return_to(found.estimate);
  }
  std::unordered_map<std::string_view, double> errors;
  for (const std::vector<Quantity>* known : {&found.parameters(), &found.effects, &found.derived()}) {
    for (const Quantity& each : *known) errors[each.name] = each.error;
  }
  std::vector<Quantity> tracked = tracker.values();
  for (Quantity& each : tracked) {
    if (const auto error = errors.find(each.name); error != errors.end()) each.error = error->second;
  }
  return tracked;
}

IndexedName::IndexedName(const std::string& name) : object(name.substr(0, name.find('['))) {
  for (std::size_t at = name.find('['); at != std::string::npos; at = name.find(',', at + 1))
    indices.push_back(std::atoi(name.c_str() + at + 1));
}

}  // namespace admb
