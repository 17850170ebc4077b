#include "admb/model/declared.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "admb/arrays/npy_input.hpp"
#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"
#include "admb/base/input/data_list.hpp"

objective_function_value* objective_function_value::pobjfun = nullptr;
double objective_function_value::gmax = 0;

namespace admb {
namespace {

/// Null unless the data file stands for one.
DataList* current_data_list() { return DataList::behind(data_file().get_file_name().text()); }

}  // namespace

cifstream& data_file() {
  if (ad_comm::global_datafile == nullptr)
    throw Error("there is no data file to read this from: the model has closed it");
  return *ad_comm::global_datafile;
}

void refuse_missing_return(const char* function) {
  throw Error(fmt::format("FUNCTION {} ended without returning a value", function));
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
  if (DataList* list = current_data_list()) return list->number(name);
  return admb::data_file().lacks({name}, "NaN") ? NAN : admb::data_file().number({name});
}

void read_data(const Value& array, const char* name, const Value* arguments, std::size_t count) {
  if (DataList* list = current_data_list()) {
    list->require_room(name, count_within({arguments, count}));
    take_shape(array, name, arguments, count);
    return list->fill(name, array);
  }
  const bool is_from_npy = names_npy_file(admb::data_file());
  const double size = count_within({arguments, count});
  if (is_from_npy && size > 0 && std::cmp_equal(count, 2 * array.rank()))
    return allocate_from_npy(admb::data_file(), array, {arguments, count}, name);
  // A wrong size must be refused before it takes all memory.
  if (!is_from_npy) admb::data_file().require_room(size, {name});
  take_shape(array, name, arguments, count);
  const bool is_lacking = array.kind() == Kind::number && !admb::data_file().has_value() && element_count(array) > 0;
  if (is_lacking && admb::data_file().lacks({name}, "NaN")) return assign(array, NAN);
  read(admb::data_file(), array, name);
}

std::vector<Reported*>& Reported::all() {
  static std::vector<Reported*> list;
  return list;
}

int Reported::num_stddev_calc() {
  int count = 0;
  for (const Reported* each : all()) count += each->size_count();
  return count;
}

void Reported::copy_value_to_vector(const dvector& to, const int& next) const {
  const Value reported = reported_value();
  if (reported.rank() == 0) to(const_cast<int&>(next)++) = value(dvariable(reported.cell()));
  for_each_vector(reported, [&](const Storage& row) {
    for (Cell& each : run_of<Cell>(row)) to(const_cast<int&>(next)++) = value(prevariable(&each));
  });
}

void Reported::get_sd_values(const dvector& errors, const int& next) {
  take_errors(errors.sub(next, next + size_count() - 1).begin());
  const_cast<int&>(next) += size_count();
}

void Reported::copy_all_values(const dvector& to, const int& next) {
  for (const Reported* each : all()) each->copy_value_to_vector(to, next);
}

void Reported::get_all_sd_values(const dvector& errors, const int& next) {
  for (Reported* each : all()) each->get_sd_values(errors, next);
}

}  // namespace admb

std::vector<likeprof_params*> likeprof_params::all_profiled() {
  std::vector<likeprof_params*> list;
  for (admb::Reported* each : all()) {
    if (auto* profiled = dynamic_cast<likeprof_params*>(each)) list.push_back(profiled);
  }
  return list;
}

void data_adstring_array::allocate(int first, int last, const char* name) {
  admb::data_file().require_room(1.0 + last - first, {name});
  admb::DataList* list = last < first ? nullptr : admb::current_data_list();
  const std::vector<std::string> given =
      list != nullptr ? list->texts(name, 1 + last - first) : std::vector<std::string>();
  adstring_array::allocate(first, last);
  for (int i = first; i <= last; ++i)
    (*this)(i) = list != nullptr ? given[i - first] : admb::data_file().word({name, 1, {i}});
}
