#include "admb/model/random_effects.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"
#include "admb/math/linear_algebra.hpp"
#include "admb/math/summaries.hpp"
#include "admb/model/roles/roles.hpp"

namespace admb {

void QuadraticTerm::declare(const char* name, Arguments effects) {
  name_ = name;
  const Value& given = *effects.begin();
  const auto found = std::ranges::find_if(initial_params::varsptr, [&](const initial_params* each) {
    return given.rank() == 1 && each->contents().rank() == 1 && &each->contents().storage() == &given.storage();
  });
  if (found == initial_params::varsptr.end())
    throw Error(fmt::format("{} takes a random_effects_vector, or an init_vector, that is declared before it", name));
  effects_ = *found;
}

QuadraticTerm& QuadraticTerm::operator=(const dvar_matrix& matrix) {
  matrix_.emplace().allocate(matrix);
  *matrix_ = matrix;
  return *this;
}

bool QuadraticTerm::is_due() const { return roles().moves(*effects_); }

dvariable QuadraticTerm::term() {
  if (!is_due()) return 0.0;
  if (!matrix_)
    throw Error(fmt::format("no matrix was assigned to {}; do that in a FUNCTION named evaluate_M", label()));
  const dvar_matrix matrix = *std::exchange(matrix_, std::nullopt);
  dvar_vector effects;
  assign(effects, effects_->contents());
  require_square(label(), matrix);
  require_same_range(label(), matrix, effects);
  if (form_ == Form::penalty) return effects * (matrix * effects);
  if (form_ == Form::prior) return effects * solve(matrix, effects);
  return 0.5 * (ln_det_choleski(matrix) + effects * solve(matrix, effects));
}

std::vector<double>& call_weights() {
  static std::vector<double> weights;
  return weights;
}

}  // namespace admb
