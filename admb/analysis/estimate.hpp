#pragma once

#include <string>
#include <vector>

#include "admb/optimise/minimise.hpp"

namespace admb {

/// An element of a parameter or of an sdreport object. NaN stands for what is unknown or does not apply.
struct Quantity {
  static constexpr double normal_95 = 1.959963984540054;

  std::string name;  ///< As R writes it: a, v[1] or m[1,2].
  double value = NAN, error = NAN;
  double low = NAN, high = NAN;  ///< A parameter's bounds.
  double gradient = NAN;         ///< In a parameter's internal value.
  int phase = 0;

  /// How far it is from the nearer bound, as a share of the way between them.
  [[nodiscard]] double share_from_bound() const { return std::min(value - low, high - value) / (high - low); }
  [[nodiscard]] bool is_near_bound() const { return share_from_bound() < 0.01; }

  /// The normal approximation knows no bounds, so its interval is cut at them. Centring can take an element of a dev
  /// vector past its bound, which then does not hold for it.
  [[nodiscard]] double lower95() const {
    const double limit = value - normal_95 * error;
    return limit < low && value >= low ? low : limit;
  }
  [[nodiscard]] double upper95() const {
    const double limit = value + normal_95 * error;
    return limit > high && value <= high ? high : limit;
  }

  template <class Archive>
  void store(Archive& archive) {
    archive(name, value, error);
  }
};

[[nodiscard]] inline Vector values_of(const std::vector<Quantity>& quantities) {
  return Vector::NullaryExpr(std::ssize(quantities), [&](Eigen::Index i) { return quantities[i].value; });
}

struct PhaseResult {
  struct Step {
    int evaluations;
    double objective, steepest;
  };

  int number = 0;
  Fit fit;
  double objective = NAN;  ///< As .par gives it.
  double gradient_limit = 0;
  std::vector<Step> path;
  FitMethod method = FitMethod::standard;

  /// False if the phase only evaluated the model at its starting values.
  [[nodiscard]] bool was_fitted() const { return !std::isnan(fit.point.f); }
  [[nodiscard]] bool has_converged() const { return fit.ending == Fit::Ending::converged; }
  /// The largest gradient component.
  [[nodiscard]] double steepest() const { return was_fitted() ? fit.point.steepest() : NAN; }
};

/// What a fit found. One that is empty stands for no fit.
struct Estimate {
  std::vector<PhaseResult> phases;
  std::vector<Quantity> parameters, derived;  ///< At the end of the last phase, and with no standard errors.
  std::string derivative_check = DerivativeCheck().summary();
  int derivative_mismatches = 0;
  bool is_unrepeatable = false;  ///< The objective differed between two runs at one point.
  /// Ctrl-C ended it early. The model then holds the best point so far, in the phase that was under way.
  bool was_interrupted = false;

  [[nodiscard]] bool is_empty() const { return phases.empty(); }
  [[nodiscard]] bool was_fitted() const { return !is_empty() && phases.back().was_fitted(); }
  /// These must not be asked of one that is empty.
  [[nodiscard]] const Point& point() const { return phases.back().fit.point; }
  [[nodiscard]] double objective() const { return phases.back().objective; }
};

}  // namespace admb
