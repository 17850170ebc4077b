#include "admb/optimise/minimise.hpp"

#include "admb/hessian/covariance.hpp"
#include "admb/objective/hessian.hpp"
#include "admb/optimise/simplex.hpp"
#include "contrib.h"
#include "tests/support/derivatives.hpp"
#include "tests/support/helpers.hpp"

using admb::Fit;
using admb::Vector;

namespace {

dvariable rosenbrock(const dvar_vector& x) {
  const int n = x.size();
  return 100.0 * norm2(x(2, n).shift(1) - square(x(1, n - 1))) + norm2(1.0 - x(1, n - 1));
}

Fit fit(const Function& function, const Vector& start, admb::FitOptions options = {}) {
  admb::Objective objective = objective_from(function);
  options.gradient_limit = 1e-8;
  admb::Replay replay(objective, admb::ReplayMode::automatic);
  return minimise(replay, start, options);
}

/// What the check prints while `function` is fitted.
std::string alarms(const Function& function, const Vector& start) {
  admb::DerivativeCheck check;
  const Warnings warnings;
  static_cast<void>(fit(function, start, {.check = &check}));
  CHECK(contains(check.summary(), "FAILED") == !warnings.text().empty());
  // Only an objective that does not repeat itself may leave the matter open.
  if (warnings.text().empty()) CHECK(contains(check.summary(), check.has_seen_drift() ? ": undecided" : ": passed"));
  return warnings.text();
}

}  // namespace

TEST_CASE("Rosenbrock's valley, with Hessians, with limited memory and without derivatives") {
  for (const int memory : {0, 5}) {
    const Fit result = fit(rosenbrock, Vector::Zero(20), {.memory = memory});
    CHECK(result.ending == Fit::Ending::converged);
    CHECK(result.point.x.isOnes(1e-7));
  }
  admb::Objective objective = objective_from(rosenbrock);
  CHECK(simplex_minimum(objective, Vector::Zero(2), 2000).isOnes(1e-5));
}

TEST_CASE("twenty thousand parameters need no dense matrix") {
  const dvector weights(1, 20000);
  weights.fill_seqadd(1, 0.001);
  const Fit result = fit([&](const dvar_vector& x) { return weights * cosh(x - 2.0); }, Vector::Zero(weights.size()));
  CHECK(result.ending == Fit::Ending::converged);
  CHECK(result.point.x.isConstant(2, 1e-8));
}

TEST_CASE("scales that differ by twelve orders, under a large constant") {
  const dvector scales = "{1e-6,1e-3,1,1e3,1e6}";
  const Fit result = fit(
      [&](const dvar_vector& x) {
        return 1e7 + norm2(elem_div(x, scales) - 1.0) + square(x(2) / scales(2) - x(4) / scales(4));
      },
      Vector::Zero(5));
  for (int i = 0; i < 5; ++i)
    CHECK(result.point.x[i] == near(scales(i + 1), 0.01));  // The limit is this loose on the flattest.
}

TEST_CASE("the search backs off from where the objective is not finite") {
  const Fit result =
      fit([](const dvar_vector& x) { return 1000.0 * x(1) - log(x(1)) + dpois(3, x(2)); }, Vector{{0.3, 20.0}});
  CHECK(result.ending == Fit::Ending::converged);
  CHECK(result.point.x.isApprox(Vector{{1e-3, 3.0}}, 1e-7));
}

TEST_CASE("a fit says why it stopped") {
  CHECK(fit(rosenbrock, Vector::Zero(4), {.most_evaluations = 5}).ending == Fit::Ending::out_of_evaluations);
  CHECK(fit([](const dvar_vector& x) { return fabs(x(1) - 0.3); }, Vector::Zero(1)).ending == Fit::Ending::stuck);
  CHECK_REFUSED(fit([](const dvar_vector& x) { return log(x(1) - 1.0); }, Vector::Zero(1)), "not a number");
  CHECK_REFUSED(fit([](const dvar_vector& x) { return sqrt(x(1)); }, Vector::Zero(1)), "the gradient is not finite");
  CHECK_REFUSED(fit([](const dvar_vector& x) { return dnorm(1.0, 0.0, x(1)); }, Vector::Zero(1)),
                "dnorm: the standard deviation is 0");
}

