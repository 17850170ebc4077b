#include "tests/support/derivatives.hpp"

#include "admb/arrays/walk.hpp"
#include "admb/math/elementary.hpp"
#include "admb/objective/hessian.hpp"
#include "tests/support/helpers.hpp"

using admb::Vector;

admb::Objective objective_from(const Function& function) {
  return admb::Objective([function](std::span<admb::Cell> inputs) {
    const dvar_vector x(1, inputs.size());
    std::copy(inputs.begin(), inputs.end(), x.begin());
    return function(x).cell();
  });
}

void check_derivatives(const Function& function, const Vector& x, double tolerance) {
  admb::Objective objective = objective_from(function);
  const Eigen::Index n = x.size();
  const admb::Point point = objective.evaluate(x);
  const auto hessian = admb::hessian_of_recording(n);
  REQUIRE(point.is_finite());
  REQUIRE(hessian.has_value());
  CHECK(objective.value(x) == near(point.f, 1e-13, 1));

  // With this step the error of order h^4 and the rounding, 1e-16 / h^2, are both near 1e-9 of the function's scale.
  constexpr double step = 1e-3;
  const auto extrapolated = [](const auto& difference) { return (4 * difference(step / 2) - difference(step)) / 3; };
  const double scale =
      std::fabs(point.f) + point.gradient.cwiseAbs().maxCoeff() + hessian->matrix.cwiseAbs().maxCoeff();
  for (Eigen::Index i = 0; i < n; ++i) {
    const Vector u = Vector::Unit(n, i);
    CAPTURE(i);
    const auto slope = [&](double h) { return (objective.value(x + h * u) - objective.value(x - h * u)) / (2 * h); };
    CHECK(point.gradient[i] == near(extrapolated(slope), tolerance, scale));
    for (Eigen::Index j = 0; j <= i; ++j) {
      const Vector v = Vector::Unit(n, j);
      const auto bend = [&](double h) {
        return (objective.value(x + h * (u + v)) - objective.value(x + h * (u - v)) - objective.value(x - h * (u - v)) +
                objective.value(x - h * (u + v))) /
               (4 * h * h);
      };
      CAPTURE(j);
      CHECK(hessian->matrix(i, j) == near(extrapolated(bend), tolerance, scale));
      CHECK(hessian->matrix(j, i) == near(hessian->matrix(i, j), 1e-9, scale));
    }
  }
}

void check_derivatives(const char* name, int n, const Function& function, double tolerance) {
  INFO(std::string(name));
  for (unsigned seed = 1; seed <= 3; ++seed) {
    std::mt19937 random(seed);
    // Each element has a band to itself, so that no difference straddles a tie.
    std::vector<double> bands(n);
    for (int i = 0; i < n; ++i) bands[i] = 0.2 + 0.7 * (i + 0.25 + 0.5 * std::ldexp(random(), -32)) / n;
    for (int i = n - 1; i > 0; --i) std::swap(bands[i], bands[random() % (i + 1)]);
    CAPTURE(seed);
    check_derivatives(function, Vector::Map(bands.data(), n), tolerance);
  }
}

dvariable digest(const admb::Value& result) {
  dvariable total = result.rank() == 0 ? dvariable(result.cell()) : dvariable(0);
  int count = 0;
  for_each_vector(result, [&](const admb::Storage& row) {
    for (int i = 0; i < row.size(); ++i)
      total += (1.5 + std::sin(1.7 * ++count)) * dvariable(element(row, result.kind(), i));
  });
  return total + 0.1 * sqrt(1.0 + square(total));
}
