#include <Eigen/Cholesky>

#include "admb/hessian/covariance.hpp"
#include "admb/optimise/minimise.hpp"
#include "admodel.h"
#include "tests/support/derivatives.hpp"
#include "tests/support/helpers.hpp"

namespace {

using admb::Fit;
using admb::Matrix;
using admb::Vector;

/// A function whose tape the minimiser cannot see, as with random effects.
class Opaque final : public admb::Objective::Computed {
 public:
  explicit Opaque(const Function& function) : inner_(objective_from(function)) {}
  double value(const Vector& x) override { return inner_.value(x); }
  admb::Point evaluate(const Vector& x) override {
    ++gradients;
    return inner_.evaluate(x);
  }
  admb::Error explain(const Vector& x) override { return inner_.explain(inner_.evaluate(x)); }
  [[nodiscard]] double time() const override { return 1e7; }

  int gradients = 0;

 private:
  admb::Objective inner_;
};

/// The ways in which a fit can come by its curvature.
struct WayToMinimum {
  const char* name;
  bool is_opaque, wants_hessian;
  int memory;
};
constexpr std::array routes{WayToMinimum{"exact", false, true, 0}, WayToMinimum{"exact, no errors", false, false, 0},
                            WayToMinimum{"limited memory", false, false, 7}, WayToMinimum{"differences", true, true, 0},
                            WayToMinimum{"opaque, no errors", true, false, 0}};

struct Outcome {
  Fit fit;
  Vector errors;  ///< Empty unless the route wants the Hessian and that is positive definite.
  int gradients;  ///< Of an opaque function.
};

Outcome fit_by(const WayToMinimum& route, const Function& function, const Vector& start,
               admb::FitOptions options = {}) {
  admb::Objective objective = objective_from(function);
  Opaque opaque(function);
  if (route.is_opaque) objective.delegate_to(&opaque);
  admb::Replay replay(objective, admb::ReplayMode::automatic);
  options.memory = route.memory;
  options.wants_hessian = route.wants_hessian;
  Outcome outcome{minimise(replay, start, options)};
  if (route.wants_hessian) {
    const admb::CheckedHessian hessian = checked_hessian(replay, outcome.fit.point, outcome.fit.hessian);
    const admb::Curvature curvature = admb::invert_hessian(hessian.matrix, hessian.is_exact);
    if (curvature.flat.empty()) outcome.errors = curvature.covariance->diagonal().cwiseSqrt();
  }
  outcome.gradients = opaque.gradients;
  return outcome;
}

void check_reaches(double least, const Function& function, const Vector& start) {
  for (const WayToMinimum& route : routes) {
    INFO(std::string(route.name));
    const Fit fit = fit_by(route, function, start).fit;
    CHECK(fit.ending == Fit::Ending::converged);
    CHECK(fit.point.f == near(least, 2e-5, 1));  // The barrier of a sine adds some millionths.
  }
}

/// Enough idle parameters that a fit without standard errors cannot afford a Hessian.
constexpr int many = 600;

Function padded(const Function& function, int count) {
  return [=](const dvar_vector& x) { return function(x(1, count)) + norm2(x(count + 1, x.indexmax()) - 0.3); };
}

void check_reaches_among_many(double least, const Function& function, const Vector& start) {
  check_reaches(least, function, start);
  Vector longer = Vector::Zero(many);
  longer.head(start.size()) = start;
  INFO("among many parameters");
  check_reaches(least, padded(function, start.size()), longer);
}

}  // namespace

TEST_CASE("a regression gives least squares' estimates and errors in any units") {
  constexpr int rows = 40, slopes = 3;
  std::mt19937 random(16);
  const auto uniform = [&] { return std::ldexp(static_cast<double>(random()), -31) - 1; };
  for (int repeat = 0; repeat < 50; ++repeat) {
    Matrix design = Matrix::NullaryExpr(rows, slopes, uniform);
    design.col(0).setOnes();
    design.col(2) += 3 * design.col(1);
    const Vector response = design * Vector{{0.8, -1.0, 0.5}} + Vector::NullaryExpr(rows, uniform);
    const Matrix inverse = (design.transpose() * design).llt().solve(Matrix::Identity(slopes, slopes));
    const Vector estimates = inverse * design.transpose() * response;
    const double variance = (response - design * estimates).squaredNorm() / rows;
    const Vector errors = (variance * inverse.diagonal()).cwiseSqrt();

    // The response is up to 1e9 times larger, and each covariate up to 1e5 times larger or smaller.
    const double response_unit = std::pow(10, 4.5 + 4.5 * uniform());
    const Vector units = Vector::NullaryExpr(slopes, [&] { return std::pow(10, 5 * uniform()); });
    const Function likelihood = [&](const dvar_vector& x) {
      dvariable squares = 0;
      for (int i = 0; i < rows; ++i) {
        dvariable residual = response_unit * response[i];
        for (int j = 0; j < slopes; ++j) residual -= x(j + 1) * (units[j] * design(i, j));
        squares += square(residual);
      }
      return rows * x(slopes + 1) + 0.5 * squares * exp(-2.0 * x(slopes + 1));
    };
    for (const WayToMinimum& route : routes) {
      INFO(std::string(route.name), ", repeat ", repeat);
      const Outcome outcome = fit_by(route, likelihood, Vector::Zero(slopes + 1));
      CHECK(outcome.fit.ending == Fit::Ending::converged);
      REQUIRE(outcome.errors.size() == (route.wants_hessian ? slopes + 1 : 0));
      for (int j = 0; j < slopes; ++j) {
        const double back = units[j] / response_unit;
        CHECK(std::fabs(outcome.fit.point.x[j] * back - estimates[j]) < 0.01 * errors[j]);
        if (route.wants_hessian) CHECK(outcome.errors[j] * back == near(errors[j], 1e-4));
      }
    }
  }
}

