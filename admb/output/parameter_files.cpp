#include "admb/output/parameter_files.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdio>

#include "admb/arrays/walk.hpp"
#include "admb/base/files.hpp"
#include "admb/model/file_names.hpp"
#include "admb/model/procedure.hpp"
#include "admb/model/roles/model_view.hpp"
#include "admb/output/binary.hpp"

namespace admb {

std::string with_digits(int digits, double value) {
  std::array<char, 40> text{};
  return {text.data(), static_cast<std::size_t>(std::snprintf(text.data(), text.size(), "%#.*g", digits, value))};
}

std::string parameter_text() {
  int digits = 15;
  std::string text =
      fmt::format("# Number of parameters = {} Objective function value = {}  Maximum gradient component = {}\n",
                  initial_params::nvarcalc(), with_digits(digits, declared_objective()),
                  with_digits(digits, objective_function_value::gmax));
  for (const initial_params* parameter : initial_params::varsptr) {
    if (parameter->size_count() == 0) continue;
    const Value contents = parameter->contents();
    text += fmt::format("# {}:\n", parameter->label());
    if (contents.rank() == 0) {
      digits = 12;  // ADMB never goes back to 15.
      text += with_digits(digits, contents.cell().value) + '\n';
    }
    for_each_vector(contents, [&](const Storage& row) {
      for (const Cell cell : run_of<Cell>(row)) text += ' ' + with_digits(digits, cell.value);
      text += '\n';
    });
  }
  return text;
}

void write_parameters() {
  std::string bytes;
  for (const initial_params* parameter : initial_params::varsptr) {
    for (const Cell* cell : parameter->cells()) bytes += bytes_of({&cell->value, 1});
  }
  write_files({{model_file(phase_extension("par")), parameter_text()}, {model_file(phase_extension("bar")), bytes}});
}

std::optional<double> read_objective(const std::string& file) {
  constexpr int words_before = 10;
  std::ifstream in(file);
  std::string word;
  for (int i = 0; i < words_before; ++i) in >> word;
  double objective = 0;
  return word == "=" && in >> objective ? std::optional(objective) : std::nullopt;
}

}  // namespace admb

void save_gradients(const dvector& gradients) {
  const std::vector<admb::ActiveSet::Element> elements = admb::counted_elements();
  std::size_t width = 7;
  for (const auto& element : elements) width = std::max(width, element.name.size());
  std::string text = "ParName   Value   Gradient\n";
  int next = gradients.indexmin();
  for (const auto& element : elements)
    text += fmt::format("{:{}} {:12.6g} {:12.6g}\n", element.name, width, element.cell->value, gradients(next++));
  admb::write_file(
      "gradient." + (function_minimizer::last_phase() != 0 ? "dat" : std::to_string(initial_params::current_phase)),
      text);
}
