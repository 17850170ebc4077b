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

/// A term of the objective in a vector u of random effects, and a matrix M that the model assigns to this.
class QuadraticTerm : public NameTag {
 public:
  enum class Form {
    normal_prior,  ///< (u' M^-1 u + log det M) / 2, the negative log density less its constant.
    prior,         ///< u' M^-1 u
    penalty        ///< u' M u
  };

  void declare(const char* name, Arguments effects);
  QuadraticTerm& operator=(const dvar_matrix& matrix);

  /// Whether the phase of its effects has come.
  [[nodiscard]] bool is_due() const;
  /// The term, once it is due. It uses up the matrix.
  [[nodiscard]] dvariable term();

 protected:
  explicit QuadraticTerm(Form form) : form_(form) {}

 private:
  Form form_;
  const initial_params* effects_ = nullptr;
  std::optional<dvar_matrix> matrix_;
};

template <QuadraticTerm::Form form>
class QuadraticTermOf : public QuadraticTerm {
 public:
  QuadraticTermOf() : QuadraticTerm(form) {}
  using QuadraticTerm::operator=;
};
using NormalPrior = QuadraticTermOf<QuadraticTerm::Form::normal_prior>;
using QuadraticPrior = QuadraticTermOf<QuadraticTerm::Form::prior>;
using QuadraticPenalty = QuadraticTermOf<QuadraticTerm::Form::penalty>;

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
