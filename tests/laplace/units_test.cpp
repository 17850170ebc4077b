// A model in other units is the same model: only the Jacobian of the effects' units may show.
#include "contrib.h"
#include "tests/laplace/joint_models.hpp"

using namespace admb;

namespace {

/// Powers of ten from 1e-12 to 1e12.
Vector random_units(int count, std::mt19937& random) {
  return Vector::NullaryExpr(count, [&] { return std::pow(10.0, static_cast<double>(random() % 25) - 12); });
}

/// With each parameter and effect that many times as large.
Joint in_units(const Joint& joint, const Vector& of_parameters, const Vector& of_effects) {
  return [=](const dvariable& a, const dvariable& b, const dvar_vector& u) {
    dvar_vector plain(1, u.size());
    for (int i = 1; i <= u.size(); ++i) plain(i) = u(i) / of_effects[i - 1];
    return joint(a / of_parameters[0], b / of_parameters[1], plain);
  };
}

}  // namespace

TEST_CASE(
    "the Laplace objective, its gradient and the mode's slopes follow the units of parameters, effects and data") {
  constexpr int q = 4;
  const dvector y = counts_of(q) + 1.0;
  const Vector x{{0.4, 0.7}};
  // Each takes the unit of its data, which changes no density's shape.
  const std::vector<std::function<Joint(double)>> models{
      [&](double unit) -> Joint {
        return [&, unit](auto& a, auto& b, auto& u) { return dpois(y, exp(a / unit * (unit * y) + u)) + dnorm(u, b); };
      },
      [&](double unit) -> Joint {  // The start is in the tails, which curve down.
        return [&, unit](auto& a, auto& b, auto& u) {
          return sum(log(b + square((unit * (5.0 * y) - unit * (u + a)) / unit))) + 1e-3 * norm2(u);
        };
      },
      [&](double unit) -> Joint {  // One mode is exactly 0, and one is 0 but for rounding.
        return [unit](auto& a, auto& b, auto& u) {
          return b * sum(cosh(u)) + square((unit * u(1) - unit * a) / unit) + exp(u(2) + a) - exp(a) * u(2) +
                 square(u(3) - u(1));
        };
      },
      [&](double unit) -> Joint {  // Two modes lie on corners.
        return [&, unit](auto& a, auto& b, auto& u) {
          return dpois(y, exp(u)) + 3.0 * b / unit * sum(fabs(unit * (u - a)));
        };
      }};
  std::mt19937 random(1);
  for (std::size_t trial = 0; trial < 15 * models.size(); ++trial) {
    CAPTURE(trial);
    const auto& model = models[trial % models.size()];
    Laplace plain(model_of(model(1), Vector::Zero(q)), {}, false);
    const Point expected = plain.evaluate(x);
    const Laplace::Spread expected_spread = plain.spread_at(x);

    const Vector of_parameters = random_units(2, random);
    const Vector of_effects = random_units(q, random);
    const Joint joint = in_units(model(random_units(1, random)[0]), of_parameters, of_effects);
    Laplace scaled(model_of(joint, Vector::Zero(q)), {}, false);
    const Point found = scaled.evaluate(x.cwiseProduct(of_parameters));
    REQUIRE(found.is_finite());
    CHECK(found.f + of_effects.array().log().sum() == near(expected.f, 1e-9, 1));
    CHECK((found.gradient.cwiseProduct(of_parameters) - expected.gradient).norm() < 1e-7);
    const Laplace::Spread spread = scaled.spread_at(found.x);
    const Matrix slopes = of_effects.cwiseInverse().asDiagonal() * spread.slopes * of_parameters.asDiagonal();
    CHECK((spread.mode.cwiseQuotient(of_effects) - expected_spread.mode).norm() < 1e-8);
    CHECK((slopes - expected_spread.slopes).norm() < 1e-7);

    for (int j = 0; j < 2; ++j) {
      const Vector step = 1e-4 * Vector::Unit(2, j);
      const Vector ahead = plain.spread_at(x + step).mode;
      CHECK((slopes.col(j) - (ahead - plain.spread_at(x - step).mode) / 2e-4).norm() < 1e-6);
    }
  }
}

TEST_CASE("in any units, a saddle is left and an effect that runs off has no mode") {
  const Joint saddle = [](auto& a, auto& b, auto& u) { return square(u(1) * u(2) - 9.0 * a) + b * norm2(u); };
  const Joint runs_off = [](auto& a, auto&, auto& u) { return square(u(1) - a) + exp(u(2)); };
  const Joint run_apart = [](auto& a, auto&, auto& u) { return square(u(1) + u(2) - a) + exp(u(1) - u(2)); };
  const Vector x = Vector::Ones(2);
  const double expected = Laplace(model_of(saddle, Vector::Zero(2)), {}, false).value(x);
  std::mt19937 random(2);
  for (int trial = 0; trial < 20; ++trial) {
    const Vector units = random_units(2, random);
    CAPTURE(units.transpose());
    Laplace laplace(model_of(in_units(saddle, x, units), Vector::Zero(2)), {}, false);
    CHECK(laplace.value(x) + units.array().log().sum() == near(expected, 1e-9, 1));
    CHECK_CONTAINS(failure_of(in_units(runs_off, x, units), 2), "effect 2");
    CHECK_CONTAINS(failure_of(in_units(run_apart, x, units), 2), "no mode");
  }
}

TEST_CASE("an effect whose standard error is a few thousand roundings of its value has a mode") {
  const Joint joint = [](auto& a, auto& b, auto& u) { return square(u(1) - 1e12 - a) + b * square(u(1) - 1e12); };
  Laplace laplace(model_of(joint, Vector::Zero(1)), {}, false);
  CHECK(laplace.value(Vector{{0.7, 2}}) == near(0.49 * 2 / 3 + (std::log(6.0) - log_two_pi) / 2, 1e-3));
}
