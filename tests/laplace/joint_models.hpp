#pragma once

#include <numbers>

#include "admb/laplace/laplace.hpp"
#include "admb/math/quadrature.hpp"
#include "tests/support/derivatives.hpp"
#include "tests/support/helpers.hpp"

namespace admb {

constexpr double log_two_pi = 1.8378770664093453;

/// Of two parameters and the effects.
using Joint = std::function<dvariable(const dvariable& a, const dvariable& b, const dvar_vector& u)>;

inline Function of_all(const Joint& joint) {
  return [joint](const dvar_vector& all) {
    dvar_vector u(1, all.size() - 2);
    u = all(3, all.size()).shift(1);
    return joint(all(1), all(2), u);
  };
}

inline JointModel model_of(const Joint& joint, Vector start) {
  const auto record = [function = of_all(joint)](std::span<Cell> inputs, std::vector<Cell>*) {
    const dvar_vector all(1, inputs.size());
    std::ranges::copy(inputs, all.begin());
    return function(all).cell();
  };
  return {record, 2, std::move(start)};
}

inline JointModel by_route(JointModel model, Route route) {
  model.route = route;
  return model;
}

inline void check_gradient(Laplace& laplace, const Point& found, double tolerance = 1e-6) {
  for (int i = 0; i < 2; ++i) {
    const Vector step = 1e-5 * Vector::Unit(2, i);
    const double difference = (laplace.value(found.x + step) - laplace.value(found.x - step)) / 2e-5;
    CHECK(found.gradient[i] == near(difference, tolerance, 1 + std::fabs(found.f)));
  }
}

inline std::string failure_of(const Joint& joint, int q) {
  Laplace laplace(model_of(joint, Vector::Zero(q)), {}, false);
  CHECK(std::isnan(laplace.value(Vector::Ones(2))));
  return laplace.explain(Vector::Ones(2)).what();
}

inline Quadrature hermite(int points) {
  const dvector nodes(1, points), weights(1, points);
  gauss_hermite(nodes, weights);
  return {std::numbers::sqrt2 * Vector::Map(nodes.begin(), points),
          std::numbers::inv_sqrtpi * Vector::Map(weights.begin(), points)};
}

inline dvector counts_of(int n) {
  dvector counts(1, n);
  counts.generate([i = 0]() mutable { return ++i * 7 % 5; });
  return counts;
}

}  // namespace admb
