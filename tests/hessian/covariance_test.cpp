#include "admb/hessian/covariance.hpp"

#include "admb/objective/hessian.hpp"
#include "admodel.h"
#include "tests/support/derivatives.hpp"
#include "tests/support/helpers.hpp"

TEST_CASE("an intercept beside a level for every group is singular at every size") {
  const Function confounded = [](const dvar_vector& x) {
    const dvar_vector levels = x(2, x.indexmax());
    return 10.0 * sum(exp(0.7 * x(1) + levels)) + 50.0 * norm2(first_difference(levels));
  };
  admb::Objective objective = objective_from(confounded);
  for (int groups = 2; groups <= 260; groups += 1 + groups / 12) {
    CAPTURE(groups);
    const admb::Vector x = admb::Vector::LinSpaced(groups + 1, 0, groups).array().sin();
    REQUIRE(objective.evaluate(x).is_finite());
    const admb::Curvature exact = admb::invert_hessian(admb::hessian_of_recording(x.size())->matrix);
    CHECK(!exact.covariance);
    CHECK(!exact.flat.empty());
    const admb::Curvature differenced = admb::invert_hessian(hessian_from_differences(objective, x), false);
    CHECK(!differenced.flat.empty());
  }
}

TEST_CASE("a product of too few factors is singular in any units") {
  std::mt19937 random(4);
  const auto uniform = [&] { return std::ldexp(static_cast<double>(random()), -31) - 1; };
  for (int size = 2; size <= 150; size += 1 + size / 8) {
    CAPTURE(size);
    const admb::Vector units = admb::Vector::NullaryExpr(size, [&] { return std::pow(10, 8 * uniform()); });
    const admb::Matrix factors = admb::Matrix::NullaryExpr(size - 1, size, uniform);
    const admb::Matrix scaled = factors * units.asDiagonal();
    const admb::Curvature curvature = admb::invert_hessian(admb::transposed_product(scaled, scaled));
    CHECK(!curvature.covariance);
    CHECK(!curvature.flat.empty());
  }
}

TEST_CASE("a Hessian that is ill-conditioned but sound draws no complaint") {
  // A parabola in the years 1990 to 2020, not centred: the least scaled eigenvalue is about 5e-11.
  admb::Matrix design(31, 3);
  for (int i = 0; i < 31; ++i) design.row(i) << 1, 1990 + i, (1990 + i) * (1990 + i);
  const admb::Curvature curvature = admb::invert_hessian(admb::transposed_product(design, design));
  REQUIRE(curvature.flat.empty());
  // The square's variance is that of its orthogonal polynomial, 180 / (n (n^2 - 1) (n^2 - 4)).
  CHECK((*curvature.covariance)(2, 2) == near(180.0 / (31 * 960 * 957), 1e-4));

  admb::Objective line = objective_from([](const dvar_vector& x) {
    dvariable f = 0;
    for (int year = 1990; year <= 2020; ++year) f += 20.0 * cosh(x(1) + x(2) * year);
    return f;
  });
  CHECK(admb::invert_hessian(hessian_from_differences(line, admb::Vector{{-20.0, 0.01}}), false).flat.empty());
}
