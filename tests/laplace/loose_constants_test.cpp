#include "tests/laplace/joint_models.hpp"
#include "tests/support/random_program.hpp"

using namespace admb;

namespace {

/// The reference is compiled for each point alone. Returns how often the other was.
std::size_t check_along_a_path(const Joint& joint, int q, Route route) {
  const JointModel model = by_route(model_of(joint, Vector::Constant(q, 0.5)), route);
  Laplace laplace(model, {}, false);
  for (int step = 0; step < 6; ++step) {
    const Vector x{{0.4 + 0.03 * step, 0.7 - 0.02 * step}};
    const Point found = laplace.evaluate(x);
    Laplace fresh(model, {}, false);
    const Point expected = fresh.evaluate(x);
    CHECK(fresh.finder().counts().compilations == 1);
    CHECK(found.f == near(expected.f, 1e-10, 1));
    CHECK(found.gradient.isApprox(expected.gradient, 1e-8));
    CHECK(laplace.spread_at(x).slopes.isApprox(fresh.spread_at(x).slopes, 1e-8));
  }
  return laplace.finder().counts().compilations;
}

dvariable counts_about(const dvariable& a, const dvariable& b, const dvar_vector& u) {
  return dpois(counts_of(u.size()), exp(a + u)) + dnorm(u, b);
}

}  // namespace

TEST_CASE("a model that uses the value() of a parameter as a number is compiled twice, and not at each mode") {
#define CASE(formula)                                                                                        \
  std::pair<const char*, Joint>(#formula, [](const dvariable& a, const dvariable& b, const dvar_vector& u) { \
    const dvar_vector shares = (b + counts_of(u.size())) / 9.0;                                              \
    return dvariable(counts_about(a, b, u) + (formula));                                                     \
  })
  for (const auto& [name, joint] :
       {CASE(value(a) * square(u(1) - value(b))), CASE(value(a) * norm2(u - value(shares))),
        CASE(value(shares) * exp(u)), CASE(pow(u(2) + 4.0, 1.0 + value(a))), CASE(dnorm(u - a, value(b))),
        CASE(dnorm(u(3), value(a), value(b))), CASE(dpois(value(shares), exp(u))),
        CASE(norm2(outer_prod(value(shares), value(shares)) * u) / 10.0)}) {
    const std::string text = name;
    CAPTURE(text);
    for (const Route route : {Route::derived_graph, Route::sweeps}) CHECK(check_along_a_path(joint, 5, route) == 2);
  }
#undef CASE
}

TEST_CASE("a value() may stand among the variables of a vector") {
  const Joint joint = [](const dvariable& a, const dvariable& b, const dvar_vector& u) {
    dvar_vector mixed = u + 0.1;
    mixed(2) = value(a);
    dvar_vector turned(1, u.size());
    const dvariable first = norm2(exp(mixed));
    for (int i = 1; i <= u.size(); ++i) turned(i) = mixed(u.size() + 1 - i);
    return dvariable(counts_about(a, b, u) + first + turned * u);
  };
  for (const Route route : {Route::derived_graph, Route::sweeps}) CHECK(check_along_a_path(joint, 4, route) == 2);
}

TEST_CASE("the value() of an effect is that of the mode, without compiling on the way to it") {
  // Each effect is drawn towards half of the one before, which feels nothing of that. So u(i) = a + u(i - 1) / 2.
  constexpr int q = 3;
  const Joint joint = [](const dvariable& a, const dvariable& b, const dvar_vector& u) {
    dvariable total = b * square(u(1) - a);
    for (int i = 2; i <= q; ++i) total += b * square(u(i) - a - value(u(i - 1)) / 2);
    return total;
  };
  Laplace laplace(model_of(joint, Vector::Ones(q)), {}, false);
  for (const double a : {0.4, 0.9, -0.3, 2.0}) {
    REQUIRE(std::isfinite(laplace.value(Vector{{a, 0.7}})));
    CHECK(laplace.finder().mode().isApprox(a * Vector{{1, 1.5, 1.75}}, 1e-9));
  }
  CHECK(laplace.finder().counts().compilations <= q);
}

TEST_CASE("random programs that take the values of their parameters have the objective of a fresh compilation") {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    RandomProgram program(seed, {.takes_values = true});
    const Joint joint = [&](const dvariable& a, const dvariable& b, const dvar_vector& u) {
      dvar_vector all(1, RandomProgram::inputs);
      for (int i = 1; i <= RandomProgram::inputs; ++i) all(i) = i % 2 == 0 ? a / i : b / i;
      return counts_about(tanh(program(all)), b, u);
    };
    check_along_a_path(joint, 3, seed % 2 == 0 ? Route::sweeps : Route::derived_graph);
  }
}
