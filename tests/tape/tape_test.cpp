#include "admb/tape/tape.hpp"

#include "admb/objective/hessian.hpp"
#include "admb/simd/threads.hpp"
#include "contrib.h"
#include "tests/support/derivatives.hpp"
#include "tests/support/helpers.hpp"
#include "tests/support/lane_widths.hpp"

using admb::Vector;

TEST_CASE("constants, an added zero and leftovers record nothing") {
  dvariable leftover = 2;
  admb::Objective objective = objective_from([&](const dvar_vector& x) {
    const dvariable result = (x(1) + 0.0) * exp(leftover) + 0.0 * x(1) + sum(sqrt(dvar_vector("{0,0}")));
    leftover = x(1);
    return result;
  });
  CHECK(objective.evaluate(Vector{{3.0}}).gradient[0] == near(std::exp(2)));
  CHECK(objective.evaluate(Vector{{5.0}}).gradient[0] == near(std::exp(3)));
  CHECK(admb::tape.entries().size() == 1);
}

TEST_CASE("an unused result spreads no NaN") {
  check_derivatives("unused", 2, [](const dvar_vector& x) {
    const dvar_vector roots = sqrt((x - x(1)) & -x);
    return log(-x(1)), sqrt(x(2) - x(2)), x(1) * x(2);
  });
}

TEST_CASE("a value written through value() is the one that later operations see") {
  admb::Objective objective = objective_from([](const dvar_vector& x) {
    const dvar_vector v = 1.0 * x;
    dvariable y = 2.0 * x(1);
    value(y) = value(v(2)) = 10;
    return y * y + norm2(v);
  });
  const admb::Point point = objective.evaluate(Vector{{3.0, 4.0}});
  CHECK(point.f == 209);
  CHECK(point.gradient == Vector{{46.0, 20.0}});
}

TEST_CASE("the directions of a large Hessian are shared among threads") {
  constexpr int n = 600;
  admb::Objective objective = objective_from([](const dvar_vector& x) { return square(norm2(x)); });
  const Vector x = Vector::LinSpaced(n, -1, 2);
  static_cast<void>(objective.evaluate(x));
  admb::Matrix hessian = 8 * x * x.transpose();
  hessian.diagonal().array() += 4 * x.squaredNorm();
  admb::set_thread_count(3);
  CHECK(admb::hessian_of_recording(n)->matrix.isApprox(hessian, 1e-12));
  admb::set_thread_count(0);
}

TEST_CASE("long vectors and tall products give the closed form, whatever the number of threads") {
  constexpr int rows = 50001;
  const dmatrix design(1, rows, 1, 3);
  design.fill_randn(random_number_generator(1));
  const dvector counts(1, rows);
  counts.fill_randpoisson(2, random_number_generator(2));
  admb::Objective objective =
      objective_from([&](const dvar_vector& b) { return dpois(counts, exp(design * b(1, 3) + b(4))); });
  const Vector x{{0.1, -0.2, 0.3, 0.5}};

  Vector gradient = Vector::Zero(4);
  admb::Matrix hessian = admb::Matrix::Zero(4, 4);
  for (int i = 1; i <= rows; ++i) {
    const Vector row{{design(i, 1), design(i, 2), design(i, 3), 1.0}};
    gradient += (std::exp(row.dot(x)) - counts(i)) * row;
    hessian += std::exp(row.dot(x)) * row * row.transpose();
  }
  std::vector<admb::Point> points;
  for (const int threads : {1, 3}) {
    admb::set_thread_count(threads);
    points.push_back(objective.evaluate(x));
    CHECK(points.back().gradient.isApprox(gradient, 1e-12));
    CHECK(admb::hessian_of_recording(4)->matrix.isApprox(hessian, 1e-12));
  }
  admb::set_thread_count(0);
  CHECK(points[0].f == points[1].f);
  CHECK(points[0].gradient == points[1].gradient);

  design(40000, 2) += 1;  // Large data is copied only where it has changed.
  CHECK(objective.evaluate(x).f == near(objective.value(x)));
  CHECK(objective.value(x) != points[0].f);
}

TEST_CASE("a Hessian of many inputs and a wide product match the closed form") {
  constexpr int n = 70;
  const dmatrix m(1, n, 1, n);
  m.fill_randn(random_number_generator(3));
  admb::Objective objective =
      objective_from([&](const dvar_vector& x) { return 0.5 * norm2(m * outer_prod(x, dvector(1, n) + 1.0)) / n; });
  const Vector x = Vector::LinSpaced(n, -1, 1);
  const dmatrix gram = trans(m) * m;
  const admb::Matrix expected =
      admb::Matrix::NullaryExpr(n, n, [&](int i, int j) { return column(m, i + 1) * column(m, j + 1); });
  CHECK(gram(3, 9) == near(expected(2, 8)));
  CHECK(objective.evaluate(x).gradient.isApprox(expected * x, 1e-12));
  CHECK(admb::hessian_of_recording(n)->matrix.isApprox(expected, 1e-12));
}

