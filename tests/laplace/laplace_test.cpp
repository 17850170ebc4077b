#include "admb/laplace/laplace.hpp"

#include <Eigen/Cholesky>
#include <numbers>

#include "admb/laplace/joint_errors.hpp"
#include "admb/objective/directions.hpp"
#include "admb/objective/hessian.hpp"
#include "tests/laplace/joint_models.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/random_program.hpp"

using namespace admb;

namespace {

/// The reference is the tape's own gradient and dense Hessian, which share no rule's second derivative with the layer
/// under test. Third derivatives are checked by differences of that value. The two routes must agree.
void check_laplace(const Joint& joint, int q, const Vector& x = Vector{{0.4, 0.7}}) {
  Laplace laplace(by_route(model_of(joint, Vector::Zero(q)), Route::derived_graph), {}, false);
  const Point found = laplace.evaluate(x);
  REQUIRE(found.is_finite());
  Objective plain = objective_from(of_all(joint));
  const Point at_mode = plain.evaluate((Vector(q + 2) << x, laplace.finder().mode()).finished());
  const Eigen::LLT<Matrix> factor(hessian_of_recording(q + 2)->matrix.bottomRightCorner(q, q));
  CHECK(at_mode.gradient.tail(q).lpNorm<Eigen::Infinity>() < 1e-7);
  CHECK(found.f == near(at_mode.f + factor.matrixLLT().diagonal().array().log().sum() - q * log_two_pi / 2, 1e-10, 1));
  check_gradient(laplace, found);

  const Point swept = Laplace(by_route(model_of(joint, Vector::Zero(q)), Route::sweeps), {}, false).evaluate(x);
  CHECK(swept.f == near(found.f, 1e-10, 1));
  for (int i = 0; i < 2; ++i) CHECK(swept.gradient[i] == near(found.gradient[i], 1e-8, 1));
}

/// A term that keeps the mode near a point with no symmetry.
dvariable spring(const dvar_vector& u, double stiffness = 8) {
  dvector centre(1, u.size());
  centre.generate([i = 0]() mutable { return 0.5 + 0.2 * std::sin(++i); });
  return stiffness * norm2(u - centre);
}

dmatrix design_of(int rows, int columns) {
  dmatrix design(1, rows, 1, columns);
  design.generate([random = std::mt19937(rows)]() mutable { return static_cast<double>(random() % 101) / 250 - 0.2; });
  return design;
}

}  // namespace

TEST_CASE("the Laplace objective of random programs has the tape's Hessian and an exact gradient") {
  for (unsigned seed = 1; seed <= 120; ++seed) {
    CAPTURE(seed);
    RandomProgram program(seed, {.compares = seed % 3 == 0});
    check_laplace(
        [&](const dvariable& a, const dvariable& b, const dvar_vector& u) {
          dvar_vector all(1, RandomProgram::inputs);
          all(1, 3) = u;
          all(4) = a;
          all(5) = b;
          return program(all) + spring(u, 40);
        },
        3);
  }
}

