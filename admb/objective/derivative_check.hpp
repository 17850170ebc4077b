#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "admb/device/kernel_check.hpp"
#include "admb/objective/objective.hpp"

namespace admb {

/// The name of parameter number i, counted from 0.
using Namer = std::function<std::string(Eigen::Index)>;

/// A derivative from the tape beside one from differences of the objective.
struct Comparison {
  enum class Verdict {
    agrees,
    /// Differences cannot tell: the objective has a corner or a jump here, or does not repeat itself.
    undecided,
    mismatch
  };
  double automatic = 0, differenced = 0;
  /// Relative to the gradient's size, or near an optimum to the change in it over one standard error.
  double error = 0;
  Verdict verdict = Verdict::agrees;
};

/// Compares along `direction`, whose length should be that of natural_scales(). Two evaluations if they agree.
[[nodiscard]] Comparison compare_along(Objective& objective, const Point& at, const Vector& direction);

/// Compares the derivative in each parameter.
[[nodiscard]] std::vector<Comparison> compare_each(Objective& objective, const Point& at);

/// Whether two runs at `x`, one straight after the other, give other objectives. `after_first` is called between them.
[[nodiscard]] bool differs_from_itself(Objective& objective, const Vector& x,
                                       const std::function<void()>& after_first = {});

/// The check that runs during fits, and what it has found.
class DerivativeCheck {
 public:
  /// Called, at most once, with a point at which the objective differs from itself.
  using DriftWarner = std::function<void(const Vector& x)>;

  explicit DerivativeCheck(DriftWarner warn_of_drift = {}) : warn_of_drift_(std::move(warn_of_drift)) {}

  /// Compares the gradient along one direction. On a mismatch it finds a parameter at fault and warns, once for each.
  /// `at` must come from the model's own code. The model is left evaluated elsewhere.
  void check_gradient(Objective& objective, const Point& at, const Vector& curvatures, const Namer& name);

  /// The same with one value from `predicted`, which is cheaper than the objective. Unless that agrees, it counts
  /// nothing and returns false.
  [[nodiscard]] bool passes_by_prediction(const std::function<double(const Vector&)>& predicted, const Point& at,
                                          const Vector& curvatures);

  /// Counts time, in the units of costs.hpp, that went into the fit itself.
  void count_work(double time) { time_in_fit_ += time; }
  /// Whether checks have begun to cost noticeable time. They then start with one evaluation in place of two.
  [[nodiscard]] bool is_thrifty() const;
  /// Whether another check would keep them within their share of the work.
  [[nodiscard]] bool can_afford_another() const;

  /// What the samples of batches add to.
  [[nodiscard]] KernelTally& kernels() { return kernels_; }
  [[nodiscard]] int mismatches() const { return static_cast<int>(blamed_.size() + kernels_.mismatches); }
  [[nodiscard]] bool has_seen_drift() const { return has_seen_drift_; }
  /// One line on what was checked, and the largest error.
  [[nodiscard]] std::string summary() const;

 private:
  void note_undecided(Objective& objective, const Vector& x);
  [[nodiscard]] std::string outcome() const;

  DriftWarner warn_of_drift_;
  bool has_seen_drift_ = false;
  KernelTally kernels_;
  std::set<std::string> blamed_;
  unsigned gradients_ = 0, undecided_ = 0;
  double largest_error_ = 0;
  double time_in_checks_ = 0, time_in_fit_ = 0, gradient_time_ = 0;
};

}  // namespace admb