TEST_CASE("the Jacobian of many outputs is that of each alone") {
  dvar_vector outputs(1, 9);
  admb::Objective objective = objective_from([&](const dvar_vector& x) {
    outputs = VEC(inv(outer_prod(x, exp(x)) + identity_matrix(1, 3)));
    outputs(4) = 7.0;
    outputs(5) = x(2);
    return dvariable();
  });
  objective.record(Vector{{0.3, 0.5, 0.7}});
  const admb::Matrix jacobian = jacobian_of_recording(objective, {outputs.begin(), 9}, 3);
  for (int i = 0; i < 9; ++i)
    CHECK((jacobian.row(i).transpose() - objective.gradient_of(outputs(i + 1).cell())).norm() < 1e-14);
  CHECK(jacobian.row(4) == Vector{{0.0, 1.0, 0.0}}.transpose());
}

TEST_CASE("an infinite element makes its own row of a product infinite, wherever it lies") {
  for (int column = 1; column <= 6; ++column) {
    const dmatrix m(1, 4, 1, 6);
    m(2, column) = HUGE_VAL;
    const dvector product = m * dvector("{1,2,3,4,5,6}");
    CHECK(product(1) == 0);
    CHECK(product(2) == HUGE_VAL);
  }
}

TEST_CASE("vectors of every length agree with single numbers, in every width of lanes") {
  for_each_lane_width([] {
    for (int n = 1; n <= 19; ++n) {
      CAPTURE(n);
      admb::Objective vectors = objective_from([&](const dvar_vector& x) {
        const dvar_vector v = pow(x, x(1)) - tanh(elem_prod(x, x));
        const dvar_vector w = elem_div(exp(v), x(n) + x);
        value(w(n)) += 0.25;  // The last cell no longer lies on the tape.
        return sum(log(w)) + v * x + sum(log_density_poisson(3.0, x));
      });
      admb::Objective singles = objective_from([&](const dvar_vector& x) {
        dvariable total;
        for (int i = 1; i <= n; ++i) {
          const dvariable v = pow(x(i), x(1)) - tanh(x(i) * x(i));
          const dvariable w = exp(v) / (x(n) + x(i));
          total += log(w + (i == n ? 0.25 : 0.0)) + v * x(i) + 3.0 * log(x(i)) - x(i) - std::log(6.0);
        }
        return total;
      });
      const Vector x = Vector::LinSpaced(n, 0.3, 1.7);
      const admb::Point found = vectors.evaluate(x);
      const admb::Point expected = singles.evaluate(x);
      CHECK(found.f == near(expected.f, 1e-13));
      CHECK(found.gradient.isApprox(expected.gradient, 1e-13));
    }
  });
}

TEST_CASE("the sums of a scattered matrix take a slot each, and have the derivatives of their terms") {
  std::size_t slots = 0;
  const Function function = [&](const dvar_vector& x) {
    dvar_matrix m(0, 3, 2, 6);
    for (int j = 6; j > 2; --j) {
      for (int i = 0; i <= 2; ++i) m(i, j) = (i + j) % 3 == 0 ? dvariable(0.1 * j) : x(1 + i) * sin(j * x(4));
    }
    const std::size_t before = admb::tape.slot_count();
    const dvar_vector rows = rowsum(m);
    const dvar_vector columns = colsum(m);
    slots = admb::tape.slot_count() - before;
    for (int i = 0; i <= 3; ++i) CHECK(value(rows(i)) == near(sum(value(m(i))), 1e-14, 1));
    for (int j = 2; j <= 6; ++j) CHECK(value(columns(j)) == near(sum(column(value(m), j)), 1e-14, 1));
    return digest(rows) * digest(columns);
  };
  check_derivatives("scattered sums", 4, function);
  static_cast<void>(objective_from(function).evaluate(Vector::Constant(4, 0.5)));
  CHECK(slots == 4 + 5);
}

TEST_CASE("a power of data that is a whole number is exact") {
  const dvector powers = pow(dvector("{2,3,5,7,10,11,12,13,15}"), 3);
  CHECK(norm2(powers - dvector("{8,27,125,343,1000,1331,1728,2197,3375}")) == 0);
}
