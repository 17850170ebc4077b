#include "admb/objective/directions.hpp"
#include "contrib.h"
#include "tests/laplace/joint_models.hpp"

using namespace admb;

namespace {

using Ramp = dvariable (*)(const dvariable&);

/// The ways in which a model writes max(x, 0).
constexpr std::array<Ramp, 4> ramps{[](const dvariable& x) -> dvariable { return 0.5 * (x + fabs(x)); },
                                    [](const dvariable& x) -> dvariable {
                                      dvar_vector both(1, 2);
                                      both(1) = x;
                                      both(2) = 0;
                                      return max(both);
                                    },
                                    [](const dvariable& x) -> dvariable { return x > 0.0 ? x : dvariable(0.0); },
                                    [](const dvariable& x) -> dvariable { return value(x) > 0 ? x : dvariable(0.0); }};

/// No short move of one effect, of two neighbours or of all of them lowers the joint objective.
void check_is_lowest(Laplace& laplace, const Vector& x) {
  const Vector mode = laplace.finder().mode();
  const Eigen::Index q = mode.size();
  const double lowest = laplace.finder().value(x, mode);
  double fall = 0;
  for (Eigen::Index i = 0; i < q; ++i) {
    const Vector one = Vector::Unit(q, i);
    for (const Vector& move : {one, Vector(one + Vector::Unit(q, (i + 1) % q)), random_direction(q, i)}) {
      for (const double length : {-1e-5, 1e-5})
        fall = std::max(fall, lowest - laplace.finder().value(x, mode + length * move));
    }
  }
  CHECK(fall < 1e-12 * (1 + std::fabs(lowest)));
}

}  // namespace

TEST_CASE("effects with a double exponential density give Huber's loss, however the corner is written") {
  constexpr int q = 12;
  const Vector y = 2 * Vector::LinSpaced(q, 1, q).array().sin();
  for (const Ramp ramp : ramps) {
    const Joint joint = [&](const dvariable& centre, const dvariable& rate, const dvar_vector& u) {
      dvariable total = 0;
      for (int i = 1; i <= q; ++i)
        total += 0.5 * square(y[i - 1] - u(i)) + rate * (2.0 * ramp(u(i) - centre) - (u(i) - centre));
      return total;
    };
    Laplace laplace(model_of(joint, Vector::Zero(q)), {}, false);
    // They start on their corners. Then some leave, others arrive, all lie on one, and none does.
    for (const Vector& x : {Vector{{0, 1}}, Vector{{0.9, 0.7}}, Vector{{-1, 0.5}}, Vector{{0, 5}}, Vector{{9, 1}}}) {
      CAPTURE(x.transpose());
      const Eigen::ArrayXd residuals = y.array() - x[0];
      const Eigen::ArrayXd clipped = residuals.max(-x[1]).min(x[1]);
      const Eigen::ArrayXd on_corner = (clipped == residuals).cast<double>();
      const Point found = laplace.evaluate(x);
      CHECK(found.f == near((clipped * (residuals - clipped / 2)).sum() - q * log_two_pi / 2, 1e-9, 1));
      CHECK(found.gradient[0] == near(-clipped.sum(), 1e-8, 1));
      CHECK(found.gradient[1] == near((residuals - clipped).abs().sum(), 1e-8, 1));
      const Laplace::Spread spread = laplace.spread_at(x);
      CHECK((spread.mode.array() - (y.array() - clipped)).abs().maxCoeff() < 1e-9);
      CHECK((spread.slopes.col(0).array() - on_corner).abs().maxCoeff() < 1e-8);
      CHECK((spread.slopes.col(1).array() + (1 - on_corner) * residuals.sign()).abs().maxCoeff() < 1e-8);
    }
  }
}

TEST_CASE("corners that join effects give the gradient of the objective, with and without bounds") {
  constexpr int q = 15;
  const dvector counts = counts_of(q);
  const Vector x{{0.3, 0.6}};
  for (const bool is_bounded : {false, true}) {
    for (const Ramp ramp : ramps) {
      const Joint joint = [&](const dvariable& level, const dvariable& rate, const dvar_vector& u) {
        dvariable total = dpois(counts, exp(u)) + 0.5 * norm2(u - level);
        for (int i = 2; i <= q; ++i) total += rate * (2.0 * ramp(u(i) - u(i - 1)) - (u(i) - u(i - 1)));
        return total;
      };
      JointModel model = model_of(joint, Vector::Zero(q));
      if (is_bounded) model.bounds = {Vector::Constant(q, -0.1), Vector::Constant(q, 2)};
      Laplace laplace(model, {}, false);
      const Point found = laplace.evaluate(x);
      REQUIRE(found.is_finite());
      CHECK(laplace.finder().corners().size() > 1);
      if (!is_bounded) check_is_lowest(laplace, x);
      check_gradient(laplace, found);
    }
  }
}

