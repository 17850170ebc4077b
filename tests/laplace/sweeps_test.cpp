#include <Eigen/Cholesky>
#include <random>

#include "admb/objective/hessian.hpp"
#include "admb/simd/threads.hpp"
#include "tests/laplace/joint_models.hpp"

using namespace admb;

namespace {

/// A population of a few ages whose recruitment and fishing are effects. The seed chooses the data, the laws and the
/// order in which the effects are numbered.
Joint population(unsigned seed, int years) {
  return [=](const dvariable& a, const dvariable& b, const dvar_vector& u) {
    std::mt19937 random(seed);
    const auto uniform = [&] { return static_cast<double>(random() % 1000) / 1000; };
    const int ages = 3 + static_cast<int>(seed % 3);
    const dvar_vector selected = 1.0 / (1.0 + exp(b - counts_of(ages)));
    dvar_vector numbers(1, ages);
    numbers = exp(a);
    dvariable total = dnorm(u, exp(b - 1.5));
    for (int year = 1; year <= years; ++year) {
      const int recruitment = seed % 2 == 0 ? year : 2 * (years - year) + 2;
      const dvariable fishing = 0.3 * mfexp(u(seed % 2 == 0 ? years + year : recruitment - 1));
      const dvariable spawners = sum(numbers(2, ages));
      const dvariable expected = seed % 3 == 0 ? dvariable(pow(spawners, 0.4 * b)) : 2.0 * spawners / (b + spawners);
      const dvar_vector survivors = elem_prod(numbers, exp(-0.2 - fishing * selected));
      const dvar_vector deaths = numbers - survivors;
      total += dpois(static_cast<double>(random() % 9), 2.0 * sum(deaths));
      total += 4.0 * square(log(spawners) - a - uniform()) - 5.0 * uniform() * log(deaths(2) / sum(deaths));
      for (int age = ages; age > 1; --age) numbers(age) = survivors(age - 1);
      numbers(1) = expected * exp(a + u(recruitment));
    }
    return total;
  };
}

JointModel population_model(unsigned seed, int years, std::optional<Route> route) {
  JointModel model = model_of(population(seed, years), Vector::Zero(2 * years));
  model.route = route;
  return model;
}

/// Some of the effects then end on a bound.
JointModel bounded(JointModel model) {
  model.bounds = {Vector::Constant(model.start.size(), -0.4), Vector::Constant(model.start.size(), 0.3)};
  return model;
}

const Vector parameters{{0.4, 0.7}};

/// By central differences of its gradient.
Matrix differenced_hessian(Laplace& laplace) {
  constexpr double step = 1e-4;
  Matrix hessian(2, 2);
  for (int i = 0; i < 2; ++i) {
    const Vector ahead = laplace.evaluate(parameters + step * Vector::Unit(2, i)).gradient;
    hessian.row(i) = (ahead - laplace.evaluate(parameters - step * Vector::Unit(2, i)).gradient) / (2 * step);
  }
  return hessian;
}

}  // namespace

TEST_CASE("sweeps give a recursion the objective of the tape's own Hessian, and its gradient") {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    const int years = 1 + 3 * static_cast<int>(seed), q = 2 * years;
    Laplace laplace(population_model(seed, years, Route::sweeps), {}, false);
    const Point found = laplace.evaluate(parameters);
    Objective plain = objective_from(of_all(population(seed, years)));
    const Point at_mode = plain.evaluate((Vector(q + 2) << parameters, laplace.finder().mode()).finished());
    const Matrix joint = hessian_of_recording(q + 2)->matrix;
    const Eigen::LLT<Matrix> factor(joint.bottomRightCorner(q, q));
    CHECK(at_mode.gradient.tail(q).lpNorm<Eigen::Infinity>() < 1e-7);
    CHECK(found.f == near(at_mode.f + factor.matrixLLT().diagonal().array().log().sum() - q * log_two_pi / 2, 1e-10));
    CHECK(laplace.spread_at(parameters).slopes.isApprox(-factor.solve(joint.bottomLeftCorner(q, 2)), 1e-8));
    check_gradient(laplace, found);
  }
}

