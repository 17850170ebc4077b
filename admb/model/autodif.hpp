#pragma once

#include <iosfwd>
#include <memory>

#include "admb/arrays/adjoint_code.hpp"

/// AUTODIF without a template. Making a dvar_vector from independent_variables starts a recording; gradcalc
/// differentiates it and ends it.

/// In ADMB this owns the buffers. Here they grow by themselves, so sizes are accepted and ignored.
class gradient_structure {
 public:
  explicit gradient_structure(long long /*bytes*/ = 0, unsigned /*thread*/ = 0) {}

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

  /// Nothing goes to disk, and no buffer has a set size.
  static std::size_t totalbytes() { return 0; }
  static std::size_t NUM_GRADSTACK_BYTES_WRITTEN() { return 0; }
  static std::size_t get_ARRAY_MEMBLOCK_SIZE() { return 0; }
  static std::size_t get_GRADSTACK_BUFFER_SIZE() { return 0; }
  static unsigned get_MAX_DLINKS() { return 0; }
  static void RETURN_ARRAYS_INCREMENT() {}
  static void RETURN_ARRAYS_DECREMENT() {}

  /// The ways to the stacks of adjoint code.
  static gradient_structure* get() { return _instance; }
  static grad_stack* get_GRAD_STACK1() { return GRAD_STACK1; }
  static DF_FILE* get_fp() { return fp; }
  static gradient_structure* const _instance;
  static grad_stack* const GRAD_STACK1;
  static DF_FILE* const fp;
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

/// `result << expression` assigns, and makes the result the next row of the Jacobian.
const prevariable& operator<<(const prevariable& result, const prevariable& expression);
template <int R>
admb::ArrayOf<admb::Cell, R>& operator<<(const admb::Array<admb::Cell, R>& results,
                                         const admb::Array<admb::Cell, R>& expressions) {
  admb::require_same_range("<<", results, expressions);
  for (int i = results.indexmin(); i <= results.indexmax(); ++i) results(i) << expressions(i);
  return results.self();
}
/// Fills a row of `jacobian`, or writes one, for each of those results, and ends the recording.
void jacobcalc(int count, const dmatrix& jacobian);
void jacobcalc(int count, const std::ofstream& out);
void jacobcalc(int count, const uostream& out);
/// Forgets what has been recorded.
void reset_gradient_stack();

/// Prints each derivative beside a central difference. The caller sets `state` to 3, and while it stays at 3 or more,
/// calls this and then evaluates f and the gradient at x.
void derch(const double& f, const dvector& x, const dvector& gradient, int count, const int& state);

/// The settings and the outcome of a minimisation.
class fmm_control {
 public:
  long maxfn = 500, iprint = 1;
  double crit = 1e-4;
  /// 0 at first, 1 while it wants a value and a gradient, and -1 once it has finished.
  int ireturn = 0;
  /// Evaluations and iterations so far; and at the end 1 if it converged, 2 if it got stuck and 3 at its limit.
  long ifn = 0, itn = 0, iexit = 0;
  int ihang = 0, maxfn_flag = 0;
  double gmax = 0, fbest = 0;
  /// Accepted for ADMB's sake, and ignored.
  double min_improve = 0, dfn = 0, fringe = 0, crit1 = 0;
  int ihflag = 0, quit_flag = 0, dcheck_flag = 0;
  long imax = 30;
  int scroll_flag = 1, noprintx = 0, use_control_c = 0, ialph = 0;

  fmm_control() = default;
  /// From maxfn, iprint, the decimal places of crit, imax and scroll_flag, at indices 1 to 5.
  explicit fmm_control(const ivector& settings);
  void set_defaults() { *this = fmm_control(); }
  void writeon(const std::ostream& out) const;
};
std::ostream& operator<<(std::ostream& out, const fmm_control& control);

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
  fmm(int /*count*/, const ivector& settings, int memory = 0) : fmm_control(settings), memory_(memory) {}
  void fmin(const double& f, const dvector& x, const dvector& gradient);

  /// Runs that loop for a function that returns the value of its last result, and returns the minimum.
  double minimize(const dvector& x, double (*function)(const dvar_vector&));
  double minimize(const dvector& x, const dvector& data, double (*function)(const dvar_vector&, const dvector&));

 private:
  struct State;
  int memory_;
  std::shared_ptr<State> state_;
};

/// ADMB's other minimisers, which are driven in the same way. Its conjugate gradients, too, are the limited-memory
/// method here.
class fmmq : public fmm {
 public:
  explicit fmmq(int count) : fmm(count) {}
};
class fmmt1 : public fmm {
 public:
  static constexpr int usual_memory = 7;
  explicit fmmt1(int count, int memory = usual_memory) : fmm(count, memory) {}
  fmmt1(int count, const ivector& settings) : fmm(count, settings, usual_memory) {}
};
class fmmt : public fmmt1 {
 public:
  using fmmt1::fmmt1;
};
class fmmc : public fmmt1 {
 public:
  explicit fmmc(int count) : fmmt1(count) {}
};

#define BEGIN_MINIMIZATION(count, f, x, gradient, minimiser) \
  while ((minimiser).ireturn >= 0) {                         \
    (minimiser).fmin(f, x, gradient);                        \
    if ((minimiser).ireturn > 0) {
#define END_MINIMIZATION(count, gradient) \
  gradcalc(count, gradient);              \
  }                                       \
  }
