#pragma once

#include <string>

#include "admb/analysis/problem.hpp"

/// Files of values by name, which the R and Python packages write: -data_list and -start_list. docs/protocol.md gives
/// their layout. Each function throws, with the object's name, if a value is missing or a shape is wrong.
namespace admb {

/// Has DATA_SECTION take its values from `file`, where it would read the model's data file.
void use_data_list(const std::string& file);
/// Once the model has read its data: names the values of that list which it did not take.
void warn_of_unused_data();

/// Makes the values in `file` those from which the parameters start. One number serves for a whole array.
void apply_start_list(Problem& problem, const std::string& file);

}  // namespace admb
