#pragma once

#include <string>
#include <vector>

namespace admb {

struct Scenario {
  static constexpr std::size_t most = 10000;

  std::string name;
  std::vector<std::string> words;  ///< Its flags and their values.
  std::string place;               ///< The file and line.
};

/// Reads a table with the columns name and flags, as a spreadsheet, R or an editor saves it. Throws, giving the line,
/// if a row cannot be understood or repeats a name.
[[nodiscard]] std::vector<Scenario> read_scenarios(const std::string& file);

}  // namespace admb
