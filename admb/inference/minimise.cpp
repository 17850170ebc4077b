#include "admb/inference/minimise.hpp"

#include "admb/device/dispatch.hpp"
#include "admb/inference/hessian.hpp"
#include "admb/inference/quasi_newton.hpp"

namespace admb {
namespace {

constexpr Eigen::Index most_for_hessians = 5000;

class Minimiser {
 public:
  Minimiser(Objective& objective, const FitOptions& options) : objective_(objective), options_(options) {}

  /// Returns nothing if a device was given up on the way; trusted() is then where to go on from.
  std::optional<Fit> run(const Vector& start) {
    faults_ = dispatch::faults();
    const Point first = evaluate(start, true);
    if (!first.is_finite()) throw objective_.explain(first);
    QuasiNewton method(first, options_.memory);
    faults_ = dispatch::faults();
    trusted_ = start;
    uses_hessians_ = options_.memory == 0 && start.size() <= most_for_hessians;
    hessian_due_ = evaluations_ + likely_hessian_cost(start.size());
    check_due_ = evaluations_ + options_.check_interval;
    const bool checks_start = options_.check != nullptr && options_.check->can_afford_another();
    if (checks_start) check_gradient(first, true);
    watch(method);

    while (method.best().steepest() > options_.gradient_limit && evaluations_ < options_.most_evaluations &&
           !method.is_stuck()) {
      if (uses_hessians_ && (evaluations_ >= hessian_due_ || method.has_failed())) renew_metric(method);
      const bool is_checked = options_.check != nullptr && evaluations_ >= check_due_;
      for (bool ended = false; !ended && evaluations_ < options_.most_evaluations;)
        ended = method.report(evaluate(method.trial(), is_checked));
      if (dispatch::faults() != faults_) return std::nullopt;
      if (is_checked) {
        trusted_ = method.best().x;
        check_gradient(method.best(), true);
      }
      watch(method);
    }

    // The host computes what the check compares with, so only a device's batches need another look here.
    if (options_.check != nullptr && &dispatch::backend() != &cpu_backend())
      static_cast<void>(evaluate(method.best().x, true));
    if (dispatch::faults() != faults_) return std::nullopt;
    if (options_.check != nullptr && (method.iterations() > 0 || !checks_start) &&
        (options_.is_last || options_.check->can_afford_another())) {
      check_gradient(method.best(), false);
    }
    const Fit::Ending ending = method.best().steepest() <= options_.gradient_limit ? Fit::Ending::converged
                               : method.is_stuck()                                 ? Fit::Ending::stuck
                                                                                   : Fit::Ending::out_of_evaluations;
    return Fit{method.best(), ending, method.iterations(), evaluations_};
  }

  [[nodiscard]] const Vector& trusted() const { return trusted_; }
  void forget_evaluations() { evaluations_ = 0; }

 private:
  Point evaluate(const Vector& x, bool audited) {
    std::optional<dispatch::Audit> audit;
    if (audited && options_.check != nullptr) audit.emplace(options_.check->kernels());
    ++evaluations_;
    recorded_at_ = x;
    Point point = objective_.evaluate(x);
    count_work(1);
    return point;
  }

  void count_work(double gradients) const {
    if (options_.check != nullptr) options_.check->count_work(gradients * gradient_time());
  }

  void check_gradient(const Point& at, bool goes_on) {
    const bool restores = goes_on && !options_.check->is_thrifty();
    options_.check->check_gradient(objective_, at, curvatures_, options_.name);
    check_due_ = evaluations_ + options_.check_interval;
    recorded_at_ = restores ? objective_.evaluate(at.x).x : Vector();
  }

  void watch(const QuasiNewton& method) {
    if (options_.watch && options_.watch(method.best(), method.iterations(), evaluations_)) recorded_at_.resize(0);
  }

  void renew_metric(QuasiNewton& method) {
    const Vector& x = method.best().x;
    if (recorded_at_.size() == 0 || recorded_at_ != x) static_cast<void>(evaluate(x, false));
    std::optional<ExactHessian> hessian = hessian_of_recording(x.size());
    uses_hessians_ = hessian.has_value();
    if (!hessian) return;
    count_work(hessian->cost);
    hessian_due_ = evaluations_ + hessian->cost;
    curvatures_ = hessian->matrix.diagonal();
    method.restart(std::move(hessian->matrix));
  }

  Objective& objective_;
  const FitOptions& options_;
  Vector trusted_, recorded_at_, curvatures_;
  int evaluations_ = 0, check_due_ = 0, faults_ = 0;
  double hessian_due_ = 0;
  bool uses_hessians_ = false;
};

}  // namespace

Fit minimise(Objective& objective, const Vector& start, const FitOptions& options) {
  Minimiser minimiser(objective, options);
  std::optional<Fit> fit = minimiser.run(start);
  while (!fit) {
    minimiser.forget_evaluations();
    fit = minimiser.run(Vector(minimiser.trusted()));
  }
  return *fit;
}

}  // namespace admb
