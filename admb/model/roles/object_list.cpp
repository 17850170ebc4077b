#include "admb/model/roles/object_list.hpp"

#include <fmt/format.h>

#include "admb/model/roles/roles.hpp"

namespace admb {
namespace {

ObjectSummary summary_of(std::string name, const Value& value, std::string role) {
  return {.name = std::move(name),
          .shape = shape_of(value),
          .role = std::move(role),
          .value = value.rank() == 0 ? fmt::format("{:g}", value.cell().value) : ""};
}

std::string role_of(Roles::Place element) {
  if (roles().phase_of(element) < 0) return "fixed";
  if (roles().follows_another(element)) return "tied to " + name_of(*roles().assignment_of(element).leader);
  if (roles().is_random(element)) return "random";
  return element.parameter->is_centred() ? "estimated, centred" : "estimated";
}

void add_parameter(const initial_params& parameter, std::vector<ObjectSummary>& lines) {
  ObjectSummary whole = summary_of(parameter.label(), parameter.contents(), "");
  if (parameter.is_bounded()) whole.bounds = fmt::format("{:g} to {:g}", parameter.minb, parameter.maxb);
  whole.phase = std::to_string(roles().phase_of(parameter));

  std::vector<std::size_t> run_starts{0};
  const std::size_t count = parameter.size_count();
  for (std::size_t i = 1; roles().changes(parameter) && i < count; ++i) {
    const Roles::Place here{&parameter, i}, before{&parameter, i - 1};
    if (roles().assignment_of(here) != roles().assignment_of(before) ||
        roles().follows_another(here) != roles().follows_another(before))
      run_starts.push_back(i);
  }
  whole.role = run_starts.size() == 1 ? role_of({&parameter, 0}) : "by element:";
  lines.push_back(std::move(whole));
  if (run_starts.size() == 1) return;

  const std::vector<std::string> names = element_names(parameter.label(), parameter.contents());
  run_starts.push_back(count);
  for (std::size_t run = 0; run + 1 < run_starts.size(); ++run) {
    const std::size_t first = run_starts[run], last = run_starts[run + 1] - 1;
    lines.push_back({.name = "  " + names[first] + (last > first ? " to " + names[last] : ""),
                     .phase = std::to_string(roles().phase_of({&parameter, first})),
                     .role = role_of({&parameter, first}),
                     .value = last > first ? "" : fmt::format("{:g}", parameter.cells()[first]->value)});
  }
}

}  // namespace

std::vector<ObjectSummary> summarise_objects() {
  std::vector<ObjectSummary> lines;
  for (const initial_params* parameter : initial_params::varsptr) add_parameter(*parameter, lines);
  const std::vector<DeclaredObject> objects = declared_objects();
  for (const DeclaredObject& object : objects) {
    if (object.role != DeclaredAs::working_variable && object.role != DeclaredAs::objective) continue;
    const char* role = is_reported(object.name) ? "sdreport" : "variable";
    lines.push_back({.name = object.name,
                     .shape = shape_of(object.value),
                     .role = object.role == DeclaredAs::objective ? "objective" : role});
  }
  for (const DeclaredObject& object : objects) {
    if (object.role == DeclaredAs::data) lines.push_back(summary_of(object.name, object.value, "data"));
  }
  std::erase_if(lines, [](const ObjectSummary& line) { return line.name.empty(); });
  return lines;
}

}  // namespace admb
