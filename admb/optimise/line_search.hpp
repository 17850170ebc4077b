#pragma once

#include <optional>

namespace admb {

/// Seeks a step along a descent direction that meets Wolfe's conditions. Where the change in the objective is lost in
/// rounding, the slope alone decides (Hager and Zhang 2005). The caller evaluates at step() and reports back.
class LineSearch {
 public:
  struct Trial {
    double step, value, slope;
  };
  enum class Verdict { accept, retry, fail };

  LineSearch(double value, double slope, double first_step)
      : origin_{0, value, slope}, low_(origin_), step_(first_step) {}

  [[nodiscard]] double step() const { return step_; }
  /// A value or slope that is not finite means that the step was too long.
  [[nodiscard]] Verdict report(double value, double slope);

  /// How much two values of an objective of this size may differ by rounding alone.
  [[nodiscard]] static double noise(double value);

 private:
  [[nodiscard]] double next_step(const Trial& before) const;

  Trial origin_;
  Trial low_;                  ///< The longest step so far that is too short.
  std::optional<Trial> high_;  ///< The shortest that is too long.
  double step_;
  int trials_ = 0;
};

}  // namespace admb
