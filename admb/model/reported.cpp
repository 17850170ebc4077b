#include "admb/model/reported.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/arrays/walk.hpp"
#include "admb/model/declared.hpp"

namespace admb {
namespace {

void add_names(const Value& part, const std::string& start, std::vector<std::string>& names) {
  for (int i = part.storage().indexmin(); i <= part.storage().indexmax(); ++i) {
    if (part.rank() > 1) {
      add_names(part.at(i), fmt::format("{}{},", start, i), names);
    } else {
      names.push_back(fmt::format("{}{}]", start, i));
    }
  }
}

}  // namespace

std::vector<std::string> reported_names() {
  std::vector<std::string> names;
  for (const Reported* each : Reported::all()) {
    const Value reported = each->reported_value();
    if (reported.rank() == 0) {
      names.emplace_back(each->reported_name());
    } else {
      add_names(reported, std::string(each->reported_name()) + '[', names);
    }
  }
  return names;
}

std::vector<Cell> reported_cells() {
  std::vector<Cell> cells;
  for (const Reported* each : Reported::all()) {
    const Value reported = each->reported_value();
    if (reported.rank() == 0) cells.push_back(reported.cell());
    for_each_vector(reported, [&](const Storage& row) {
      cells.insert(cells.end(), run_of<Cell>(row).begin(), run_of<Cell>(row).end());
    });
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
