#pragma once

#include "admb/model/parameters.hpp"

/// What a template declares for random effects.
namespace admb {

/// Parameters that are integrated out from their phase on, and until then keep their starting values.
template <class Shape>
class RandomEffects : public Shape {
 public:
  using Shape::operator=;
  [[nodiscard]] bool is_random() const override { return true; }
};

/// normal_prior: random effects are normal around zero, with the covariance matrix that the model assigns to this.
class NormalPrior : public NameTag {
 public:
  void declare(const char* name, Arguments effects);
  NormalPrior& operator=(const dvar_matrix& covariance);

  /// Whether the phase of its effects has come.
  [[nodiscard]] bool is_due() const { return effects_->is_in_phase(); }
  /// Their negative log density less its constant, once it is due. It uses up the matrix.
  [[nodiscard]] dvariable term();

 private:
  const initial_params* effects_ = nullptr;
  std::optional<dvar_matrix> covariance_;
};

/// Lasts for a call of a SEPARABLE_FUNCTION.
class SeparableCall {
 public:
  SeparableCall() { ++depth_; }
  SeparableCall(const SeparableCall&) = delete;
  SeparableCall& operator=(const SeparableCall&) = delete;
  ~SeparableCall() {
    if (--depth_ == 0 && ends != nullptr) ends->push_back(objective_function_value::pobjfun->cell());
  }

  /// Unless it is null, this gets the objective as each call leaves it.
  static inline std::vector<Cell>* ends = nullptr;

 private:
  static inline int depth_ = 0;
};

/// What set_multinomial_weights() was given.
[[nodiscard]] std::vector<double>& call_weights();

}  // namespace admb

using random_effects_vector = admb::RandomEffects<admb::Parameter<1>>;
using random_effects_matrix = admb::RandomEffects<admb::Parameter<2>>;
using random_effects_bounded_vector = admb::RandomEffects<admb::Bounded<1>>;
using random_effects_bounded_matrix = admb::RandomEffects<admb::Bounded<2>>;
