#include "admb/supplement/utilities.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <iterator>
#include <sstream>
#include <vector>

#include "admb/base/option_match.hpp"
#include "admb/base/replaceable.hpp"
#include "admb/base/side_effects.hpp"

namespace {

double milliseconds_now() {
  admb::note_unrepeatable("reads a timer");
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

ADMB_REPLACEABLE ivector as_factor(const dvector& values, double tolerance) {
  ivector levels(values.indexmin(), values.indexmax());
  std::vector<double> seen;
  for (int i = values.indexmin(); i <= values.indexmax(); ++i) {
    const auto found = std::ranges::find_if(seen, [&](double each) { return std::fabs(each - values(i)) < tolerance; });
    levels(i) = static_cast<int>(found - seen.begin()) + 1;
    if (found == seen.end()) seen.push_back(values(i));
  }
  return levels;
}

void factor::allocate(const ivector& observed, dvar_vector& levels) {
  level_of_.shallow_copy(as_factor(observed));
  levels_.shallow_copy(levels);
}

multi_index::multi_index(int low, int high, int count) : low_(low), high_(high), depth_(low), indices_(1, count) {
  indices_ = low;
}

void multi_index::operator++() {
  int place = 1;
  while (place <= indices_.size() && ++indices_(place) > high_) indices_(place++) = low_;
  depth_ = std::max(depth_, place);
}

int multi_index::get_offset() const {
  int offset = 0;
  for (int place = indices_.size(); place >= 1; --place) offset = offset * (high_ - low_ + 1) + indices_(place) - low_;
  return offset;
}

void multi_index::initialize() {
  indices_ = low_;
  depth_ = low_;
}

adtimer::adtimer() : start_(milliseconds_now()) {}

double adtimer::get_elapsed_time() const { return milliseconds_now() - start_; }

double adtimer::get_elapsed_time_and_reset() {
  const double elapsed = get_elapsed_time();
  start_ += elapsed;
  return elapsed;
}

ADMB_REPLACEABLE int option_match(const char* words, const char* flag, int& values) {
  std::istringstream line(words);
  const std::vector<std::string> all(std::istream_iterator<std::string>(line), {});
  std::vector<const char*> arguments{""};
  for (const std::string& word : all) arguments.push_back(word.c_str());
  return option_match(static_cast<int>(arguments.size()), arguments.data(), flag, values);
}

ADMB_REPLACEABLE int option_match(const char* words, const char* flag) {
  int values = 0;
  return option_match(words, flag, values);
}

ADMB_REPLACEABLE int make_sub_directory(const char* folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  return failure ? 0 : 1;
}

ADMB_REPLACEABLE int ad_chdir(const char* folder) {
  std::error_code failure;
  std::filesystem::current_path(folder, failure);
  return failure ? -1 : 0;
}

ADMB_REPLACEABLE void ad_getcd(const adstring& folder) {
  const_cast<adstring&>(folder) = adstring(std::filesystem::current_path().string());
}

int sub_unallocated(const admb::Value& array) {
  const admb::Storage& storage = array.storage();
  for (int i = storage.indexmin(); array.rank() > 1 && i <= storage.indexmax(); ++i) {
    if (sub_unallocated(array.at(i)) != 0) return 1;
  }
  return !storage ? 1 : 0;
}

ADMB_REPLACEABLE void clean(ivector& v, int last_kept) { v.sub(last_kept + 1, v.indexmax()) = 0; }

ADMB_REPLACEABLE pre_column_print column_print(const dvector& v) { return {v}; }
ADMB_REPLACEABLE pre_zero_print zero_print(const dvector& v) { return {v}; }

std::ostream& operator<<(std::ostream& out, const pre_column_print& column) {
  for (const double number : column.numbers) out << number << '\n';
  return out;
}

std::ostream& operator<<(std::ostream& out, const pre_zero_print& row) {
  for (const double number : row.numbers) {
    if (number == 0) {
      out << "0 ";
    } else {
      out << number << ' ';
    }
  }
  return out;
}

ADMB_REPLACEABLE std::ostream& get_output_stream() { return std::cout; }