TEST_CASE("a Hessian from differences is as good in any units") {
  for (const double unit : {1e-12, 1e-7, 1e-3, 1.0, 1e4, 1e9, 1e14}) {
    CAPTURE(unit);
    admb::Objective objective =
        objective_from([&](const dvar_vector& x) { return 50.0 * exp(x(1) / unit + x(2)) + square(x(2)); });
    const Matrix hessian = hessian_from_differences(objective, Vector{{0.2 * unit, 0.3}});
    const double common = 50 * std::exp(0.5);
    // The longest step is 1% of a standard error, which leaves an error of truncation below 1e-6 here.
    CHECK(hessian(0, 0) * unit * unit == near(common, 1e-6));
    CHECK(hessian(0, 1) * unit == near(common, 1e-6));
    CHECK(hessian(1, 0) * unit == near(common, 1e-6));
    CHECK(hessian(1, 1) == near(common + 2, 1e-6));
  }
  admb::Objective overflowing = objective_from([](const dvar_vector& x) { return log(cosh(1e10 * x(1))); });
  CHECK(hessian_from_differences(overflowing, Vector::Zero(1))(0, 0) == near(1e20, 1e-4));
  admb::Objective plateau = objective_from([](const dvar_vector& x) { return exp(2.0 * x(1)); });
  for (const double x : {-5.0, -10.0, -30.0})
    CHECK(hessian_from_differences(plateau, Vector{{x}})(0, 0) == near(4 * std::exp(2 * x), 1e-3));
}

TEST_CASE("thousands of means in millions are found without a Hessian") {
  constexpr int groups = 6000;
  const dvector means(1, groups);
  means.fill_randn(random_number_generator(3));
  means *= 1e6;
  // Each group has two values, a million to either side of its mean.
  const Function likelihood = [&](const dvar_vector& x) {
    const dvariable log_sd = x(groups + 1);
    return 2.0 * groups * log_sd + (norm2(x(1, groups) - means) + groups * 1e12) * exp(-2.0 * log_sd);
  };
  const Fit fit = fit_by(routes[1], likelihood, Vector::Zero(groups + 1)).fit;
  CHECK(fit.ending == Fit::Ending::converged);
  CHECK(fit.point.f == near(groups * (2 * std::log(1e6) + 1), 1e-10));
}

TEST_CASE("a fit leaves maxima and saddles") {
  check_reaches_among_many(
      0, [](const dvar_vector& x) { return norm2(square(x) - 1.0); }, Vector::Zero(3));
  check_reaches_among_many(
      0, [](const dvar_vector& x) { return square(x(1) * x(2) + 2.0) + square(square(x(1)) - square(x(2))); },
      Vector::Zero(2));
  check_reaches_among_many(
      0, [](const dvar_vector& x) { return square(square(x(1) / 1e6) - 1.0); }, Vector::Zero(1));
  check_reaches(
      0, [](const dvar_vector& x) { return square(x(1) * x(2) * x(3) - 1.0); }, Vector::Zero(3));
}

TEST_CASE("a fit with a Hessian parts two components that start alike") {
  const Function twins = [](const dvar_vector& x) {
    return square(x(1) + x(2) - 3.0) + square(square(x(1) - x(2)) - 1.0);
  };
  for (const WayToMinimum& route : {routes[0], routes[1], routes[3]})
    CHECK(fit_by(route, twins, Vector::Zero(2)).fit.point.f < 1e-8);
}

TEST_CASE("a fit leaves either bound, under either map") {
  for (const admb::BoundMap map : {admb::BoundMap::logistic, admb::BoundMap::sine}) {
    admb::bound_map = map;
    for (const double width : {1.0, 1000.0}) {
      for (const double inside : {0.02, 0.6}) {
        for (const double bound : {0.0, width}) {
          INFO("map ", static_cast<int>(map), ", width ", width, ", inside ", inside, ", bound ", bound);
          const Function function = [&](const dvar_vector& x) {
            const dvariable penalty = 0;
            const dvar_vector share = boundp(x(2, 3), 0, width, penalty) / width;
            return penalty + 50.0 * square(share(2) - inside) + 50.0 * square(share(3) - 0.5 * x(1)) +
                   square(x(1) - 1.0);
          };
          check_reaches_among_many(0, function, Vector{{0.0, boundpin(bound, 0, width), boundpin(0.0, 0, width)}});
        }
      }
    }
  }
}

