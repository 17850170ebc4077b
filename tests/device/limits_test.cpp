// Work that would make one kernel, or one work-item's loop, too long.
#include <algorithm>
#include <random>

#include "admb/device/profile.hpp"
#include "admb/objective/directions.hpp"
#include "admb/objective/hessian.hpp"
#include "contrib.h"
#include "tests/support/derivatives.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/helpers.hpp"
#include "tests/support/programs.hpp"

namespace {

using namespace admb;

/// Groups 1 and 3 are too long for a work-item, and have an even and an odd size. Groups 2 and 4 are not.
ivector uneven_groups() {
  std::vector<int> numbers;
  int group = 0;
  for (const int size : {514, 4, 777, 30}) numbers.insert(numbers.end(), size, ++group);
  std::ranges::shuffle(numbers, std::mt19937(1));
  const ivector groups(1, numbers.size());
  std::ranges::copy(numbers, groups.begin());
  return groups;
}

/// By sorting, with equal values in the order of their rows.
std::vector<int> sorted_members(const ivector& groups, int group, const Vector& x, double sign) {
  std::vector<int> members;
  for (int i = 0; i < groups.size(); ++i) {
    if (groups(i + 1) == group) members.push_back(i);
  }
  std::ranges::stable_sort(members, {}, [&](int i) { return sign * x[i]; });
  return members;
}

dmatrix random_design(int rows, int columns, unsigned seed) {
  const Vector values = random_direction(Eigen::Index{rows} * columns, seed) / std::sqrt(columns);
  const dmatrix design(1, rows, 1, columns);
  design.generate([&, next = 0]() mutable { return values[next++]; });
  return design;
}

void check_two_predictors(int width, int other_width) {
  constexpr int rows = 37;
  const dmatrix first = random_design(rows, width, 1);
  const dmatrix second = random_design(rows, other_width, 2);
  Objective objective = objective_from([&](const dvar_vector& x) {
    return sum(exp(elem_prod(first * x(1, width), second * x(width + 1, x.size()).shift(1)) * x(1)));
  });
  Program program = compiled(objective, random_direction(width + other_width, 3), 8);
  const Using use({available_backends().back()});
  const int misfits = dispatch::misfits();
  CHECK(check_against_recording(objective, program, random_direction(width + other_width, 4), use.tolerance));
  CHECK(dispatch::misfits() == misfits);
}

}  // namespace

TEST_CASE("long groups pick the members that sorting does, for Oclgrind to watch" * doctest::test_suite("oclgrind")) {
  const ivector groups = uneven_groups();
  Objective objective = objective_from([&](const dvar_vector& x) {
    return sum(group_median(x, groups)) + 10.0 * sum(group_min(x, groups)) + 100.0 * sum(group_max(x, groups));
  });
  // With many ties, and both zeros.
  const Vector x =
      (8 * random_direction(groups.size(), 1).cwiseProduct(random_direction(groups.size(), 2))).array().round() / 8;
  Vector expected = Vector::Zero(x.size());
  for (int group = 1; group <= max(groups); ++group) {
    const std::vector<int> rising = sorted_members(groups, group, x, 1);
    expected[rising[(rising.size() - 1) / 2]] += 0.5;
    expected[rising[rising.size() / 2]] += 0.5;
    expected[rising[0]] += 10;
    expected[sorted_members(groups, group, x, -1)[0]] += 100;
  }
  Program program = compiled(objective, random_direction(x.size(), 3), 2);
  for (const DeviceChoice& choice : every_choice()) {
    const Using use(choice);
    const Point found = replayed(program, x);
    CHECK(found.f == expected.dot(x));
    CHECK(found.gradient == expected);
  }
}

TEST_CASE("a NaN in a long group makes its median NaN, and no other") {
  const dmatrix m(1, 1200, 1, 2);
  m.generate([next = 0]() mutable { return next++; });
  m(1100, 2) = NAN;
  const Using use({available_backends().back()});
  const dmatrix medians = group_median(m, 600);
  CHECK(medians(1, 1) == 599);
  CHECK(medians(1, 2) == 600);
  CHECK(medians(2, 1) == 1799);
  CHECK(std::isnan(medians(2, 2)));
}

TEST_CASE("a row that would keep one work-item for seconds stays on the CPU") {
  dvector row(1, 300000);
  row = 3;
  const Using use({available_backends().back()});
  profile::start();
  CHECK(normalize_rows(row, 2)(1) == near(2));
  CHECK(profile::traffic().launches == 0);
  profile::stop();
}

TEST_CASE("a formula too long for a kernel stays on the CPU") {
  constexpr int variables = 30;
  const dmatrix design = random_design(40, variables, 1);
  Objective objective = objective_from([&](const dvar_vector& x) {
    dvar_vector product = sin(column(design, 1) + x(1));
    for (int j = 2; j <= variables; ++j) product = elem_prod(product, 1.0 + sin(column(design, j) + x(j)));
    return sum(product);
  });
  const Vector x = 0.1 * random_direction(variables, 2);
  Program program = compiled(objective, x, 8);
  std::ignore = objective.evaluate(x);
  const Matrix expected = hessian_of_recording(variables)->matrix;
  std::ignore = replayed(program, x);
  const Using use({available_backends().back()});
  profile::start();
  CHECK(hessian_of_recording(variables, program.tape())->matrix.isApprox(expected, 1e-12));
  CHECK(profile::traffic().launches == 0);
  profile::stop();
}

TEST_CASE("products with too many sums for one kernel, for Oclgrind to watch" * doctest::test_suite("oclgrind")) {
  check_two_predictors(17, 12);
}

TEST_CASE("wide products, for Oclgrind to watch" * doctest::test_suite("oclgrind")) { check_two_predictors(33, 2); }
