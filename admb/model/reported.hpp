#pragma once

#include <string>
#include <vector>

#include "admb/tape/cell.hpp"

/// The elements of the sdreport objects, in the order declared.
namespace admb {

/// As R writes them: a, v[1] or m[1,2].
[[nodiscard]] std::vector<std::string> reported_names();
/// What they hold now.
[[nodiscard]] std::vector<Cell> reported_cells();
[[nodiscard]] std::vector<double> reported_values();

}  // namespace admb