TEST_CASE("the two routes agree on bounded effects, and on importance sampling") {
  for (unsigned seed = 1; seed <= 6; ++seed) {
    CAPTURE(seed);
    const auto by = [&](Route route) {
      const JointModel model = population_model(seed, 10, route);
      return std::array{Laplace(bounded(model), {}, false).evaluate(parameters),
                        Laplace(model, {.draws = 4, .seed = 5}, false).evaluate(parameters)};
    };
    const auto swept = by(Route::sweeps), derived = by(Route::derived_graph);
    for (std::size_t i = 0; i < swept.size(); ++i) {
      CHECK(swept[i].f == near(derived[i].f, 1e-10));
      CHECK(swept[i].gradient.isApprox(derived[i].gradient, 1e-7));
    }
  }
}

TEST_CASE("sweeps find a mode on corners, and the slopes of one effect in more parameters") {
  const Joint cornered = [](auto& a, auto& b, auto& u) {
    return population(2, 4)(a, b, u) + 3.0 * sum(fabs(u - 0.1 * a));
  };
  Laplace swept(by_route(model_of(cornered, Vector::Zero(8)), Route::sweeps), {}, false);
  check_gradient(swept, swept.evaluate(parameters));
  CHECK(swept.finder().corners().size() > 0);
  CHECK(!swept.hessian(parameters));

  // The mode is a b.
  const Joint single = [](auto& a, auto& b, auto& u) { return exp(u(1)) - exp(a * b) * u(1); };
  const Matrix slopes =
      Laplace(by_route(model_of(single, Vector::Zero(1)), Route::sweeps), {}, false).spread_at(parameters).slopes;
  CHECK(slopes.isApprox(Matrix{{parameters[1], parameters[0]}}, 1e-9));
}

TEST_CASE("the Hessian in the parameters, from predicted modes, is that of differences on the other route") {
  for (unsigned seed = 1; seed <= 6; ++seed) {
    CAPTURE(seed);
    const auto model = [&](Route route) {
      return seed > 3 ? bounded(population_model(seed, 12, route)) : population_model(seed, 12, route);
    };
    Laplace derived(model(Route::derived_graph), {}, false);
    const std::optional<Matrix> hessian = Laplace(model(Route::sweeps), {}, false).hessian(parameters);
    REQUIRE(hessian);
    CHECK(hessian->isApprox(differenced_hessian(derived), 1e-5));  // Both are differences.
  }
}

TEST_CASE("differences take the place of that Hessian where a value() hides a slope") {
  const Joint joint = [](auto& a, auto& b, auto& u) { return population(1, 3)(a, b, u) + 5.0 * value(a) * (b + u(1)); };
  Laplace laplace(by_route(model_of(joint, Vector::Zero(6)), Route::sweeps), {}, false);
  Objective objective = objective_from(of_all(joint));
  objective.delegate_to(&laplace);
  CHECK(hessian_from_differences(objective, parameters).isApprox(differenced_hessian(laplace), 1e-5));
}

TEST_CASE("a recursion goes by sweeps, and groups and a time series by a derived graph") {
  const auto is_swept = [](JointModel model) {
    Laplace laplace(std::move(model), {}, false);
    REQUIRE(std::isfinite(laplace.value(parameters)));
    return laplace.finder().is_swept();
  };
  CHECK(is_swept(population_model(1, 60, std::nullopt)));
  constexpr int n = 400;
  const Joint groups = [](auto& a, auto& b, auto& u) { return dpois(counts_of(n), exp(a + u)) + dnorm(u, b); };
  const Joint series = [&](auto& a, auto& b, auto& u) { return groups(a, b, u) + norm2(first_difference(u)); };
  CHECK(!is_swept(model_of(groups, Vector::Zero(n))));
  CHECK(!is_swept(model_of(series, Vector::Zero(n))));
}

TEST_CASE("the sweeps for random effects give the same bits with any number of threads") {
  const int before = thread_count();
  const auto with_threads = [](int count) {
    set_thread_count(count);
    return Laplace(population_model(2, 150, Route::sweeps), {}, false).evaluate(parameters);
  };
  const Point one = with_threads(1), several = with_threads(3);
  set_thread_count(before);
  CHECK(one.f == several.f);
  CHECK(one.gradient == several.gradient);
}
