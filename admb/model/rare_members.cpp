// The members of initial_params and function_minimizer that only a model's own code calls.
#include <ostream>

#include "admb/model/active_set.hpp"
#include "admb/model/function_minimizer.hpp"

namespace {

/// ADMB passes an index that moves on by const reference.
int take_next(const int& next) { return const_cast<int&>(next)++; }

}  // namespace

int initial_params::nvarcalc_all() {
  int count = 0;
  for (const initial_params* parameter : varsptr) count += parameter->size_count();
  return count;
}

void initial_params::xinit_all(const dvector& x) {
  int next = x.indexmin();
  for (const initial_params* parameter : varsptr) parameter->set_value_inv(x, next);
}

int initial_params::stddev_scale(const dvector& slopes, const dvector& x) {
  int next = x.indexmin();
  for (const auto& [parameter, cells] : admb::parts_that_are(admb::Roles::Use::estimated)) {
    for (const int end = next + static_cast<int>(cells.size()); next < end; ++next)
      slopes(next) = parameter->slope(x(next));
  }
  return next - x.indexmin();
}

void initial_params::set_value(const dvar_vector& x, const int& next, const prevariable& penalty) const {
  set_from(x(next, next + size_count() - 1), penalty);
  const_cast<int&>(next) += size_count();
}

void initial_params::set_value_inv(const dvector& x, const int& next) const {
  for (admb::Cell* cell : cells()) x(take_next(next)) = internal_value(value(prevariable(cell)));
}

void initial_params::copy_value_to_vector(const dvector& x, const int& next) const {
  for (admb::Cell* cell : cells()) x(take_next(next)) = value(prevariable(cell));
}

void initial_params::restore_value_from_vector(const dvector& x, const int& next) const {
  for (admb::Cell* cell : cells()) *cell = {x(take_next(next)), 0};
}

void initial_params::save_value(const std::ostream& out, int digits) const {
  auto& file = const_cast<std::ostream&>(out);
  const std::streamsize earlier = file.precision(digits);
  if (single() != nullptr) {
    file << single()->value;
  } else {
    admb::write(file, contents());
  }
  file << '\n';
  file.precision(earlier);
}

dvariable function_minimizer::adromb(const std::function<dvariable(dvariable)>& function, const admb::Scalar& from,
                                     const admb::Scalar& to, int halvings) {
  return admb::romberg(function, from, to, min(halvings, 30));
}

dvariable function_minimizer::trapzd(const std::function<dvariable(dvariable)>& function, const admb::Scalar& from,
                                     const admb::Scalar& to, int level) {
  const double intervals = std::ldexp(1.0, level - 1);
  dvariable heights = 0.5 * (function(from) + function(to));
  for (int i = 1; i < intervals; ++i) heights += function(from + (to - from) * (i / intervals));
  return (to - from) * heights / intervals;
}

void function_minimizer::set_runtime_maxfn(const char* list) {
  maximum_function_evaluations.allocate("{" + adstring(list) + "}");
}

void function_minimizer::set_runtime_crit(const char* list) {
  convergence_criteria.allocate("{" + adstring(list) + "}");
}
