#pragma once

#include <string>
#include <vector>

namespace admb {

/// The starting values that a .pin or .bin file has given, by element. Those files hold bare numbers, so a run whose
/// arrays are shorter, as in a peel, would take them for the wrong elements. It takes these in their place.
struct NamedStartingValues {
  std::string file;  ///< Empty for a binary one.
  std::vector<std::string> names;
  std::vector<double> values;

  template <class Archive>
  void store(Archive& archive) {
    archive(file, names, values);
  }
};

/// As they were read, whatever the parameters hold now. It has no names if no file was read.
[[nodiscard]] NamedStartingValues starting_values_from_file();

/// Parameters that are declared from now on, and would read that same file, take these. An element that they lack
/// starts as it would with no file.
void start_from(const NamedStartingValues& values);

}  // namespace admb