TEST_CASE("each function has three derivatives in random effects") {
  using One = std::function<dvariable(const dvariable& s, const dvariable& t)>;
#define CASE(formula) \
  std::pair<const char*, One>(#formula, [](const dvariable& s, const dvariable& t) { return dvariable((formula)*t); })
  for (const auto& [name, formula] : {CASE(exp(s)),
                                      CASE(log(s)),
                                      CASE(log10(s)),
                                      CASE(sqrt(s)),
                                      CASE(cube(s)),
                                      CASE(tan(s)),
                                      CASE(asin(s)),
                                      CASE(acos(s)),
                                      CASE(atan(s)),
                                      CASE(sinh(s)),
                                      CASE(cosh(s)),
                                      CASE(fabs(-s)),
                                      CASE(sfabs(s)),
                                      CASE(pow(s, t)),
                                      CASE(pow(s, 0.3)),
                                      CASE(pow(2.0, s)),
                                      CASE(atan2(s, t)),
                                      CASE(invlogit(s)),
                                      CASE(inv_cumd_norm(s)),
                                      CASE(log(mfexp(s + 70.0))),
                                      CASE(gammln(s)),
                                      CASE(factln(s)),
                                      CASE(log_comb(3.0 + t, s)),
                                      CASE(cumd_gamma(s, 1.0 + t)),
                                      CASE(inv_cumd_gamma(s, 1.0 + t)),
                                      CASE(betai(1.0 + t, 2.0, s)),
                                      CASE(besselI(s, 1)),
                                      CASE(dbinom(2.0, 5.0, s)),
                                      CASE(dgamma(s, 1.0 + t, 2.0)),
                                      CASE(dlnorm(s, 0.1, 0.7)),
                                      CASE(dbeta(s, 2.0, 3.0)),
                                      CASE(log_negbinomial_density(3.0, s, 1.0 + t))}) {
    const std::string text = name;
    CAPTURE(text);
    check_laplace(
        [&, formula = formula](const dvariable& a, const dvariable& b, const dvar_vector& u) {
          return formula(0.5 + 0.3 * sin(a * u(1)), b + 0.2 * tanh(u(2))) / 10.0 + spring(u);
        },
        2);
  }
#undef CASE
}

TEST_CASE("matrix functions and row operations take random effects") {
  using OfMatrix = std::function<dvariable(const dvar_matrix& m)>;
#define CASE(formula) std::pair<const char*, OfMatrix>(#formula, [](const dvar_matrix& m) { return digest(formula); })
  for (const auto& [name, formula] :
       {CASE(inv(m)), CASE(det(m) / 30.0), CASE(ln_det(m)), CASE(solve(m, m(1) + 1.0)), CASE(choleski_decomp(m)),
        CASE(ln_det_choleski(m)), CASE(m * m / 9.0), CASE(expm(m / 9.0)), CASE(eigenvalues(m)), CASE(group_sum(m, 2)),
        CASE(group_median(m, 3)), CASE(group_max(m, 2)), CASE(normalize_rows(m, 1, true)),
        CASE(lstm_cell(VEC(m)(1, 5), MAT(m(3), 3, 1)))}) {
    const std::string text = name;
    CAPTURE(text);
    check_laplace(
        [&, formula = formula](const dvariable& a, const dvariable& b, const dvar_vector& u) {
          dvar_matrix m = b * outer_prod(u, u);
          for (int i = 1; i <= 3; ++i) m(i, i) += i + a * exp(u(i));
          return formula(m) / 20.0 + spring(u, 30);
        },
        3);
  }
#undef CASE
}

TEST_CASE("blocks, bands, crossed and dense effects, on every back end") {
  constexpr int n = 300;
  const dvector y = counts_of(n);
  ivector group(1, n), other(1, n);
  group.generate([i = 0]() mutable { return 1 + i++ / 10; });
  other.generate([i = 0]() mutable { return 31 + i++ % 7; });
  const dmatrix design = design_of(n, 70);
  for (const DeviceChoice& choice : every_choice()) {
    if (choice.single != nullptr) continue;
    const Using use(choice);
    check_laplace([&](auto& a, auto& b, auto& u) { return dnbinom(y, exp(a + u(group)), exp(b)) + spring(u); }, 30);
    check_laplace([&](auto& a, auto& b, auto& u) { return dpois(y, exp(a + u(group) + b * u(other))) + spring(u); },
                  37);
    check_laplace([&](auto& a, auto& b, auto& u) { return dpois(y, exp(a + design * u)) + b * spring(u); }, 70);
    check_laplace(
        [&](auto& a, auto& b, auto& u) { return dpois(y, exp(u)) + dnorm(u(2, n).shift(1) - a * u(1, n - 1), exp(b)); },
        n);
  }
}

TEST_CASE("the mode is found from a start where the Hessian is not positive definite") {
  // The Cauchy's tail curves down, the zeros are a saddle of the product, and the exponential overshoots.
  check_laplace([](auto& a, auto& b, auto& u) { return sum(log(b + square(u - 20.0 * a))) + 1e-3 * norm2(u); }, 4);
  check_laplace([](auto& a, auto& b, auto& u) { return square(u(1) * u(2) - 9.0 * a) + b * norm2(u); }, 2);
  check_laplace([](auto& a, auto& b, auto& u) { return sum(exp(u + a) - 1e5 * u) / 100.0 + 1e-3 * b * norm2(u); }, 3);
}

TEST_CASE("a model that branches on its effects is compiled again") {
  const Joint joint = [](const dvariable& a, const dvariable& b, const dvar_vector& u) {
    dvariable total = b * norm2(u - a);
    for (int i = 1; i <= 3; ++i)
      total += (i == 1 ? value(u(i)) > 0.2 : u(i) > 0.2) ? pow(u(i) - 0.2, 4) : dvariable(0.0);
    return total;
  };
  check_laplace(joint, 3);
  Laplace laplace(model_of(joint, Vector::Zero(3)), {}, false);
  for (const double a : {1.0, -1.0, 2.0, 0.1, 0.9}) {
    const Vector x{{a, 0.5}};
    CHECK(laplace.value(x) == near(Laplace(model_of(joint, Vector::Zero(3)), {}, true).value(x), 1e-10, 1));
  }
}

TEST_CASE("the effect that has no mode is named") {
  CHECK_CONTAINS(failure_of([](auto& a, auto&, auto& u) { return square(u(1) - a) + square(u(3)); }, 3),
                 "flat, or curves down, in effect 2");
  CHECK_CONTAINS(failure_of([](auto& a, auto&, auto& u) { return square(u(1)) + square(u(2)) - a * u(3); }, 3),
                 "effect 3");
  CHECK_CONTAINS(failure_of([](auto& a, auto&, auto& u) { return square(u(1)) - square(u(2) - a); }, 2), "effect 2");
}

TEST_CASE("quadrature and importance sampling approach the exact integral, with exact gradients") {
  // Each integral is twice a Bessel function, which is elementary at order 1/2. The tails are light, so the draws'
  // weights are bounded.
  const Vector x{{0.5, 0.8}};
  const double exact = log_two_pi - std::log(x[1]) - 2 * x[1];
  const Joint smooth = [](auto& order, auto& rate, auto& u) { return sum(rate * cosh(u) - order * u); };
  const Joint linked = [&](auto& order, auto& rate, auto& u) {
    dvar_vector sheared = u + 0.0;
    sheared(2) += u(1) * rate;
    return smooth(order, rate, sheared);
  };
  const Joint branching = [&](auto& order, auto& rate, auto& u) {
    return u(1) > 1.0 ? linked(order, rate, u) : 0.25 * (4.0 * linked(order, rate, u));
  };
  for (const Joint& joint : {smooth, linked, branching}) {
    CHECK(std::fabs(Laplace(model_of(joint, Vector::Zero(2)), {}, false).value(x) + exact) > 0.06);
    // The draws' error is a few times their Monte Carlo error.
    for (const auto& [quadrature, tolerance] : {std::pair(hermite(20), 1e-3),
                                                {{.draws = 3000, .seed = 5}, 0.04},
                                                {{.draws = 1500, .seed = 5, .mirrors_draws = true}, 0.04}}) {
      Laplace laplace(model_of(joint, Vector::Zero(2)), quadrature, false);
      const Point found = laplace.evaluate(x);
      CHECK(std::fabs(found.f + exact) < tolerance);
      check_gradient(laplace, found);
    }
  }
  Laplace too_many(model_of([](auto&, auto&, auto& u) { return norm2(u) + square(sum(u)); }, Vector::Zero(6)),
                   hermite(7), false);
  CHECK_REFUSED(too_many.value(x), "-gh 7 would take 7^6 points");
}

TEST_CASE("in a linear normal model, the effects' errors are those of the joint Hessian") {
  const dmatrix design = design_of(12, 5);
  const Joint joint = [&](auto& a, auto& b, auto& u) {
    return norm2(counts_of(12) - a - b * column(design, 1) - design * u) + norm2(u) + square(b - u(2));
  };
  Objective plain = objective_from(of_all(joint));
  static_cast<void>(plain.evaluate(Vector::Zero(7)));
  const Matrix exact = hessian_of_recording(7)->matrix.llt().solve(Matrix::Identity(7, 7));
  Laplace laplace(model_of(joint, Vector::Zero(5)), {}, false);
  // The derived value is 2a + u(1) - 3u(4).
  const JointErrors errors(laplace.spread_at(Vector::Ones(2)), exact.topLeftCorner(2, 2), Vector::Ones(2),
                           Matrix{{2, 0}}, {{0, 2}, {0, 3}, Vector{{1, -3}}, Matrix(1, 0), Matrix(5, 0)});
  Matrix rows = Matrix::Identity(8, 7);
  rows.row(7) << 2, 0, 1, 0, 0, -3, 0;
  const Matrix expected = rows * exact * rows.transpose();
  CHECK((errors.covariance({0, 1, 2, 3, 4, 5, 6, 7}) - expected).norm() < 1e-8);
  CHECK((errors.errors() - expected.diagonal().cwiseSqrt()).norm() < 1e-8);
}

TEST_CASE("long sums of effects are dense rows beside a sparse factor") {
  constexpr int q = 60;
  const dvector counts = counts_of(q);
  const auto poisson = [&](const dvar_vector& eta) { return sum(exp(eta)) - counts * eta; };
  const auto walk = [](const dvar_vector& u) { return norm2(first_difference(u)); };
  const std::vector<std::pair<Index, Joint>> cases{
      {1, [&](auto& a, auto& b, auto& u) { return poisson(a + u) + b * norm2(u) + 50 * b * square(sum(u)); }},
      {1, [&](auto& a, auto& b, auto& u) { return poisson(a + u - mean(u)) + b * norm2(u); }},
      {1, [&](auto& a, auto& b, auto& u) { return poisson(a + u) + b * walk(u) + 9 * square(log(sum(exp(b * u)))); }},
      {2, [&](auto& a, auto& b,
              auto& u) { return poisson(a + u) + b * norm2(u) + 3 * b * log(1.0 + norm2(u - a * mean(u))); }},
      // Without its dense row, this Hessian is singular.
      {1, [&](auto& a, auto& b, auto& u) {
         return b * walk(u) + sum(exp(a * first_difference(u + counts))) + exp(a + sum(u)) - 2 * sum(u);
       }}};
  for (int number = 0; const auto& [dense_rows, joint] : cases) {
    CAPTURE(++number);
    check_laplace(joint, q);
    Laplace laplace(model_of(joint, Vector::Zero(q)), {}, false);
    REQUIRE(laplace.finder().find(Vector{{0.4, 0.7}}));
    CHECK(laplace.finder().problem().factor->dense_rows() == dense_rows);
    CHECK(laplace.finder().problem().factor->fill() < 2 * q);
  }
}

TEST_CASE("contrasts and deviations from a mean have the errors that the joint Hessian gives them") {
  constexpr int q = 150;
  const Joint joint = [&](auto& a, auto& b, auto& u) {
    return norm2(counts_of(q) - a - u) + norm2(first_difference(u)) + square(b - u(2)) + square(b + sum(u)) + a * a;
  };
  Objective plain = objective_from(of_all(joint));
  static_cast<void>(plain.evaluate(Vector::Zero(q + 2)));
  const Matrix exact = hessian_of_recording(q + 2)->matrix.llt().solve(Matrix::Identity(q + 2, q + 2));

  std::vector<Cell> derived;
  const Joint reporting = [&](auto& a, auto& b, auto& u) {
    derived.clear();
    const dvariable centre = mean(u);
    for (int i = 1; i <= q; ++i) derived.insert(derived.end(), {(u(i) - u(1)).cell(), (2 * u(i) - centre).cell()});
    return joint(a, b, u);
  };
  Matrix rows = Matrix::Identity(3 * q + 2, q + 2);
  for (int i = 0; i < q; ++i) {
    rows.row(q + 2 + 2 * i) = rows.row(2 + i) - rows.row(2);
    rows.row(q + 3 + 2 * i) = 2 * rows.row(2 + i) - rows.middleRows(2, q).colwise().mean();
  }
  const Matrix expected = rows * exact * rows.transpose();

  Laplace laplace(model_of(reporting, Vector::Zero(q)), {}, false);
  const Vector x = Vector::Ones(2);
  const Laplace::Spread spread = laplace.spread_at(x);
  laplace.finder().record(x, spread.mode);
  const SparseRows in_effects = slopes_in_effects(derived, x, spread.mode);
  CHECK(in_effects.effects.size() < 3 * q);
  const JointErrors errors(spread, exact.topLeftCorner(2, 2), x, Matrix::Zero(2 * q, 2), in_effects);
  CHECK((errors.errors().cwiseAbs2() - expected.diagonal()).norm() < 1e-10);
  const std::vector<Eigen::Index> chosen{0, 1, 9, q + 20, q + 21, 3 * q + 1};
  CHECK((errors.covariance(chosen) - expected(chosen, chosen)).norm() < 1e-10);
}

TEST_CASE("a mode that old factors lead to is that of a fresh search, and takes about one factorisation") {
  constexpr int side = 30;
  const dvector counts = counts_of(side * side);
  const Joint joint = [&](auto& a, auto& b, auto& u) {
    dvariable total = sum(exp(a + u)) - counts * (a + u);
    for (int i = side + 1; i <= side * (side - 1); ++i)
      total += b * square(4.2 * u(i) - u(i - 1) - u(i + 1) - u(i - side) - u(i + side));
    return total + norm2(u);
  };
  const auto fresh = [&] { return Laplace(model_of(joint, Vector::Zero(side * side)), {}, false); };
  Laplace laplace = fresh();
  Point last = laplace.evaluate(Vector{{0.4, 0.7}});
  const std::size_t at_first = laplace.finder().counts().factorisations;
  for (int step = 0; step < 10; ++step) last = laplace.evaluate(last.x.array() + 0.01);
  CHECK(laplace.finder().counts().factorisations - at_first <= 20);
  const Point expected = fresh().evaluate(last.x);
  CHECK(last.f == near(expected.f, 1e-12));
  CHECK((last.gradient - expected.gradient).norm() < 1e-8);
}

TEST_CASE("a large problem gives the minimiser the joint Hessian in its parameters as a shape") {
  constexpr int q = 10000;
  const dvector counts = counts_of(q);
  const Joint joint = [&](auto& a, auto& b, auto& u) {
    return sum(exp(100 * a + u)) - counts * (100 * a + u) + exp(a + b) * norm2(u);
  };
  Laplace laplace(model_of(joint, Vector::Zero(q)), {}, false);
  const Vector x{{0.004, 0.7}};
  const Point before = laplace.evaluate(x);
  const Vector u = laplace.finder().mode();
  Matrix expected = Matrix::Constant(2, 2, std::exp(x.sum()) * u.squaredNorm());
  expected(0, 0) += 1e4 * (100 * x[0] + u.array()).exp().sum();
  const Matrix shape = laplace.shape(x).value_or(Matrix::Zero(2, 2));
  CHECK((shape.array() / expected.array() - 1).abs().maxCoeff() < 1e-3);  // It comes from forward differences.
  CHECK(laplace.evaluate(x).gradient.isApprox(before.gradient, 1e-9));

  Laplace small(model_of([](auto& a, auto& b, auto& v) { return exp(a + b) * norm2(v); }, Vector::Zero(3)), {}, false);
  REQUIRE(small.evaluate(x).is_finite());
  CHECK(!small.shape(x));
}
