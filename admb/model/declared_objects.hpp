#pragma once

#include <string>
#include <vector>

#include "admb/model/declared.hpp"

namespace admb {

/// Something that a template declares, in DATA_SECTION if its role is data and otherwise in PARAMETER_SECTION.
struct DeclaredObject {
  std::string name;
  DeclaredAs role;
  /// A single value as it was when the list was made; an array as it is now.
  Value value;
};

/// Every number, variable and array that has been declared and still exists, in order. A list of parameters, such as an
/// init_number_vector, is one array. Keeping this list costs a running model nothing.
[[nodiscard]] std::vector<DeclaredObject> declared_objects();

}  // namespace admb
