// Where a parameter's starting values come from: a binary file, a text file, INITIALIZATION_SECTION, or its bounds.
#include "admb/model/starting_values.hpp"

#include <fmt/format.h>

#include <map>
#include <unordered_map>
#include <utility>

#include "admb/base/error.hpp"
#include "admb/base/input/labels.hpp"
#include "admb/base/warnings.hpp"
#include "admb/model/declared_objects.hpp"
#include "admb/model/parameters.hpp"

using admb::Cell;

namespace {

struct FileValues {
  std::string file;
  std::map<std::string, std::vector<double>> as_read;  ///< By parameter.
  std::unordered_map<std::string, double> given;       ///< By element, from start_from().
  std::string file_of_given;
};

FileValues& file_values() {
  static FileValues values;
  return values;
}

}  // namespace

admb::NamedStartingValues admb::starting_values_from_file() {
  NamedStartingValues all{file_values().file};
  for (const initial_params* parameter : initial_params::varsptr) {
    const std::vector<double>& values = file_values().as_read[parameter->label()];
    const std::vector<std::string> names = element_names(parameter->label(), parameter->contents());
    if (values.size() != names.size()) continue;
    all.names.insert(all.names.end(), names.begin(), names.end());
    all.values.insert(all.values.end(), values.begin(), values.end());
  }
  return all;
}

void admb::start_from(const NamedStartingValues& values) {
  file_values().file_of_given = values.file;
  for (std::size_t i = 0; i < values.names.size(); ++i) file_values().given[values.names[i]] = values.values[i];
}

void initial_params::find_starting_values() {
  if (ad_comm::global_bparfile == nullptr && ad_comm::global_parfile == nullptr) return take_declared_start();
  FileValues& known = file_values();
  known.file = ad_comm::global_bparfile != nullptr ? "" : std::string(ad_comm::global_parfile->get_file_name());
  if (known.given.empty() || known.file != known.file_of_given) {
    read_starting_values();
  } else {
    const admb::WarningListener of_unused_values([](const std::string& /*text*/, const std::string& /*place*/) {});
    take_declared_start();
    const std::vector<std::string> names = admb::element_names(label(), contents());
    const std::vector<Cell*> own = cells();
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (const auto value = known.given.find(names[i]); value != known.given.end()) own[i]->value = value->second;
    }
  }
  std::vector<double>& kept = known.as_read[label()];
  kept.clear();
  for (const Cell* cell : cells()) kept.push_back(cell->value);
}

void initial_params::read_starting_values() {
  if (ad_comm::global_bparfile != nullptr) {
    for (Cell* cell : cells()) *ad_comm::global_bparfile >> cell->value;
    if (!*ad_comm::global_bparfile)
      throw admb::Error(fmt::format("the binary file of starting values ends before {} is complete", label()));
    return;
  }
  if (size_count() > 0) admb::check_label(*ad_comm::global_parfile, label());
  if (single() != nullptr) {
    single()->value = ad_comm::global_parfile->number({label()});
  } else {
    admb::read(*ad_comm::global_parfile, contents(), label());
  }
}

void initial_params::take_declared_start() {
  const double middle = (minb + maxb) / 2;
  if (single() != nullptr && start_ && start_->rank() > 0)
    throw admb::Error(fmt::format("{} is one number, but its starting value is an array", label()));
  if (single() != nullptr) *single() = {start_ ? start_->cell().value : middle, 0};
  if (single() == nullptr && size_count() > 0) assign(contents(), start_.value_or(middle));
  bool has_warned = false;
  for (Cell* cell : cells()) {
    if (!is_bounded() || (cell->value > minb && cell->value < maxb) || cell->value == middle) continue;
    if (!std::exchange(has_warned, true)) {
      admb::warn(
          fmt::format("the starting value of {}, {}, is not inside its bounds ({}, {}), so their midpoint, {}, is used",
                      label(), cell->value, minb, maxb, middle),
          admb::template_location());
    }
    cell->value = middle;
  }
}
