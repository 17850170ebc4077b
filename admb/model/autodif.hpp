#pragma once

#include <memory>

#include "admb/arrays/adjoint_code.hpp"

/// AUTODIF without a template. Making a dvar_vector from independent_variables starts a recording; gradcalc
/// differentiates it and ends it.

/// In ADMB this owns the buffers. Here they grow by themselves, so sizes are accepted and ignored.
class gradient_structure {
 public:
  explicit gradient_structure(long long /*bytes*/ = 0) {}

  /// Stops and resumes recording.
  static void set_NO_DERIVATIVES();
  static void set_YES_DERIVATIVES();

#define ADMB_IGNORED(name) \
  static void set_##name(double /*size*/ = 0) {}
  ADMB_IGNORED(ARRAY_MEMBLOCK_SIZE)
  ADMB_IGNORED(CMPDIF_BUFFER_SIZE)
  ADMB_IGNORED(GRADSTACK_BUFFER_SIZE)
  ADMB_IGNORED(GRADSTACK_BUFFER_BYTES)
  ADMB_IGNORED(MAX_DLINKS)
  ADMB_IGNORED(MAX_NVAR_OFFSET)
  ADMB_IGNORED(NUM_DEPENDENT_VARIABLES)
  ADMB_IGNORED(NUM_RETURN_ARRAYS)
  ADMB_IGNORED(RETURN_ARRAYS_SIZE)
  ADMB_IGNORED(USE_FOR_HESSIAN)
  ADMB_IGNORED(YES_SAVE_VARIABLES_VALUES)
  ADMB_IGNORED(NO_SAVE_VARIABLES_VALUES)
#undef ADMB_IGNORED

  static grad_stack* const GRAD_STACK1;
};

/// ADMB's bookkeeping of temporaries, and its way to shorten a tape. Neither is needed here.
inline void RETURN_ARRAYS_INCREMENT() {}
inline void RETURN_ARRAYS_DECREMENT() {}
inline void ad_begin_funnel() {}
class funnel_dvariable : public dvariable {
 public:
  using dvariable::operator=;
};

/// Fills `gradient` with the derivatives of the last value computed, and returns that value.
double gradcalc(int count, const dvector& gradient);
/// The same for `f`.
double gradcalc(int count, const dvector& gradient, const prevariable& f);

/// The settings and the outcome of a minimisation.
class fmm_control {
 public:
  long maxfn = 500, iprint = 1;
  double crit = 1e-4;
  /// 0 at first, 1 while it wants a value and a gradient, and -1 once it has finished.
  int ireturn = 0;
  /// Evaluations and iterations so far; and at the end 1 if it converged, 2 if it got stuck and 3 at its limit.
  long ifn = 0, itn = 0, iexit = 0;
  int ihang = 0;
  double gmax = 0;
  /// Accepted for ADMB's sake, and ignored.
  double min_improve = 0, dfn = 0;
  long imax = 30;
  int scroll_flag = 1, noprintx = 0, use_control_c = 0, ialph = 0;
};

/// A quasi-Newton minimiser that its caller drives:
///
///   while (minimiser.ireturn >= 0) {
///     minimiser.fmin(f, x, g);
///     if (minimiser.ireturn > 0) { f = value(objective(dvar_vector(x))); gradcalc(n, g); }
///   }
///
/// When it has finished, f, x and g are those of the best point.
class fmm : public fmm_control {
 public:
  /// With `memory` above 0, the limited-memory method with that many steps.
  explicit fmm(int count, int memory = 0);
  void fmin(const double& f, const dvector& x, const dvector& gradient);

 private:
  struct State;
  int memory_;
  std::shared_ptr<State> state_;
};

#define BEGIN_MINIMIZATION(count, f, x, gradient, minimiser) \
  while ((minimiser).ireturn >= 0) {                         \
    (minimiser).fmin(f, x, gradient);                        \
    if ((minimiser).ireturn > 0) {
#define END_MINIMIZATION(count, gradient) \
  gradcalc(count, gradient);              \
  }                                       \
  }
