#pragma once

#include <iosfwd>

#include "admb/arrays/array.hpp"
#include "admb/base/adstring.hpp"

/// Factors, counters, a stopwatch, folders, and other ways to print a vector.

/// Numbers the different values from 1, in the order in which they first occur.
ivector as_factor(const dvector& values, double tolerance = 1e-6);

/// Gives each observation the variable of its level, as init_factor declares.
class factor {
 public:
  /// `levels` is shared, and runs from 1.
  void allocate(const ivector& observed, dvar_vector& levels);
  dvariable operator()(int observation) const { return levels_(level_of_(observation)); }

 private:
  ivector level_of_;
  dvar_vector levels_;
};

/// Counts through every combination of `count` indices from low to high, the first index fastest.
class multi_index {
 public:
  multi_index(int low, int high, int count);
  ivector& operator()() { return indices_; }
  void operator++();
  /// How many of the indices have been reached.
  [[nodiscard]] int get_depth() const { return depth_; }
  /// How many steps it has taken.
  [[nodiscard]] int get_offset() const;
  void initialize();

 private:
  int low_, high_, depth_;
  ivector indices_;
};

/// Milliseconds of real time.
class adtimer {
 public:
  adtimer();
  [[nodiscard]] double get_elapsed_time() const;
  double get_elapsed_time_and_reset();

 private:
  double start_;
};

/// Returns 1 if the folder was made or is there already.
int make_sub_directory(const char* folder);
/// Returns 0 if it could move there.
int ad_chdir(const char* folder);
void ad_getcd(const adstring& folder);

/// Whether the array, or any row within it, is unallocated.
int sub_unallocated(const admb::Value& array);
/// Sets the elements after index `last_kept` to 0.
void clean(ivector& v, int last_kept);

/// out << column_print(v) puts each element on a line; zero_print(v) puts them on one, with each zero as 0.
struct pre_column_print {
  dvector numbers;
};
struct pre_zero_print {
  dvector numbers;
};
pre_column_print column_print(const dvector& v);
pre_zero_print zero_print(const dvector& v);
std::ostream& operator<<(std::ostream& out, const pre_column_print& column);
std::ostream& operator<<(std::ostream& out, const pre_zero_print& row);
/// Where ADMB prints its progress.
std::ostream& get_output_stream();
