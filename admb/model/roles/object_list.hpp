#pragma once

#include <string>
#include <vector>

namespace admb {

/// A line of -names, in words. What does not apply is empty.
struct ObjectSummary {
  std::string name;  ///< As a selector takes it.
  std::string shape, bounds, phase, role;
  std::string value;  ///< Of a single number.
};

/// The parameters, the variables and then the data. A list of parameters has a line for each member, and an array whose
/// elements differ in role has a further line for each run of like ones.
[[nodiscard]] std::vector<ObjectSummary> summarise_objects();

}  // namespace admb
