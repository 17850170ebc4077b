#pragma once

#include <algorithm>

#include "admb/model/roles/roles.hpp"

namespace admb {

/// Works out what requests mean for each element, and gives each tie its starting value. Their order matters only among
/// values for one element, of which the last counts. Throws, naming the selector, if a request cannot be met.
[[nodiscard]] Roles::Assignments assign_roles(const std::vector<RoleRequest>& requests);

/// Throws unless the selector names elements of a parameter.
[[nodiscard]] std::vector<Roles::Place> selected_elements(const Selector& selector);

/// Of two phases, where a negative one never comes.
[[nodiscard]] inline int earlier_phase(int a, int b) { return a < 0 || b < 0 ? std::max(a, b) : std::min(a, b); }

}  // namespace admb
