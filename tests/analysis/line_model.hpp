#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "admb/analysis/observer.hpp"
#include "admb/model/function_minimizer.hpp"
#include "admb/model/procedure.hpp"

/// A straight line through five points with errors of standard deviation 1/2, written as the translator would write it.
/// The slope is bounded and starts in the second phase. Least squares gives every result in closed form.
class LineModel : public function_minimizer {
 public:
  static constexpr double best_intercept = 3.04, intercept_variance = 0.05;
  static constexpr double best_slope = 0.97, slope_variance = 0.025;
  static constexpr double at_three_variance = intercept_variance + 9 * slope_variance;

  LineModel() {
    intercept.declare("intercept", {});
    slope.declare("slope", {-5.0, 5.0, 2});
    at_three.declare("at_three", {});
    f.declare("f", {});
  }

  void userfunction() override {
    ++evaluations;
    f = 2.0 * norm2(y - intercept - slope * x);
    at_three = intercept + 3.0 * slope;
  }
  void report(const dvector& /*gradients*/) override { reported_phases.push_back(current_phase()); }

  dvector x = "{-2,-1,0,1,2}";
  dvector y = "{1.1,2.2,2.8,4.1,5.0}";
  param_init_number intercept;
  param_init_bounded_number slope;
  param_likeprof_number at_three;
  objective_function_value f;
  int evaluations = 0;
  std::vector<int> reported_phases;
};

class WarningKeeper : public admb::Observer {
 public:
  void warning(const std::string& text, const std::string& /*place*/) override { warnings += text + '\n'; }

  std::string warnings;
};
