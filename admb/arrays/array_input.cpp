#include "admb/arrays/array_input.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"

namespace admb {
namespace {

void read_level(cifstream& in, const Value& array, ReadTarget& target) {
  const Storage& storage = array.storage();
  int& index = target.index[target.rank - array.rank()];
  for (int offset = 0; offset < storage.size(); ++offset) {
    index = storage.indexmin() + offset;
    if (array.rank() > 1) {
      read_level(in, array.at(index), target);
      continue;
    }
    set_element(storage, array.kind(), offset,
                {array.kind() == Kind::integer ? in.integer(target) : in.number(target), 0});
  }
}

/// Sets each element to next(T{}), where T is int for integers and double otherwise.
template <class Next>
void fill_each(const Value& array, const Next& next) {
  for_each_vector(array, [&](const Storage& vector) {
    for (int i = 0; i < vector.size(); ++i) {
      set_element(vector, array.kind(), i, {array.kind() == Kind::integer ? next(0) : next(0.0), 0});
    }
  });
}

}  // namespace

void read(std::istream& in, const Value& array, const char* name) {
  if (auto* data = dynamic_cast<cifstream*>(&in)) {
    if (name == nullptr && !data->has_value() && element_count(array) > 0) return assign(array, data->number({}));
    ReadTarget target{name != nullptr ? name : "element ", array.rank()};
    return read_level(*data, array, target);
  }
  fill_each(array, [&](auto number) { return in >> number, number; });
}

void read_binary(uistream& in, const Value& array) {
  fill_each(array, [&](auto number) { return in >> number, number; });
}

void read_table(dmatrix& table, const char* file, const char* name) {
  cifstream in(file);
  if (!in) throw Error(fmt::format("cannot read the table {}: the file {} is missing or unreadable", name, file));
  std::vector<std::vector<double>> rows;
  for (ReadTarget target{name, 2}; in.has_value();) {
    std::vector<double>& row = rows.emplace_back();
    target.index[0] = static_cast<int>(rows.size());
    do {
      target.index[1] = static_cast<int>(row.size()) + 1;
      row.push_back(in.number(target));
    } while (!in.line_ends_before_value());
  }
  table.allocate(1, rows.size());
  for (int i = 1; i <= table.indexmax(); ++i) {
    table(i).allocate(1, rows[i - 1].size());
    std::ranges::copy(rows[i - 1], table(i).begin());
  }
}

void fill_from_text(const Value& array, const char* text) {
  const std::string_view list = text;
  std::vector<double> numbers;
  if (list.find('{') == std::string_view::npos) {  // Then it names a file.
    cifstream in(text);
    if (!in) throw Error(fmt::format("\"{}\" is neither a list in braces nor a file that can be read", text));
    while (in.has_value()) numbers.push_back(in.number({}));
  } else {
    for (std::size_t at = 0; (at = list.find_first_not_of("{},+ \t\r\n", at)) != std::string_view::npos;) {
      const auto [stop, problem] = fast_float::from_chars(text + at, text + list.size(), numbers.emplace_back());
      if (problem != std::errc()) throw Error(fmt::format("expected a number at character {} of \"{}\"", at + 1, text));
      at = stop - text;
    }
  }
  if (array.rank() == 1 && !array.storage()) {
    const_cast<Storage&>(array.storage()).allocate_vector(array.kind(), 1, static_cast<int>(numbers.size()));
  }
  if (numbers.size() != element_count(array)) {
    throw Error(
        fmt::format("the array has {} elements, but \"{}\" holds {}", element_count(array), text, numbers.size()));
  }
  const double* next = numbers.data();
  fill_each(array, [&](auto /*type*/) { return *next++; });
}

}  // namespace admb
