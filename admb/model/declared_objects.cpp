#include "admb/model/declared_objects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"

namespace admb {
namespace {

struct ListedObject {
  std::string name;
  DeclaredAs role;
  const void* object;
  Value (*value_of)(const void*);
  void* single = nullptr;
  Kind kind_of_single = Kind::variable;

  [[nodiscard]] DeclaredObject described() const {
    const Value value = value_of(object);
    return {name,  role, value, std::bind_front(value_of, object), single != nullptr ? kind_of_single : value.kind(),
            single};
  }
};

/// By order of declaration. It is never destroyed, since a model's global objects may leave it at any time.
std::map<std::size_t, ListedObject>& listed_objects() {
  static auto* const objects = new std::map<std::size_t, ListedObject>;
  return *objects;
}

/// The indices at which `part` lies within `whole`, as "2,5"; empty for the whole itself.
std::optional<std::string> indices_of(const Storage& part, const Value& whole) {
  if (whole.rank() == 0) return std::nullopt;
  const Storage& storage = whole.storage();
  const bool is_shallow_copy = part.size() > 0 && part.run<void>() == storage.run<void>() &&
                               part.size() == storage.size() && part.indexmin() == storage.indexmin();
  if (&storage == &part || is_shallow_copy) return "";
  for (int i = storage.indexmin(); whole.rank() > 1 && i <= storage.indexmax(); ++i) {
    if (const auto inner = indices_of(part, whole.at(i)))
      return fmt::format("{}{}{}", i, inner->empty() ? "" : ",", *inner);
  }
  return std::nullopt;
}

void add_names(const Value& part, const std::string& start, std::vector<std::string>& names) {
  for (int i = part.storage().indexmin(); i <= part.storage().indexmax(); ++i) {
    if (part.rank() > 1) {
      add_names(part.at(i), fmt::format("{}{},", start, i), names);
    } else {
      names.push_back(fmt::format("{}{})", start, i));
    }
  }
}

/// The local arrays that the running line indexes.
std::string local_arrays_here() {
  const std::string_view table = local_arrays_by_line;
  const std::string key = fmt::format(";{}:", static_cast<unsigned>(template_line));
  const std::size_t at = table.find(key);
  if (at == std::string_view::npos) return "";
  const std::string_view rest = table.substr(at + key.size());
  return std::string(rest.substr(0, rest.find(';')));
}

std::string name_in_template(const Storage& array) {
  for (const DeclaredObject& object : declared_objects()) {
    if (const auto indices = indices_of(array, object.value))
      return indices->empty() ? object.name : fmt::format("{}({})", object.name, *indices);
  }
  return local_arrays_here();
}

}  // namespace

const char* local_arrays_by_line = "";

void Listing::enter(const char* name, DeclaredAs role, const void* object, Value (*value_of)(const void*)) {
  static std::size_t last_number = 0;
  if (number_ == 0) number_ = ++last_number;
  ListedObject& listed = listed_objects()[number_];
  // A model that gives an array its bounds later, with allocate(), seldom repeats the name.
  listed = {*name != '\0' ? name : listed.name, role, object, value_of};
  name_of_array = name_in_template;
}

void Listing::note_single(const void* address, Kind kind) const {
  ListedObject& listed = listed_objects()[number_];
  listed.single = const_cast<void*>(address);
  listed.kind_of_single = kind;
}

Listing::~Listing() {
  if (number_ != 0) listed_objects().erase(number_);
}

std::vector<DeclaredObject> declared_objects() {
  std::vector<DeclaredObject> objects;
  for (const auto& [number, each] : listed_objects()) objects.push_back(each.described());
  return objects;
}

std::optional<DeclaredObject> last_declared() {
  if (listed_objects().empty()) return std::nullopt;
  return listed_objects().rbegin()->second.described();
}

bool is_reported(const std::string& name) {
  return std::ranges::any_of(Reported::all(), [&](const Reported* each) { return name == each->reported_name(); });
}

std::string shape_of(const Value& array) {
  if (array.rank() == 0) return "number";
  if (element_count(array) == 0) return "empty";
  std::string shape;
  std::vector<const Storage*> level{&array.storage()};
  for (int depth = 1; depth <= array.rank(); ++depth) {
    const int low = level[0]->indexmin(), high = level[0]->indexmax();
    bool is_ragged = false;
    std::vector<const Storage*> below;
    for (const Storage* part : level) {
      is_ragged = is_ragged || part->indexmin() != low || part->indexmax() != high;
      if (depth == array.rank()) continue;
      for (const Storage& row : rows_of(*part)) below.push_back(&row);
    }
    shape += (depth > 1 ? "," : "") + (is_ragged ? std::string("*") : fmt::format("{}:{}", low, high));
    level = std::move(below);
  }
  return shape;
}

std::vector<std::string> element_names(const std::string& name, const Value& object) {
  if (object.rank() == 0) return {name};
  std::vector<std::string> names;
  add_names(object, name + '(', names);
  return names;
}

std::string in_r_notation(std::string_view name) {
  std::string result;
  for (const char c : name) {
    const bool opens = c == '(' || c == '[';
    if (opens && result.ends_with(']')) {
      result.back() = ',';
    } else {
      result += opens ? '[' : c == ')' ? ']' : c;
    }
  }
  return result;
}

std::vector<Cell> elements_in(const Value& object) {
  if (object.rank() == 0) return {object.cell()};
  std::vector<Cell> cells;
  for_each_vector(object, [&](const Storage& row) {
    for (int i = 0; i < row.size(); ++i) cells.push_back(element(row, object.kind(), i));
  });
  return cells;
}

Cell* cell_of(const DeclaredObject& object, std::size_t place) {
  auto* found = static_cast<Cell*>(object.single);
  std::size_t first = 0;
  for_each_vector(object.value_now(), [&](const Storage& row) {
    if (place >= first && place < first + row.size()) found = row.run<Cell>() + (place - first);
    first += row.size();
  });
  return found;
}

void set_elements(const DeclaredObject& object, const std::map<std::size_t, double>& values) {
  if (object.single != nullptr) {
    const double value = values.at(0);
    if (object.kind == Kind::integer) *static_cast<int*>(object.single) = static_cast<int>(value);
    if (object.kind == Kind::number) *static_cast<double*>(object.single) = value;
    if (object.kind == Kind::variable) *static_cast<Cell*>(object.single) = {value, 0};
  }
  auto next = values.begin();
  std::size_t first = 0;
  for_each_vector(object.value_now(), [&](const Storage& row) {
    for (; next != values.end() && next->first < first + row.size(); ++next)
      set_element(row, object.kind, next->first - first, {next->second, 0});
    first += row.size();
  });
}

}  // namespace admb
