#include "admb/model/declared.hpp"

#include <fmt/format.h>

#include <cmath>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"

objective_function_value* objective_function_value::pobjfun = nullptr;
double objective_function_value::gmax = 0;

namespace admb {

cifstream& data_file() {
  if (ad_comm::global_datafile == nullptr)
    throw Error("there is no data file to read this from: the model has closed it");
  return *ad_comm::global_datafile;
}

std::size_t take_shape(const Value& array, const char* name, const Value* arguments, std::size_t count) {
  if (array.rank() == 0 || count == 0) return 0;
  auto& storage = const_cast<Storage&>(array.storage());
  if (count == 1 && arguments[0].rank() == array.rank()) {
    storage.allocate_like(array.kind(), arguments[0]);
    assign(array, 0);
    return 1;
  }
  const std::size_t used = std::min<std::size_t>(count, 2 * static_cast<std::size_t>(array.rank()));
  if (used % 2 != 0)
    throw Error(fmt::format("{} needs a low and a high bound for each level, but has {} bounds", name, used));
  storage.allocate_shape(array.kind(), array.rank(), arguments, static_cast<int>(used));
  return used;
}

double read_number(const char* name) {
  return admb::data_file().lacks({name}, "NaN") ? NAN : admb::data_file().number({name});
}

void read_data(const Value& array, const char* name, const Value* arguments, std::size_t count) {
  // A wrong size must be refused before it takes all memory.
  admb::data_file().require_room(count_within({arguments, count}), {name});
  take_shape(array, name, arguments, count);
  const bool is_lacking = array.kind() == Kind::number && !admb::data_file().has_value() && element_count(array) > 0;
  if (is_lacking && admb::data_file().lacks({name}, "NaN")) return assign(array, NAN);
  read(admb::data_file(), array, name);
}

std::vector<Reported*>& Reported::all() {
  static std::vector<Reported*> list;
  return list;
}

}  // namespace admb

int stddev_params::num_stddev_calc() {
  std::size_t count = 0;
  for (const admb::Reported* each : admb::Reported::all()) count += element_count(each->reported_value());
  return static_cast<int>(count);
}

void data_adstring_array::allocate(int first, int last, const char* name) {
  admb::data_file().require_room(1.0 + last - first, {name});
  adstring_array::allocate(first, last);
  for (int i = first; i <= last; ++i) (*this)(i) = admb::data_file().word({name, 1, {i}});
}
