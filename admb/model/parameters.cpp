#include "admb/model/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"
#include "admb/math/summaries.hpp"
#include "admb/model/active_set.hpp"
#include "admb/model/sampling_map.hpp"

using admb::Cell;
using admb::Value;
using Use = admb::Roles::Use;

std::vector<initial_params*> initial_params::varsptr;
int initial_params::num_initial_params = 0;
int initial_params::current_phase = 1;
int initial_params::max_number_phases = 1;
int initial_params::sd_phase = 0;
int initial_params::mc_phase = 0;
int initial_params::mceval_phase = 0;
bool initial_params::effects_are_parameters_ = false;

namespace {

/// Taking the mean off a dev vector can push an element past its bound, through no fault of the user's.
bool is_left_by_centring(const initial_params& parameter) {
  if (!parameter.is_centred()) return false;
  double total = 0;
  for (const Cell* cell : parameter.cells()) total += cell->value;
  return std::fabs(total) <= 1e-9 * parameter.size_count() * (parameter.maxb - parameter.minb);  // As .par rounds it.
}

}  // namespace

void initial_params::enrol(Mapping mapping, const Value* arguments, std::size_t count) {
  std::vector<double> numbers;
  for (const Value& argument : std::span(arguments, count)) {
    if (argument.rank() == 0) numbers.push_back(argument.cell().value);
    for_each_vector(argument, [&](const admb::Storage& row) {  // A vector may hold the bounds and the phase.
      for (int i = 0; i < row.size(); ++i) numbers.push_back(element(row, argument.kind(), i).value);
    });
  }
  mapping_ = mapping;
  const std::size_t bounds = is_bounded() ? 2 : 0;
  if (numbers.size() < bounds || (numbers.size() > bounds + 1 && count > 1)) {
    throw admb::Error(fmt::format("after its index ranges, {} takes {}a phase, which may be left out", label(),
                                  is_bounded() ? "a low bound, a high bound and " : ""));
  }
  if (is_bounded()) {
    minb = numbers[0];
    maxb = numbers[1];
    if (!(minb <= maxb))
      throw admb::Error(fmt::format("the low bound of {}, {}, is above its high bound, {}", label(), minb, maxb));
  }
  set_phase_start(numbers.size() > bounds ? static_cast<int>(numbers[bounds]) : 1);
  if (size_count() == 0) phase_start = -1;
  find_starting_values();
  if (std::ranges::find(varsptr, this) == varsptr.end()) varsptr.push_back(this);
  num_initial_params = static_cast<int>(varsptr.size());
}

void initial_params::set_phase_start(int phase) {
  phase_start = phase;
  max_number_phases = std::max(max_number_phases, phase);
}

int initial_params::get_phase_start() const { return admb::roles().phase_of(*this); }

std::vector<Cell*> initial_params::cells() const {
  if (Cell* one = single()) return {one};
  std::vector<Cell*> all;
  for_each_vector(contents(), [&](const admb::Storage& row) {
    for (Cell& cell : admb::run_of<Cell>(row)) all.push_back(&cell);
  });
  return all;
}

int initial_params::nvarcalc() {
  int count = 0;
  for (const admb::ParameterPart& part : admb::parts_that_are(Use::estimated))
    count += static_cast<int>(part.cells.size());
  return count;
}

int initial_params::num_active_calc() { return static_cast<int>(admb::parts_that_are(Use::estimated).size()); }

void initial_params::deactivate_all() {
  for (initial_params* parameter : varsptr) parameter->active_ = false;
}

void initial_params::xinit(const dvector& x) {
  const admb::SamplingMap::Use map;
  for (initial_params* parameter : varsptr) parameter->active_ = admb::roles().moves(*parameter);
  int next = x.indexmin();
  for (const auto& [p, cells] : admb::parts_that_are(Use::estimated)) {
    bool has_warned = is_left_by_centring(*p);
    for (const Cell* cell : cells) {
      x(next++) = p->internal_value(cell->value);
      if (p->is_bounded() && (cell->value < p->minb || cell->value > p->maxb) && !std::exchange(has_warned, true)) {
        admb::warn(fmt::format("{} holds {}, which is outside its bounds ({}, {}); it is moved just inside", p->label(),
                               cell->value, p->minb, p->maxb));
      }
    }
  }
}

double initial_params::internal_value(double natural) const {
  return is_bounded() ? boundpin(natural, minb, maxb, scale()) : scale() * natural;
}

double initial_params::slope(double x) const {
  const admb::SamplingMap::Use map;
  return (is_bounded() ? admb::boundp_slope(x / scale(), minb, maxb) : 1) / scale();
}

dvar_vector initial_params::natural_from(const dvar_vector& x, const prevariable& penalty) const {
  dvar_vector natural = scale() == 1 ? x : x / scale();
  if (is_bounded()) natural.shallow_copy(boundp(natural, minb, maxb, penalty));
  return natural;
}

void initial_params::set_from(const dvar_vector& x, const prevariable& penalty) const {
  if (Cell* one = single()) {
    const dvariable internal = scale() == 1 ? dvariable(x(x.indexmin())) : x(x.indexmin()) / scale();
    *one = (is_bounded() ? boundp(internal, minb, maxb, penalty) : internal).cell();
    return;
  }
  dvar_vector natural = natural_from(x, penalty);
  if (mapping_ == Mapping::centred) {
    const dvariable centre = mean(natural);
    prevariable(&penalty.cell()) += centring_weight * square(centre);
    natural -= centre;
  }
  const Cell* from = natural.begin();
  for_each_vector(contents(), [&](const admb::Storage& row) {
    std::copy_n(from, row.size(), row.run<Cell>());
    from += row.size();
  });
}

dvariable initial_params::reset(const dvar_vector& x) {
  const admb::SamplingMap::Use map;
  dvariable penalty;
  int next = x.indexmin();
  const admb::Roles& roles = admb::roles();
  for (const initial_params* parameter : varsptr) {
    if (!roles.changes(*parameter)) {
      if (!parameter->is_estimated()) continue;
      const int count = parameter->size_count();
      parameter->set_from(x(next, next + count - 1), penalty);
      next += count;
    } else if (const std::vector<Cell*> cells = roles.cells_of(*parameter, Use::estimated); !cells.empty()) {
      const int count = static_cast<int>(cells.size());
      const dvar_vector natural = parameter->natural_from(x(next, next + count - 1), penalty);
      for (int i = 0; i < count; ++i) *cells[i] = natural.begin()[i];
      next += count;
    }
  }
  roles.complete_values(penalty);
  return penalty;
}

void initial_params::copy_all_values(const dvector& x, const int& next) {
  for (const admb::ParameterPart& part : admb::parts_that_are(Use::estimated)) {
    for (const Cell* cell : part.cells) x(const_cast<int&>(next)++) = cell->value;
  }
}

void initial_params::restore_all_values(const dvector& x, const int& next) {
  for (const admb::ParameterPart& part : admb::parts_that_are(Use::estimated)) {
    for (Cell* cell : part.cells) *cell = {x(const_cast<int&>(next)++), 0};
  }
}
