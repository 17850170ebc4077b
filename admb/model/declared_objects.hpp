#pragma once

#include <functional>
#include <map>
#include <optional>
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
  std::function<Value()> value_now;
  Kind kind;
  void* single;  ///< Where a single value of that kind lives; null for an array.
};

/// Every number, variable and array that has been declared and still exists, in order. A list of parameters, such as an
/// init_number_vector, is one array. Keeping this list costs a running model nothing.
[[nodiscard]] std::vector<DeclaredObject> declared_objects();

/// The last of those.
[[nodiscard]] std::optional<DeclaredObject> last_declared();
/// Whether an sdreport object has this name.
[[nodiscard]] bool is_reported(const std::string& name);

/// "1990:2000,1:8", with a star for a range that differs between rows; or "number", or "empty".
[[nodiscard]] std::string shape_of(const Value& array);
/// Of an object's elements, last index fastest: a, v(1) or m(1,2).
[[nodiscard]] std::vector<std::string> element_names(const std::string& name, const Value& object);
/// Such a name as R writes it: v[1], m[1,2], or for list[1](2) list[1,2].
[[nodiscard]] std::string in_r_notation(std::string_view name);
/// What those elements hold.
[[nodiscard]] std::vector<Cell> elements_in(const Value& object);

/// Where one of them lives, in an object of variables.
[[nodiscard]] Cell* cell_of(const DeclaredObject& object, std::size_t place);
/// Gives some of them these values, by their places.
void set_elements(const DeclaredObject& object, const std::map<std::size_t, double>& values);

}  // namespace admb
