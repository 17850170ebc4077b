// Where a parameter's starting values come from: a binary file, a text file, INITIALIZATION_SECTION, or its bounds.
#include <fmt/format.h>

#include <utility>

#include "admb/base/error.hpp"
#include "admb/base/input/labels.hpp"
#include "admb/model/parameters.hpp"

using admb::Cell;

void initial_params::find_starting_values() {
  if (ad_comm::global_bparfile != nullptr) {
    for (Cell* cell : cells()) *ad_comm::global_bparfile >> cell->value;
    if (!*ad_comm::global_bparfile)
      throw admb::Error(fmt::format("the binary file of starting values ends before {} is complete", label()));
    return;
  }
  if (ad_comm::global_parfile != nullptr) {
    if (size_count() > 0) admb::check_label(*ad_comm::global_parfile, label());
    if (single() != nullptr) {
      single()->value = ad_comm::global_parfile->number({label()});
    } else {
      admb::read(*ad_comm::global_parfile, contents(), label());
    }
    return;
  }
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
