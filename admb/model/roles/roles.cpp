#include "admb/model/roles/roles.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/base/error.hpp"
#include "admb/model/roles/assign.hpp"

namespace admb {

Roles& roles() {
  static Roles in_force;
  return in_force;
}

Roles::Roles(const std::vector<RoleRequest>& requests) : assigned_(assign_roles(requests)) {
  for (initial_params* parameter : initial_params::varsptr) {
    if (!changes(*parameter)) continue;
    const std::vector<Assignment>& elements = assigned_.at(parameter);
    if (parameter->is_centred() && std::ranges::any_of(elements, &Assignment::is_random)) {
      parameter->stop_centring();
      uncentred_.emplace_back(parameter->label());
    }
  }
  complete_values(dvariable());
}

const Roles::Assignment& Roles::assignment_of(Place element) const {
  static const Assignment none;
  const auto found = assigned_.find(element.parameter);
  return found == assigned_.end() ? none : found->second.at(element.index);
}

std::size_t Roles::count_of(bool Assignment::*role) const {
  std::size_t count = 0;
  for (const auto& [parameter, elements] : assigned_) {
    for (std::size_t i = 0; i < elements.size(); ++i) {
      if (elements[i].*role && !elements[i].fixed_at && !follows_another({parameter, i})) ++count;
    }
  }
  return count;
}

int Roles::phase_of(Place element) const {
  const Assignment& assignment = assignment_of(element);
  if (assignment.fixed_at) return -1;
  const int declared = assignment.leader ? assignment.phase_of_tie : element.parameter->phase_start;
  return declared < 0 && assignment.is_freed ? initial_params::max_number_phases : declared;
}

int Roles::phase_of(const initial_params& parameter) const {
  if (!changes(parameter)) return parameter.phase_start;
  int earliest = -1;
  for (std::size_t i = 0; i < assigned_.at(&parameter).size(); ++i)
    earliest = earlier_phase(earliest, phase_of({&parameter, i}));
  return earliest;
}

bool Roles::is_random(Place element) const {
  return element.parameter->is_random() || assignment_of(element).is_random;
}

bool Roles::follows_another(Place element) const { return assignment_of(element).leader.value_or(element) != element; }

Roles::Use Roles::use_of(Place element) const {
  const int phase = phase_of(element);
  if (phase < 0 || phase > initial_params::current_phase) return Use::held;
  if (penalises_effects_ && assignment_of(element).is_freed) return Use::held;
  if (follows_another(element)) return Use::tied;
  const bool counts_as_parameter = penalises_effects_ || initial_params::effects_are_parameters();
  return is_random(element) && !counts_as_parameter ? Use::integrated : Use::estimated;
}

bool Roles::moves(const initial_params& parameter) const {
  if (!changes(parameter)) return parameter.is_in_phase();
  for (std::size_t i = 0; i < assigned_.at(&parameter).size(); ++i) {
    if (use_of({&parameter, i}) != Use::held) return true;
  }
  return false;
}

std::vector<Cell*> Roles::cells_of(const initial_params& parameter, Use use) const {
  if (!changes(parameter)) return use_of({&parameter, 0}) == use ? parameter.cells() : std::vector<Cell*>();
  std::vector<Cell*> chosen;
  const std::vector<Cell*> all = parameter.cells();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (use_of({&parameter, i}) == use) chosen.push_back(all[i]);
  }
  return chosen;
}

void Roles::complete_values(const prevariable& penalty) const {
  if (are_the_templates()) return;
  std::map<const initial_params*, std::vector<Cell*>> cells;
  for (const auto& [parameter, elements] : assigned_) cells[parameter] = parameter->cells();
  for (const auto& [parameter, elements] : assigned_) {
    const std::vector<Cell*>& own = cells[parameter];
    for (std::size_t i = 0; i < elements.size(); ++i) {
      if (const std::optional<double> value = elements[i].fixed_at) {
        *own.at(i) = {*value, 0};
      } else if (const std::optional<Place> leader = elements[i].leader) {
        *own.at(i) = *cells[leader->parameter].at(leader->index);
      }
    }
  }
  // In the order declared, so that the penalties add up alike in every run.
  for (const initial_params* parameter : initial_params::varsptr) {
    if (parameter->is_centred() && changes(*parameter)) centre(*parameter, penalty);
  }
}

/// The whole vector sums to zero, and the elements that move take all of the shift.
void Roles::centre(const initial_params& dev_vector, const prevariable& penalty) const {
  std::vector<Cell*> moving = cells_of(dev_vector, Use::estimated);
  std::ranges::copy(cells_of(dev_vector, Use::tied), std::back_inserter(moving));
  if (moving.empty()) return;
  dvariable total = 0.0;
  for (Cell* cell : dev_vector.cells()) total += prevariable(cell);
  const dvariable shift = total / static_cast<double>(moving.size());
  prevariable(&penalty.cell()) += initial_params::centring_weight * shift * shift;
  for (Cell* cell : moving) prevariable{cell} -= shift;
}

void Roles::require_given_values() const {
  for (const auto& [parameter, elements] : assigned_) {
    const std::vector<Cell*> cells = parameter->cells();
    for (std::size_t i = 0; i < elements.size(); ++i) {
      if (!elements[i].has_given_value || cells.at(i)->value == *elements[i].fixed_at) continue;
      throw Error("", fmt::format("-fix cannot hold {} at {}, because PROCEDURE_SECTION sets it to {}\nhint: the model "
                                  "takes its value from elsewhere when it is not estimated; change it there",
                                  name_of({parameter, i}), *elements[i].fixed_at, cells[i]->value));
    }
  }
}

std::string name_of(Roles::Place element) {
  return element_names(element.parameter->label(), element.parameter->contents())[element.index];
}

}  // namespace admb
