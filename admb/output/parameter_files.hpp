#pragma once

#include <optional>
#include <string>

/// ADMB 13.2's files of the values that the parameters hold now, to the byte. docs/files.md gives the layouts.
namespace admb {

/// What a .par file holds.
[[nodiscard]] std::string parameter_text();
/// The current phase's .par and .bar: both or neither.
void write_parameters();

/// The objective in the first line of a .par file; nothing if there is none.
[[nodiscard]] std::optional<double> read_objective(const std::string& file);

/// Exactly printf's %#.*g, which keeps its trailing zeros.
[[nodiscard]] std::string with_digits(int digits, double value);

}  // namespace admb
