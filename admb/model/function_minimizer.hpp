#pragma once

#include <functional>

#include "admb/math/quadrature.hpp"
#include "admb/model/random_effects.hpp"
#include "admb/model/report_file.hpp"

namespace admb {
class Problem;
}  // namespace admb

/// What a translated model derives from: the sections that it fills in, and what they may ask about the fit.
class function_minimizer {
 public:
  function_minimizer() = default;
  function_minimizer(const function_minimizer&) = delete;
  function_minimizer& operator=(const function_minimizer&) = delete;
  /// Empties ADMB's lists of parameters and sdreport objects, and resets the phases, so that another model can follow.
  virtual ~function_minimizer();

  virtual void userfunction() = 0;
  virtual void preliminary_calculations() {}
  virtual void between_phases_calculations() {}
  virtual void set_runtime() {}
  virtual void report(const dvector& /*gradients*/) {}
  virtual void final_calcs() {}

  /// Does all that the flags ask, from PRELIMINARY_CALCS_SECTION to FINAL_SECTION, and returns the exit status.
  int computations();
  int computations(int /*argc*/, char** /*argv*/) { return computations(); }
  void pre_userfunction() { userfunction(); }

  /// Runs the model for each draw in its .psv file. A model may define this function itself.
  void mcmc_eval();
  /// The objective at internal values x, with the penalties of the bounds; and its gradient.
  double get_monte_carlo_value(int count, const dvector& x);
  double get_monte_carlo_value(int count, const dvector& x, const dvector& gradient);

  static int current_phase() { return initial_params::current_phase; }
  static int last_phase() { return initial_params::current_phase >= initial_params::max_number_phases ? 1 : 0; }
  static int sd_phase() { return initial_params::sd_phase; }
  static int mc_phase() { return initial_params::mc_phase; }
  static int mceval_phase() { return initial_params::mceval_phase; }
  static int hessian_phase() { return in_hessian_phase_ ? 1 : 0; }

  /// Of the Hessian in the internal values, once it is known; until then they are empty, or 0.
  [[nodiscard]] dmatrix& get_hessian() { return hessian_; }
  [[nodiscard]] dmatrix& get_hessian_inverse() { return hessian_inverse_; }
  /// The logarithm of its determinant on the natural scale.
  [[nodiscard]] double get_ln_det_value() const { return log_determinant_; }

  /// Says how many like groups each separable call with random effects stands for. The model multiplies its terms by
  /// these weights itself.
  static void set_multinomial_weights(const dvector& weights) {
    admb::call_weights().assign(weights.begin(), weights.end());
  }

  /// Romberg's integral of one of the model's functions, from 2^halvings + 1 points.
  template <class Model, class Argument>
  dvariable adromb(dvariable (Model::*function)(Argument), const admb::Scalar& from, const admb::Scalar& to,
                   int halvings = 9) {
    return admb::romberg([&](const dvariable& x) { return (static_cast<Model*>(this)->*function)(x); }, from, to,
                         min(halvings, 30));
  }

  /// The same for any function; and the trapezoid rule on 2^(level - 1) intervals.
  static dvariable adromb(const std::function<dvariable(dvariable)>& function, const admb::Scalar& from,
                          const admb::Scalar& to, int halvings = 9);
  static dvariable trapzd(const std::function<dvariable(dvariable)>& function, const admb::Scalar& from,
                          const admb::Scalar& to, int level);

  /// Each sets one of the two lists below from text, as in "100, 500".
  static void set_runtime_maxfn(const char* list);
  static void set_runtime_crit(const char* list);
  /// By phase; the last element serves the later ones.
  static dvector convergence_criteria, maximum_function_evaluations;

  /// The current phase's limits.
  int maxfn = 1000;
  double crit = 1e-4;
  /// How the last phase went: its evaluations; 1 if it converged, 2 if it got stuck and 3 at its limit; and whether
  /// stuck.
  int ifn = 0, iexit = 0, ihang = 0;
  /// In ADMB these tell of keys pressed during the fit. Here they stay 0.
  int ihflag = 0, quit_flag = 0;
  /// Settings of ADMB's minimiser, which models assign to. They are accepted and ignored.
  int iprint = 20, imax = 30, scroll_flag = 0;
  double dfn = 0, min_improve = 0;

 private:
  friend class admb::Problem;
  static bool in_hessian_phase_;
  dmatrix hessian_, hessian_inverse_;
  double log_determinant_ = 0;
};

/// Asks that row i of `matrix` be filled with row i of the .cor file: its standard error, then its correlations.
void set_covariance_matrix(const dmatrix& matrix);

/// Writes the active parameters with their gradient to gradient.dat, or before the last phase to gradient.1 and so on.
void save_gradients(const dvector& gradients);
