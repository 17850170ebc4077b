#pragma once

#include "admb/laplace/quadrature.hpp"

namespace admb {

/// A joint objective f with its q random effects integrated out: f + log det(H) / 2 - q log(2 pi) / 2 at their mode,
/// where H is the Hessian in the effects. The gradient is exact, and takes two reverse sweeps (Kristensen and others
/// 2016): one seeded with the inverse of H on its pattern, and one for the movement of the mode.
class Laplace : public Objective::Computed {
 public:
  Laplace(JointModel model, Quadrature quadrature, bool always_checks);
  Laplace(const Laplace&) = delete;
  Laplace& operator=(const Laplace&) = delete;
  virtual ~Laplace() = default;

  /// These give NaN if there is no mode. value() leaves the model evaluated at the mode by its own code.
  double value(const Vector& x) override;
  [[nodiscard]] Point evaluate(const Vector& x) override;
  [[nodiscard]] Error explain(const Vector& x) override;
  [[nodiscard]] double time() const override;
  /// Only where the derivatives come from sweeps, and the mode lies on no corner; see outer_hessian.hpp.
  [[nodiscard]] std::optional<Matrix> rough_hessian(const Vector& x) override;
  [[nodiscard]] std::optional<Matrix> hessian(const Vector& x) override;
  /// The joint objective's Hessian in the parameters, for a derived graph whose modes take a noticeable time.
  [[nodiscard]] std::optional<Matrix> shape(const Vector& x) override;

  /// Whether the model's own code bears out a result. If not, it checks every later one.
  [[nodiscard]] bool confirms(const Point& point);

  /// A value that `quantity` reads from the model at the mode, and its gradient, which allows for the mode's movement.
  [[nodiscard]] Point at_mode(const Vector& x, const std::function<Cell()>& quantity);

  /// What the effects' standard errors come from.
  struct Spread {
    Vector mode;
    Matrix slopes;  ///< Of the mode in the parameters.
    SparseCholesky factor;
  };
  /// Throws if there is no mode.
  [[nodiscard]] Spread spread_at(const Vector& x);

  [[nodiscard]] ModeFinder& finder() { return finder_; }
  /// A line on the Hessian's structure and the work done.
  [[nodiscard]] std::string summary() const;

 private:
  [[nodiscard]] Point approximate(const Vector& x, bool wants_gradient);
  [[nodiscard]] Vector block_weights() const;
  /// What a quadrature within bounds runs on. The mode that is reported stays that of the effects themselves.
  [[nodiscard]] Laplace& without_bounds();
  /// What a quantity with these slopes in the mode gains from the mode's movement with each parameter, plus the slopes
  /// in the parameters of the seeds that the program has taken back. `factor` has the barrier.
  [[nodiscard]] Vector slopes_through_mode(const Vector& in_mode, const SparseCholesky& factor);

  Quadrature quadrature_;
  ModeFinder finder_;
  std::unique_ptr<Laplace> without_bounds_;
  double least_ = HUGE_VAL;
  std::optional<Error> fault_;  ///< Of the last evaluation, if it failed after the mode was found.
};

}  // namespace admb
