#include "admb/cli/session/value_list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <map>
#include <set>

#include "admb/arrays/walk.hpp"
#include "admb/base/files.hpp"
#include "admb/base/input/data_list.hpp"
#include "admb/base/spelling.hpp"
#include "admb/cli/session/frame.hpp"
#include "admb/cli/session/packed_array.hpp"
#include "admb/model/roles/selector.hpp"

namespace admb {
namespace {

/// It has either a packed array or texts.
struct ListedValue {
  std::vector<double> packed;
  std::vector<std::string> texts;
};

std::map<std::string, ListedValue> read_value_list(const std::string& file) {
  std::ifstream in(input_path(file), std::ios::binary);
  if (!in) throw Error("", fmt::format("cannot read the list of values {}", file));
  const auto source = [&](char* bytes, std::size_t count) {
    return in.read(bytes, static_cast<std::streamsize>(count)).good();
  };
  std::map<std::string, ListedValue> values;
  while (std::optional<Frame> frame = Frame::read(source)) {
    const std::vector<std::string> lines = frame->lines();
    if (values.contains(lines[0])) throw Error("", fmt::format("{} is given twice", lines[0]));
    values[lines[0]] = {std::move(frame->numbers), {lines.begin() + 1, lines.end()}};
  }
  return values;
}

std::vector<double> checked_elements(const ListedValue& given, const Value& declared, bool holds_integers,
                                     const std::string& name) {
  if (given.packed.empty()) throw Error(fmt::format("{} needs numbers, and was given text", name));
  std::vector<double> elements = unpack_like(given.packed, declared, name);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const double value = elements[i];
    if (!std::isfinite(value)) {
      throw Error(
          fmt::format("{} is {}\nhint: a model has no marker for a missing value; give a code such as -1, and "
                      "test for it in the model",
                      element_names(name, declared)[i], std::isnan(value) ? "missing (NA or NaN)" : "infinite"));
    }
    if (holds_integers && (value != std::floor(value) || std::fabs(value) > INT_MAX)) {
      throw Error(fmt::format("{} is {}, but it is declared as an integer, which is whole and at most {}",
                              element_names(name, declared)[i], value, INT_MAX));
    }
  }
  return elements;
}

class DataFromList final : public DataList {
 public:
  explicit DataFromList(const std::string& file) : values_(read_value_list(file)) {}

  double number(const char* name) override { return checked_elements(take(name), 0, false, name)[0]; }
  int integer(const char* name) override { return static_cast<int>(checked_elements(take(name), 0, true, name)[0]); }

  std::vector<std::string> texts(const char* name, std::size_t count) override {
    const ListedValue& given = take(name);
    if (!given.packed.empty() && count > 0) throw Error(fmt::format("{} needs text, and was given numbers", name));
    if (given.texts.size() != count)
      throw Error(fmt::format("{} needs {} of text, and was given {}", name,
                              count == 1 ? "one piece" : fmt::format("{} pieces", count), given.texts.size()));
    return given.texts;
  }

  void require_room(const char* name, double count) override {
    constexpr double harmless = 1e7;  // Below this, the array is made, and the message can give its shape.
    if (count > harmless && count > static_cast<double>(take(name).packed.size()))
      throw Error(fmt::format("{} needs {:.0f} values, and was given fewer; check the sizes before it", name, count));
  }

  void fill(const char* name, const Value& array) override {
    if (element_count(array) == 0 && !values_.contains(name)) return;
    const std::vector<double> elements = checked_elements(take(name), array, array.kind() == Kind::integer, name);
    const double* next = elements.data();
    for_each_vector(array, [&](const Storage& row) {
      for (int i = 0; i < row.size(); ++i) set_element(row, array.kind(), i, {*next++, 0});
    });
  }

  [[nodiscard]] std::vector<std::string> unused_names() const {
    std::vector<std::string> names;
    for (const auto& [name, value] : values_) {
      if (!taken_.contains(name)) names.push_back(name);
    }
    return names;
  }

 private:
  const ListedValue& take(const std::string& name) {
    if (const auto found = values_.find(name); found != values_.end()) {
      taken_.insert(name);
      return found->second;
    }
    const std::vector<std::string> unused = unused_names();
    const auto distance = [&](const std::string& other) { return edit_distance(lower_case(name), lower_case(other)); };
    const auto nearest = std::ranges::min_element(unused, {}, distance);
    const bool is_misspelt = nearest != unused.end() && distance(*nearest) <= name.size() / 3;
    throw Error(fmt::format("the data have no {}{}", name.empty() ? "value for an object with no name" : name,
                            is_misspelt ? "\nhint: the nearest name among them is " + *nearest : ""));
  }

  std::map<std::string, ListedValue> values_;
  std::set<std::string> taken_;
};

std::optional<DataFromList>& data_from_list() {
  static std::optional<DataFromList> list;
  return list;
}

}  // namespace

void use_data_list(const std::string& file) {
  DataList::use(data_from_list().emplace(file));
  ad_comm::global_datafile = new cifstream(DataList::stream_name);
}

void warn_of_unused_data() {
  const std::vector<std::string> unused =
      data_from_list() ? data_from_list()->unused_names() : std::vector<std::string>();
  if (unused.empty()) return;
  warn(fmt::format("these data are not used, since DATA_SECTION does not read them from its data file: {}",
                   fmt::join(unused, ", ")));
}

void apply_start_list(Problem& problem, const std::string& file) {
  constexpr std::size_t longest_packed_number = 4;  // As a vector: its rank, first index, size and value.
  for (const auto& [name, given] : read_value_list(file)) {
    const std::vector<Selector> selectors = parse_selectors("start:", name);
    const Selector& selector = selectors[0];
    if (selectors.size() > 1 || selector.setting) throw selector.error("give each object a value of its own");
    const auto [object, places] = select(selector, DeclaredAs::parameter);
    if (object.role != DeclaredAs::parameter)
      throw selector.error(object.name + " is not an init_ object of PARAMETER_SECTION");
    const bool is_one_number = given.packed.size() <= longest_packed_number;
    if (!is_one_number && !selector.ranges.empty()) throw selector.error("a name with indices takes one number");
    const std::vector<double> elements = checked_elements(given, is_one_number ? Value(0) : object.value, false, name);
    std::map<std::size_t, double> by_place;
    for (const std::size_t place : places) by_place[place] = elements[is_one_number ? 0 : place];
    set_elements(object, by_place);
  }
  problem.keep_as_start();
}

}  // namespace admb