TEST_CASE("bounds, plateaus, ridges and unused parameters are no reason to doubt a fit") {
  for (const admb::BoundMap map : {admb::BoundMap::logistic, admb::BoundMap::sine}) {
    admb::bound_map = map;
    const Function against_bound = [](const dvar_vector& x) {
      const dvariable penalty = 0;
      const dvariable share = boundp(x(1), 0, 1, penalty);
      return penalty + 10.0 * square(share + 1.0) + square(x(2) - share);
    };
    check_reaches_among_many(10, against_bound, Vector::Zero(2));
    check_reaches_among_many(10, against_bound, Vector{{boundpin(0.0, 0, 1), 1.0}});
  }
  check_reaches_among_many(
      5, [](const dvar_vector& x) { return 5.0 + 10.0 * log(1.0 + exp(2.0 * x(1))) + square(x(2) - 1.0); },
      Vector::Zero(2));
  check_reaches_among_many(
      0, [](const dvar_vector& x) { return square(x(1) * x(2) - 3.0); }, Vector{{1.0, 2.0}});
  const Function with_unused = [](const dvar_vector& x) { return cosh(x(1) - 2.0); };
  check_reaches_among_many(1, with_unused, Vector::Zero(2));
  for (const WayToMinimum& route : routes) CHECK(fit_by(route, with_unused, Vector{{0.0, 7.0}}).fit.point.x[1] == 7);
}

TEST_CASE("parameters that only matter together get no standard errors, wherever beside their ridge a fit stops") {
  const std::array<Function, 2> together{[](const dvar_vector& x) -> dvariable { return x(1) * x(2); },
                                         [](const dvar_vector& x) -> dvariable { return exp(x(1)) + exp(x(2)); }};
  for (const Function& mean : together) {
    const Function poisson = [&](const dvar_vector& x) {
      return 20.0 * (mean(x) - 6.0 * log(mean(x))) + 3.0 * cosh(x(3) - 0.2 * mean(x));
    };
    for (int i = 0; i < 20; ++i) {
      for (const WayToMinimum& route : {routes[0], routes[3]}) {
        INFO(std::string(route.name), ", start ", i);
        const Outcome outcome = fit_by(route, poisson, Vector{{0.5 + 0.1 * i, 1.3, 0.0}});
        CHECK(outcome.fit.ending == Fit::Ending::converged);
        CHECK(outcome.errors.size() == 0);
      }
    }
  }
}

TEST_CASE("a fit leaves a corner at which the gradient points up") {
  // The corner holds the first parameter at 0 until the second has moved, and hides that from the gradient.
  check_reaches(
      0,
      [](const dvar_vector& x) {
        const dvariable size = x(1) == 0 ? dvariable(0.0) : fabs(x(1));
        return 100.0 * size * square(x(2) - 1.0) + square(x(1) - 2.0) + 0.1 * square(x(2) - 1.0);
      },
      Vector::Zero(2));
}

TEST_CASE("the test of a minimum is free where a fit is sound, and is not made in early phases") {
  const Function valley = [](const dvar_vector& x) { return 30.0 * norm2(first_difference(x)) + sum(cosh(x - 1.0)); };
  const Vector start = Vector::LinSpaced(12, -1, 0);
  const int alone = fit_by(routes[4], valley, start, {.is_last = false}).gradients;
  CHECK(fit_by(routes[4], valley, start).gradients == alone);
  CHECK(fit_by(routes[3], valley, start).gradients == alone + 2 * start.size());

  const Function far_off = [](const dvar_vector& x) { return square(x(1) / 1e6 - 5.0); };
  CHECK(fit_by(routes[4], far_off, Vector::Zero(1), {.is_last = false}).gradients == 1);
  CHECK(fit_by(routes[0], far_off, Vector::Zero(1), {.most_evaluations = 1}).fit.ending ==
        Fit::Ending::out_of_evaluations);
}

TEST_CASE("a Hessian that a fit hands on is not used once the model has changed") {
  double weight = 1;
  admb::Objective objective = objective_from([&](const dvar_vector& x) { return weight * square(x(1) - 1.0); });
  admb::Replay replay(objective, admb::ReplayMode::never);
  const Fit fit = minimise(replay, Vector::Zero(1), {.wants_hessian = true});
  REQUIRE(fit.hessian);
  weight = 3;
  CHECK(checked_hessian(replay, fit.point, fit.hessian).matrix(0, 0) == near(6));
}
