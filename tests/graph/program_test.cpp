// The reference for a program is a fresh recording by the code that it came from.
#include "admb/graph/program.hpp"

#include "admb/device/dispatch.hpp"
#include "admb/device/profile.hpp"
#include "admb/graph/fingerprint.hpp"
#include "admb/objective/directions.hpp"
#include "admb/objective/hessian.hpp"
#include "admb/simd/threads.hpp"
#include "tests/support/derivatives.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/helpers.hpp"
#include "tests/support/programs.hpp"
#include "tests/support/random_program.hpp"

namespace {

using namespace admb;

/// A count regression with two gathered effects and two products, as a loop or with vectors.
Function regression(int rows, int width, bool as_loop) {
  const dmatrix design(1, rows, 1, width);
  const dmatrix second(1, rows, 1, 3);
  const dvector counts(1, rows);
  std::mt19937 random(rows);
  const auto draw = [&] { return static_cast<double>(random() % 2001) / 1000 - 1; };
  design.generate([&] { return draw() / std::sqrt(width); });
  second.generate(draw);
  counts.generate([&] { return random() % 7; });
  return [=](const dvar_vector& x) {
    const dvar_vector beta = x(1, width);
    const dvar_vector gamma = x(width + 1, width + 3).shift(1);
    if (!as_loop) return dnbinom(counts, exp(design * beta), exp(second * gamma + x(1)));
    dvariable total;
    for (int i = 1; i <= rows; ++i) {
      const dvariable rate = exp(design(i) * beta + gamma(1 + i % 3) * second(i, 1) + x(1 + i % width));
      total -= log_negbinomial_density(counts(i), rate, 1.5 + square(gamma(1)));
      if (rate > 1e3) total += rate;
    }
    return total;
  };
}

void check_regression(int rows, int width, bool as_loop, double tolerance) {
  INFO("rows ", rows, ", width ", width, ", as a loop ", as_loop, ", on ", dispatch::backend().key());
  Objective objective = objective_from(regression(rows, width, as_loop));
  Program program = (dispatch::OnCpu(), compiled(objective, 0.1 * random_direction(width + 3, 1), 2));
  CHECK(program.has_resident_work());
  CHECK(check_against_recording(objective, program, 0.3 * random_direction(width + 3, 2), tolerance));
}

}  // namespace

TEST_CASE("a program agrees with its code at other points, to second order, or gives way") {
  int agreed = 0;
  int gave_way = 0;
  int fused = 0;
  for (unsigned seed = 1; seed <= 600; ++seed) {
    CAPTURE(seed);
    const bool compares = seed % 2 == 0;
    Objective objective = objective_from(RandomProgram(seed, {.compares = compares}));
    const Vector start = 0.5 * random_direction(RandomProgram::inputs, seed);
    Program program = compiled(objective, start, seed % 3 == 0 ? 1000 : 3);
    fused += program.has_resident_work() ? 1 : 0;
    for (const double distance : {1e-3, 1.0}) {
      const bool agrees =
          check_against_recording(objective, program, start + distance * random_direction(start.size(), seed + 1));
      CHECK((agrees || compares));
      ++(agrees ? agreed : gave_way);
    }
  }
  CHECK(agreed > 900);
  CHECK(gave_way > 30);
  CHECK(fused > 200);
}

TEST_CASE("a fingerprint follows what reaches the output, and nothing else") {
  const auto agrees = [](const Function& function) {
    Objective objective = objective_from(function);
    const std::uint64_t first = fingerprint_at(objective, Vector{{0.5, 2.0}}).hash;
    return first == fingerprint_at(objective, Vector{{1.5, 1.0}}).hash;
  };
  CHECK(agrees([](const dvar_vector& x) { return norm2(exp(x)) * x(1); }));
  CHECK(agrees([](const dvar_vector& x) {
    if (x(1) > 1.0) static_cast<void>(sum(x * value(x(2))));
    return x(1) * x(2);
  }));
  CHECK(!agrees([](const dvar_vector& x) { return x(1) * value(x(2)); }));
  CHECK(!agrees([](const dvar_vector& x) { return value(x) * x; }));
  CHECK(!agrees([](const dvar_vector& x) { return x(1) > 1.0 ? x(1) / x(2) : x(2) / x(1); }));
  CHECK(!agrees([](const dvar_vector& x) { return log_normal_density(value(x(1)), x(2), 1.0); }));
  CHECK(!agrees([](const dvar_vector& x) {
    const dvariable copy = x(1);
    value(copy) = 3;
    return square(copy);
  }));
}