TEST_CASE("the check names a parameter whose derivative is cut") {
  const auto cut = [](const dvar_vector& x) { return norm2(x - 1.0) + square(value(x(6)) - 3.0); };
  CHECK_CONTAINS(alarms(cut, Vector::Zero(9)), "the derivative in parameter 6");
  // This term has no slope at the start, so only the end shows it.
  CHECK_CONTAINS(
      alarms([](const dvar_vector& x) { return norm2(x - 1.0) + 0.01 * square(value(x(2))); }, Vector::Zero(3)),
      "parameter 2");
}

TEST_CASE("the thrifty check of a costly model is as keen and as silent") {
  const dvector waves(1, 1000000);
  waves.fill_randn(random_number_generator(1));
  const auto costly = [&](const dvar_vector& x) { return sum(cosh(waves * x(1) - x(2) + 1.0)) + square(x(3) - 1.0); };
  CHECK(alarms(costly, Vector::Zero(3)).empty());
  CHECK_CONTAINS(alarms([&](const dvar_vector& x) { return costly(x) + square(value(x(3))); }, Vector::Zero(3)),
                 "parameter 3");
}

TEST_CASE("the check is silent on corners, jumps, stiffness and noise") {
  CHECK(alarms([](const dvar_vector& x) { return norm2(x - 3.0) + sum(fabs(x(1, 2))) - 0.9 * fabs(x(3)); },
               Vector::Zero(3))
            .empty());
  CHECK(alarms([](const dvar_vector& x) { return norm2(x - 3.0) + (x(1) > 0 ? 0.0 : 1.0); }, Vector::Zero(2)).empty());
  CHECK(alarms([](const dvar_vector& x) { return cosh(1e6 * x(1) - 1.0) + square(x(2) - 1.0); }, Vector::Zero(2))
            .empty());
  CHECK(alarms([](const dvar_vector& x) { return 1e11 + rosenbrock(x); }, Vector::Zero(3)).empty());
  int calls = 0;
  CHECK(
      alarms([&](const dvar_vector& x) { return norm2(x - 1.0) + 1e-6 * std::sin(++calls); }, Vector::Zero(2)).empty());
}

TEST_CASE("the Hessian is exact unless differences of gradients contradict it") {
  const auto hessian_of = [](const Function& function, const Vector& x) {
    admb::Objective objective = objective_from(function);
    admb::Replay replay(objective, admb::ReplayMode::automatic);
    return checked_hessian(replay, objective.evaluate(x));
  };
  const admb::CheckedHessian exact =
      hessian_of([](const dvar_vector& x) { return cube(x(1)) * x(2); }, Vector{{2.0, 5.0}});
  CHECK(exact.is_exact);
  CHECK(exact.matrix == admb::Matrix{{60.0, 12.0}, {12.0, 0.0}});
  const admb::CheckedHessian differenced =
      hessian_of([](const dvar_vector& x) { return x(1) * square(value(x(1))); }, Vector{{2.0}});
  CHECK(!differenced.is_exact);
  CHECK(differenced.matrix(0, 0) == near(4, 1e-8));
}

TEST_CASE("a Hessian that is not positive definite gives the parameters at fault") {
  const admb::Curvature fine = admb::invert_hessian(admb::Matrix{{2e12, 1.0}, {1.0, 1e-12}});
  CHECK(fine.flat.empty());
  CHECK((*fine.covariance)(1, 1) == near(2e12));
  CHECK(fine.log_determinant == near(0, 1e-13, 1));
  const admb::Curvature confounded =
      admb::invert_hessian(admb::Matrix{{1.0, 0.0, 3.0}, {0.0, 5.0, 0.0}, {3.0, 0.0, 9.0}});
  CHECK(!confounded.covariance);
  CHECK(std::set(confounded.flat.begin(), confounded.flat.end()) == std::set<Eigen::Index>{0, 2});
  CHECK(admb::invert_hessian(admb::Matrix{{1.0, 0.0}, {0.0, 0.0}}).unused == std::vector<Eigen::Index>{1});
}

TEST_CASE("fmm and gradcalc work as AUTODIF's manual has them") {
  independent_variables x(1, 4);
  dvector g(1, 4);
  double f = 0;
  fmm minimiser(4);
  minimiser.iprint = 0;
  minimiser.crit = 1e-9;
  BEGIN_MINIMIZATION(4, f, x, g, minimiser)
  f = value(rosenbrock(x) + 2.0);
  END_MINIMIZATION(4, g)
  CHECK(minimiser.iexit == 1);
  CHECK(f == near(2));
  CHECK(norm(x - 1.0) < 1e-8);
}
