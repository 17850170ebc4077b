// Functions at the places where their usual formulas divide 0 by 0.
#include "admb/objective/hessian.hpp"
#include "contrib.h"
#include "tests/support/derivatives.hpp"
#include "tests/support/helpers.hpp"

namespace {

dmatrix scatter() { return MAT(dvector("{2,1,0.5,1,3,0.2,0.5,0.2,1}"), 3, 3); }

/// The trace of exp(m) S, through the eigenvectors of m.
dvariable by_spectrum(const dvar_matrix& m) {
  const dvar_matrix axes = eigenvectors(m);
  return exp(eigenvalues(m)) * diagonal(trans(axes) * scatter() * axes);
}

/// Compares the value, gradient and Hessian of by_spectrum with those through expm, which has no corner.
void check_against_expm(dvar_matrix (*matrix_at)(const dvar_vector&), const admb::Vector& x, double tolerance,
                        double hessian_tolerance) {
  const admb::Point got = objective_from([&](const dvar_vector& p) { return by_spectrum(matrix_at(p)); }).evaluate(x);
  const auto got_hessian = admb::hessian_of_recording(x.size());
  const admb::Point wanted =
      objective_from([&](const dvar_vector& p) { return trace(expm(matrix_at(p)) * scatter()); }).evaluate(x);
  const auto wanted_hessian = admb::hessian_of_recording(x.size());
  CHECK(got.f == near(wanted.f, tolerance));
  CHECK((got.gradient - wanted.gradient).norm() < tolerance * wanted.gradient.norm());
  CHECK((got_hessian->matrix - wanted_hessian->matrix).norm() < hessian_tolerance * wanted_hessian->matrix.norm());
}

dvar_matrix compound_symmetry(const dvar_vector& p) { return p(1) * identity_matrix(1, 3) + p(2); }

}  // namespace

TEST_CASE("norm and std_dev have no slope at their corner") {
  const admb::Point point = objective_from([](const dvar_vector& x) {
                              return norm(x) + std_dev(x + 1.0) + norm(outer_prod(x, x)) + 3.0 * x(1);
                            }).evaluate(admb::Vector::Zero(2));
  CHECK(point.f == 0);
  CHECK(point.gradient[0] == 3);
  CHECK(point.gradient[1] == 0);
  CHECK(admb::hessian_of_recording(2)->matrix.isZero(0));
}

TEST_CASE("equal eigenvalues that a parameter would part have the derivatives of their neighbourhood") {
  // The values are moved 1e-6 apart, and the Hessian's rounding is 1e-16 over the square of that.
  for (const double diagonal : {0.0, 0.7})
    check_against_expm(compound_symmetry, Eigen::Vector2d(diagonal, 0), 1e-5, 1e-2);
}

TEST_CASE("eigenvalues that are always equal are left so") {
  check_against_expm(compound_symmetry, Eigen::Vector2d(0.7, 0.2), 1e-12, 1e-10);
}

TEST_CASE("a zero count with a zero share or mean adds nothing") {
  const auto with_shares = [](const char* counts, const char* selected) {
    return objective_from([=](const dvar_vector& x) {
             const dvector weights = selected;
             return dmultinom(dvector(counts), pow(x(1), weights) - 1.0);
           })
        .evaluate(admb::Vector::Constant(1, 2.0));
  };
  const admb::Point with_empty_class = with_shares("{0,3,5}", "{0,1,2}");
  const admb::Point without = with_shares("{3,5}", "{1,2}");
  CHECK(with_empty_class.f == near(without.f));
  CHECK(with_empty_class.gradient[0] == near(without.gradient[0]));
  CHECK(value(dtweedie(0, 0.0, 1.0, 1.5, true)) == 0);
  CHECK(value(dzinbinom(0.0, 0.0, 2.0, 0.3)) == near(0, 1e-13, 1));
}