TEST_CASE("a mode on a corner that bends is found") {
  // Outside the circle of radius a the objective climbs so steeply that the mode is the circle's nearest point to
  // (3, 4). The Hessian is the identity on the inner side.
  for (const Ramp ramp : ramps) {
    const Joint joint = [&](const dvariable& a, const dvariable& b, const dvar_vector& u) {
      return 0.5 * (square(u(1) - 3.0) + square(u(2) - 4.0)) + b * ramp(norm2(u) - a * a) + 0.1 * ramp(u(1) - 7.0);
    };
    Laplace laplace(model_of(joint, Vector{{1, -1}}), {}, false);
    for (const double radius : {4.0, 3.5, 4.5}) {
      const Point found = laplace.evaluate(Vector{{radius, 3}});
      CHECK((laplace.finder().mode() - radius * Vector{{0.6, 0.8}}).norm() < 1e-7);
      CHECK(found.f == near(0.5 * (5 - radius) * (5 - radius) - log_two_pi, 1e-8, 1));
      CHECK(found.gradient[0] == near(radius - 5, 1e-6, 1));
    }
  }
}

TEST_CASE("a state-space stock with hockey-stick recruitment has a mode on every simulated data set") {
  constexpr int years = 30;
  const Vector x{{0, -1}};
  int on_corners = 0;
  for (unsigned seed = 1; seed <= 16; ++seed) {
    CAPTURE(seed);
    const Vector shocks = 0.3 * random_direction(years, seed);
    const Vector errors = 0.2 * random_direction(years, 100 + seed);
    const auto survival = [](int year) { return 0.65 - 0.15 * std::sin(year / 3.0); };
    Vector states = Vector::Zero(years);
    for (int t = 1; t < years; ++t) {
      const double recruits = std::exp(0.2 + std::min(states[t - 1], 0.0));
      states[t] = std::log((0.5 * std::exp(states[t - 1]) + recruits) * survival(t)) + shocks[t];
    }
    const Ramp ramp = ramps.at(seed % ramps.size());
    const Joint joint = [&](const dvariable& log_break, const dvariable& log_sd, const dvar_vector& u) {
      dvariable total = 0;
      for (int t = 0; t < years; ++t) total += 0.5 * square((states[t] + errors[t] - u(t + 1)) / exp(log_sd));
      for (int t = 1; t < years; ++t) {
        const dvariable recruits = exp(u(t) - ramp(u(t) - log_break));
        total += 0.5 * square((u(t + 1) - log((0.5 * exp(u(t)) + recruits) * survival(t))) / exp(log_sd));
      }
      return total;
    };
    Laplace laplace(model_of(joint, Vector::Zero(years)), {}, false);
    const Point found = laplace.evaluate(x);
    REQUIRE(found.is_finite());
    on_corners += laplace.finder().corners().size() > 0 ? 1 : 0;
    check_is_lowest(laplace, x);
    check_gradient(laplace, found);
  }
  CHECK(on_corners >= 8);
}

TEST_CASE("a corner does not hide an effect that has no mode") {
  CHECK_CONTAINS(failure_of([](auto& a, auto&, auto& u) { return 3.0 * fabs(u(1)) + square(u(1) - a) + exp(u(2)); }, 2),
                 "no mode");
  CHECK_CONTAINS(failure_of([](auto& a, auto&, auto& u) { return fabs(u(1) - a); }, 1), "no mode");
}

TEST_CASE("a mode is found on a hundred corners, and refused on more than the limit") {
  const Joint joint = [](auto& a, auto& b, auto& u) { return 0.5 * norm2(u - 0.5 * a) + b * sum(fabs(u)); };
  Laplace laplace(model_of(joint, Vector::Zero(100)), {}, false);
  CHECK(laplace.value(Vector::Ones(2)) == near(100 * (0.125 - log_two_pi / 2), 1e-9));
  CHECK(laplace.finder().corners().size() == 100);
  CHECK_CONTAINS(failure_of(joint, 2 * most_corners), "more than 300 corners");
}
