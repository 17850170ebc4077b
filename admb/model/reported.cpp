#include "admb/model/reported.hpp"

#include <algorithm>

#include "admb/model/roles/reported_selection.hpp"

namespace admb {

std::vector<std::string> reported_names() {
  std::vector<std::string> names;
  for (const Reported* each : Reported::all()) {
    const auto* selection = dynamic_cast<const ReportedSelection*>(each);
    for (const std::string& name :
         selection != nullptr ? selection->names() : element_names(each->reported_name(), each->reported_value()))
      names.push_back(in_r_notation(name));
  }
  return names;
}

std::vector<Cell> reported_cells() {
  std::vector<Cell> cells;
  for (const Reported* each : Reported::all()) {
    const std::vector<Cell> own = elements_in(each->reported_value());
    cells.insert(cells.end(), own.begin(), own.end());
  }
  return cells;
}

std::vector<double> reported_values() {
  const std::vector<Cell> cells = reported_cells();
  std::vector<double> values(cells.size());
  std::ranges::transform(cells, values.begin(), &Cell::value);
  return values;
}

}  // namespace admb