TEST_CASE("a determinant that changes its sign gives way") {
  Objective objective = objective_from([](const dvar_vector& x) {
    dvar_matrix m = identity_matrix(1, 2);
    m(1, 1) = x(1);
    return det(m);
  });
  Program program = compiled(objective, Vector{{2.0}}, 8);
  CHECK(replayed(program, Vector{{3.0}}).f == near(3));
  CHECK(!replayed(program, Vector{{-3.0}}).is_finite());
}

TEST_CASE("a power below 1 has its slope beside a zero, and in a fused sum") {
  const dvector data("{4,0,9,16,25,1,0,36}");
  for (const double power : {0.5, -0.5, 1.5}) {
    CAPTURE(power);
    const dvector bases = data + (power < 0 ? 1 : 0);
    const double total = sum(pow(bases, power));
    Objective objective = objective_from([&](const dvar_vector& x) { return sum(pow(bases * x(1), power)); });
    const double slope = power * std::pow(2, power - 1) * total;
    CHECK(objective.evaluate(Vector{{2.0}}).gradient[0] == near(slope));
    Program program = compiled(objective, Vector{{3.0}}, 8);
    CHECK(program.has_resident_work());
    CHECK(replayed(program, Vector{{2.0}}).gradient[0] == near(slope));
    CHECK(hessian_of_recording(1, program.tape())->matrix(0, 0) == near(slope * (power - 1) / 2));
  }
}

TEST_CASE("a fused sum does not depend on the number of threads") {
  Objective objective = objective_from(regression(20001, 4, true));
  Program program = compiled(objective, Vector::Constant(7, 0.1), 8);
  std::vector<Point> points;
  for (const int threads : {1, 3}) {
    set_thread_count(threads);
    points.push_back(replayed(program, Vector::Constant(7, 0.2)));
  }
  set_thread_count(0);
  CHECK(points[0].f == points[1].f);
  CHECK(points[0].gradient == points[1].gradient);
}

TEST_CASE("fused sums of sizes that split a vector, a strip or a tile, on every back end, precision and memory") {
  for (const DeviceChoice& choice : every_choice()) {
    const Using use(choice);
    for (const int rows : {61, 4099}) {
      for (const bool as_loop : {false, true}) check_regression(rows, 4, as_loop, use.tolerance);
    }
  }
}

TEST_CASE("wide products go to CLBlast, and agree with Eigen") {
  constexpr int rows = 203;
  for (const int width : {40, 2000}) {
    Matrix design(rows, width);
    for (int i = 0; i < rows; ++i) design.row(i) = random_direction(width, i) / std::sqrt(width);
    const dmatrix data(1, rows, 1, width);
    data.generate([&, at = 0]() mutable { return ++at, design((at - 1) / width, (at - 1) % width); });
    Objective objective = objective_from([&](const dvar_vector& beta) { return sum(exp(data * beta)); });
    Program program = compiled(objective, Vector::Zero(width), 8);
    const Vector beta = random_direction(width, 1000);
    const Vector rates = (design * beta).array().exp();
    const Matrix hessian = design.transpose() * rates.asDiagonal() * design;
    for (Backend* backend : available_backends()) {
      INFO(backend->key(), ", width ", width);
      const Using use({backend});
      profile::start();
      const Point point = replayed(program, beta);
      CHECK(point.f == near(rates.sum()));
      CHECK(point.gradient.isApprox(design.transpose() * rates, 1e-13));
      CHECK(hessian_of_recording(width, program.tape())->matrix.isApprox(hessian, 1e-13));
      // X*b twice and X'WX; X'r too, if there are columns enough to keep a device busy.
      const bool keeps_busy = width == 2000 && contains(backend->description(), "not a GPU");
      CHECK(profile::traffic().library_products >= (backend == &cpu_backend() ? 0 : keeps_busy ? 4 : 3));
      profile::stop();
    }
  }
}

TEST_CASE("random programs and every kind of output, for Oclgrind to watch" * doctest::test_suite("oclgrind")) {
  for (const DeviceChoice& choice : every_choice()) {
    if (choice.full == &cpu_backend()) continue;
    const Using use(choice);
    for (const bool as_loop : {false, true}) check_regression(61, 4, as_loop, use.tolerance);
  }
  for (Backend* backend : available_backends()) {
    for (unsigned seed = 1; seed <= 3; ++seed) {
      Objective objective = objective_from(RandomProgram(seed, {}));
      Program program = compiled(objective, Vector::Constant(RandomProgram::inputs, 0.2), 3);
      const Using use({backend});
      CHECK(check_against_recording(objective, program, Vector::Constant(RandomProgram::inputs, 0.4)));
    }
  }
}
