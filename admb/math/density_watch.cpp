#include "admb/math/density_watch.hpp"

#include <utility>

#include "admb/arrays/walk.hpp"
#include "admb/kernels/builtin_kernels.hpp"
#include "admb/math/densities.hpp"

namespace admb {

void WatchedCall::show(Family family, std::initializer_list<Value> arguments) {
  watcher_ = std::exchange(density_watcher, nullptr);
  is_shown_ = datum_.rank() < 2;
  if (!is_shown_) return;
  const std::vector<Cell> cells = watcher_->see_call(family, arguments);
  if (cells.empty()) return;
  if (datum_.rank() == 0) {
    datum_ = dvariable(cells[0]);
    return;
  }
  const Kind kind = datum_.kind() == Kind::variable ? Kind::variable : Kind::number;
  replacement_.emplace().allocate_vector(kind, datum_.storage().indexmin(), datum_.storage().size());
  for (std::size_t i = 0; i < cells.size(); ++i) set_element(*replacement_, kind, i, cells[i]);
  datum_ = {*replacement_, kind, 1};
}

std::optional<Family> family_of(const Kernel& kernel) {
  const std::pair<const Kernel*, Family> families[] = {
      {&kernels::normal, Family::normal},
      {&kernels::lognormal, Family::lognormal},
      {&kernels::gamma, Family::gamma},
      {&kernels::inverse_gamma, Family::inverse_gamma},
      {&kernels::beta, Family::beta},
      {&kernels::student_t, Family::student_t},
      {&kernels::poisson, Family::poisson},
      {&kernels::binomial, Family::binomial},
      {&kernels::negative_binomial, Family::negative_binomial},
      {&kernels::negative_binomial_tau, Family::negative_binomial_tau}};
  for (const auto& [known, family] : families) {
    if (known == &kernel) return family;
  }
  return std::nullopt;
}

}  // namespace admb
