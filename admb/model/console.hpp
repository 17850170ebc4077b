#pragma once

#include <chrono>
#include <string>

#include "admb/model/active_set.hpp"
#include "admb/optimise/minimise.hpp"

/// What a fit prints, in the forms that tools for ADMB look for. -display and -iprint say how much.
namespace admb::console {

/// Prints, unless -display is 0.
void say(const std::string& text);

/// One phase's progress: every -iprint iterations, and at least every ten seconds.
class Progress {
 public:
  /// Announces the phase.
  explicit Progress(const ActiveSet& active);

  void show(const Point& at, int iterations, int evaluations);
  void show_last(const Fit& fit);

 private:
  void print(const char* stage, const Point& at, int iterations, int evaluations);

  const ActiveSet& active_;
  std::chrono::steady_clock::time_point started_, last_printed_;
  int last_iteration_ = -1;
};

/// After the last phase, warns if it did not converge, and of each estimate that is close to a bound.
void end_phase(const Fit& fit, const ActiveSet& active, double gradient_limit);

void start_hessian(Eigen::Index size);
void end_hessian(bool is_exact);

/// Prints `verdict`, if there is one, and ADMB's closing line.
void finish(const std::string& verdict);

}  // namespace admb::console
