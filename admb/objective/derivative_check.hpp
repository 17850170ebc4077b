#pragma once

#include <functional>
#include <iosfwd>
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

/// Prints a row for each parameter, or only for those that mismatch, and returns how many do.
int tabulate_derivatives(Objective& objective, const Point& at, const Namer& name, bool only_mismatches,
                         std::ostream& out);

/// The check that runs during fits, and what it has found.
class DerivativeCheck {
 public:
  /// Compares the gradient along one direction. On a mismatch it finds a parameter at fault and warns, once for each.
  /// `at` must come from the model's own code. The model is left evaluated elsewhere.
  void check_gradient(Objective& objective, const Point& at, const Vector& curvatures, const Namer& name);

  /// Counts time, in the units of costs.hpp, that went into the fit itself.
  void count_work(double time) { work_ += time; }
  /// Whether checks have begun to cost noticeable time. They then start with one evaluation in place of two.
  [[nodiscard]] bool is_thrifty() const;
  /// Whether another check would keep them within their share of the work.
  [[nodiscard]] bool can_afford_another() const;

  /// What the samples of batches add to.
  [[nodiscard]] KernelTally& kernels() { return kernels_; }
  [[nodiscard]] int mismatches() const { return static_cast<int>(blamed_.size() + kernels_.mismatches); }
  /// One line on what was checked, and the largest error.
  [[nodiscard]] std::string summary() const;

 private:
  KernelTally kernels_;
  std::set<std::string> blamed_;
  unsigned gradients_ = 0;
  double largest_error_ = 0;
  double spent_ = 0, work_ = 0, gradient_time_ = 0;
};

}  // namespace admb
