#include "admb/model/random_effects.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"
#include "admb/math/linear_algebra.hpp"
#include "admb/math/summaries.hpp"

namespace admb {

void NormalPrior::declare(const char* name, Arguments effects) {
  name_ = name;
  const Value& given = *effects.begin();
  const auto found = std::ranges::find_if(initial_params::varsptr, [&](const initial_params* each) {
    return each->is_random() && given.rank() == 1 && each->contents().rank() == 1 &&
           &each->contents().storage() == &given.storage();
  });
  if (found == initial_params::varsptr.end())
    throw Error(fmt::format("the normal_prior {} takes a random_effects_vector that is declared before it", name));
  effects_ = *found;
}

NormalPrior& NormalPrior::operator=(const dvar_matrix& covariance) {
  covariance_.emplace().allocate(covariance);
  *covariance_ = covariance;
  return *this;
}

dvariable NormalPrior::term() {
  if (!is_due()) return 0.0;
  if (!covariance_) throw Error(fmt::format("evaluate_M assigned no matrix to the normal_prior {}", label()));
  const dvar_matrix covariance = *std::exchange(covariance_, std::nullopt);
  dvar_vector effects;
  assign(effects, effects_->contents());
  require_square(label(), covariance);
  require_same_range(label(), covariance, effects);
  return 0.5 * (ln_det_choleski(covariance) + effects * solve(covariance, effects));
}

std::vector<double>& call_weights() {
  static std::vector<double> weights;
  return weights;
}

}  // namespace admb
