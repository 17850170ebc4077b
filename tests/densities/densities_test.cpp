// Each density against its textbook formula, which is written with dense matrices and gammln.
#include "admb/tape/domain_fault.hpp"
#include "statsLib.h"
#include "tests/laplace/joint_models.hpp"
#include "tests/support/programs.hpp"

using admb::Joint;
using admb::Point;
using admb::Vector;

namespace {

/// Of two numbers between 0 and 1, and a matrix of 2 by 4.
using DensityOfRows = std::function<dvariable(const dvariable& a, const dvariable& b, const dvar_matrix& x)>;

void check_same(const Point& found, const Point& expected) {
  // Both are exact, but for rounding and the end of Newton's method.
  CHECK(found.f == near(expected.f, 1e-9, 1));
  CHECK((found.gradient - expected.gradient).norm() < 1e-7 * (1 + expected.gradient.norm()));
}

/// The Laplace objective holds the second derivatives in the effects, and its gradient the third.
void check_to_third_order(const char* name, const DensityOfRows& density, const DensityOfRows& textbook) {
  const std::string text = name;
  CAPTURE(text);
  dvector centre(1, 8);
  centre.generate([i = 0]() mutable { return std::sin(++i); });
  for (const double share_of_effects : {0.0, 0.1}) {
    CAPTURE(share_of_effects);
    const auto joint = [&](const DensityOfRows& each) -> Joint {
      return [&](const dvariable& a, const dvariable& b, const dvar_vector& u) {
        return each(a + share_of_effects * sin(u(1)), b + share_of_effects * sin(u(6)), MAT(u, 2, 4)) +
               20.0 * norm2(u - centre);
      };
    };
    admb::Laplace ours(model_of(joint(density), Vector::Zero(8)), {}, false);
    admb::Laplace theirs(model_of(joint(textbook), Vector::Zero(8)), {}, false);
    for (const Vector& x : {Vector{{0.4, 0.7}}, Vector{{0.6, 0.5}}, Vector{{0.3, 0.8}}})
      check_same(ours.evaluate(x), theirs.evaluate(x));
    CHECK(!ours.finder().always_checks());

    admb::Objective recorded = objective_from(admb::of_all(joint(density)));
    admb::Program program = compiled(recorded, Vector::Constant(10, 0.5), 1);
    const Vector elsewhere = Vector::LinSpaced(10, 0.3, 1.2);
    const Point expected = objective_from(admb::of_all(joint(textbook))).evaluate(elsewhere);
    check_same(replayed(program, elsewhere), expected);
    check_same(recorded.evaluate(elsewhere), expected);
    CHECK(recorded.value(elsewhere) == near(expected.f, 1e-9, 1));
  }
}

dvariable textbook_normal(const dvar_vector& x, const dvar_matrix& covariance) {
  return 0.5 * (x * (inv(covariance) * x) + ln_det(covariance) + x.size() * admb::log_two_pi);
}

dvar_matrix ar1_correlations(int n, const dvariable& correlation) {
  dvar_matrix result(1, n, 1, n);
  for (int i = 1; i <= n; ++i) {
    for (int j = 1; j <= n; ++j) result(i, j) = pow(correlation, std::abs(i - j));
  }
  return result;
}

dvariable textbook_dirichlet_multinomial(const dvector& counts, const dvar_vector& alpha) {
  return gammln(sum(counts) + sum(alpha)) - gammln(sum(alpha)) - factln(sum(counts)) +
         sum(factln(counts) + gammln(alpha) - gammln(counts + alpha));
}

/// The normal density of the logarithms of the ratios to the last class, and their Jacobian.
dvariable textbook_logistic_normal(const dvector& observed, const dvar_vector& predicted,
                                   const dvar_matrix& covariance) {
  const dmatrix contrasts("{1,0,0,-1}{0,1,0,-1}{0,0,1,-1}");
  return textbook_normal(contrasts * log(elem_div(observed, predicted)), contrasts * covariance * trans(contrasts)) +
         sum(log(observed / sum(observed)));
}

dvariable textbook_log_tweedie(double y, const dvariable& mean, const dvariable& dispersion, const dvariable& power) {
  const dvariable events = pow(mean, 2.0 - power) / (dispersion * (2.0 - power));
  if (y == 0) return -events;
  const dvariable rate = pow(mean, 1.0 - power) / (dispersion * (power - 1.0));
  dvariable total;
  for (int j = 1; j <= 150; ++j) {
    const dvariable shape = j * (2.0 - power) / (power - 1.0);
    total += exp(j * log(events) - events - factln(j) + shape * log(rate * y) - rate * y - gammln(shape)) / y;
  }
  return log(total);
}

const dmatrix& path_table() {
  static const dmatrix table("{1,2,-1}{3,2,-1}{3,4,-0.5}{3,4,-0.5}{1,1,1}{2,2,2}{3,3,2}{4,4,1}");
  return table;
}

dcompressed_triplet sparse_identity(int n) {
  ivector places(1, n);
  places.fill_seqadd(1, 1);
  return sparse_matrix(places, places, 0.0 * places + 1.0);
}

/// What a function reports, which must then give NaN.
template <class Call>
std::string fault_of(const Call& call) {
  const admb::DomainFaults faults;
  CHECK(std::isnan(value(call())));
  return faults.first ? faults.first->what() : "";
}

}  // namespace

#define FORMULA(...)                                                                                \
  [&](const dvariable& a, [[maybe_unused]] const dvariable& b, const dvar_matrix& x) -> dvariable { \
    return __VA_ARGS__;                                                                             \
  }
#define CHECK_FAULT(call, part) CHECK_CONTAINS(fault_of([&] { return call; }), part)

TEST_CASE("the multivariate normal and AR(1) densities, to third order") {
  const dvector mean("{0.1,0.2,-0.3,0}");
  const auto covariance = [](auto& a, auto& b) { return ar1_correlations(4, a) + b * identity_matrix(1, 4); };
  check_to_third_order("vector", FORMULA(dmvnorm(x(1), b, covariance(a, b))),
                       FORMULA(textbook_normal(x(1) - b, covariance(a, b))));
  check_to_third_order(
      "rows", FORMULA(dmvnorm(x, mean, covariance(a, b))),
      FORMULA(textbook_normal(VEC(x) - (mean & mean), tensor_prod(identity_matrix(1, 2), covariance(a, b)))));
  check_to_third_order(
      "series", FORMULA(dar1(x, -a, b)),
      FORMULA(textbook_normal(VEC(x), b * b * tensor_prod(identity_matrix(1, 2), ar1_correlations(4, -a)))));
  check_to_third_order(
      "separable", FORMULA(dar1(x, a, -b, a + b)),
      FORMULA(textbook_normal(VEC(x), square(a + b) * tensor_prod(ar1_correlations(2, a), ar1_correlations(4, -b)))));
}

TEST_CASE("a Markov field whose precision depends on parameters or on effects, to third order") {
  const dcompressed_triplet path = symmetric_from_triangle(sparse_matrix(path_table()));
  const dmatrix dense_path("{1,-1,0,0}{-1,2,-1,0}{0,-1,2,-1}{0,0,-1,1}");
  const auto sparse = [&](auto& a, auto& b) { return b * (a * a * sparse_identity(4) + 2 * a * path + path * path); };
  const auto covariance = [&](auto& a, auto& b) {
    const dvar_matrix root = a * identity_matrix(1, 4) + dense_path;
    return inv(b * root * root);
  };
  check_to_third_order("one field", FORMULA(dgmrf(x(2), sparse(a, b))),
                       FORMULA(textbook_normal(x(2), covariance(a, b))));
  check_to_third_order("two of one pattern", FORMULA(dgmrf(x, sparse(a, b), a - b) + dgmrf(x(1), sparse(b, a))),
                       FORMULA(textbook_normal(VEC(x), tensor_prod(ar1_correlations(2, a - b), covariance(a, b))) +
                               textbook_normal(x(1), covariance(b, a))));
}

TEST_CASE("the densities of compositions, to third order") {
  const dmatrix counts("{3,0,12,1.5}{1,1,0,40}");
  const auto alpha = [](const dvar_vector& x, const auto& total) { return total * exp(x) / sum(exp(x)); };
  check_to_third_order("Dirichlet-multinomial", FORMULA(ddirmultinom(counts, exp(x), dvector("{5,90}") * a + b)),
                       FORMULA(textbook_dirichlet_multinomial(counts(1), alpha(x(1), 5 * a + b)) +
                               textbook_dirichlet_multinomial(counts(2), alpha(x(2), 90 * a + b))));
  const dvector observed("{1,4,2,2.5}");
  check_to_third_order("logistic normal", FORMULA(dlogistic_normal(observed, exp(x(1)), b, a)),
                       FORMULA(textbook_logistic_normal(observed, exp(x(1)), b * b * ar1_correlations(4, a))));
}

TEST_CASE("the Dirichlet-multinomial keeps its digits in the multinomial limit, and takes empty classes and rows") {
  const dvector counts("{3,0,12,0}");
  const dvector shares("{0.2,0.3,0.5,0}");
  // They differ by about the square of the total over the concentration.
  CHECK(value(ddirmultinom(counts, shares, 1e15)) == near(value(dmultinom(counts, shares)), 1e-10));
  CHECK(value(ddirmultinom(0.0 * counts, shares, 4)) == near(0, 1e-13, 1));
}

TEST_CASE("the Tweedie density, to third order") {
  const dvector y("{0,0.02,1.5,60}");
  const auto textbook = FORMULA(-textbook_log_tweedie(y(1), exp(x(1, 1)), b, 1.0 + a) -
                                textbook_log_tweedie(y(2), exp(x(1, 2)), b, 1.0 + a) -
                                textbook_log_tweedie(y(3), exp(x(1, 3)), b, 1.0 + a) -
                                textbook_log_tweedie(y(4), exp(x(1, 4) + 4.0), b, 1.0 + a));
  check_to_third_order("vector", FORMULA(-sum(log_tweedie_density(y, exp(x(1) + dvector("{0,0,0,4}")), b, 1.0 + a))),
                       textbook);
  check_to_third_order("single", FORMULA(-dtweedie(1.5, exp(x(1, 1)), b, 1.0 + a, true)),
                       FORMULA(-textbook_log_tweedie(1.5, exp(x(1, 1)), b, 1.0 + a)));
}

TEST_CASE("sparse arithmetic is that of the dense matrices") {
  const dcompressed_triplet a = sparse_matrix(dmatrix("{1,3,2}{2,1,-1}{1,3,0.5}{2,2,4}"));
  const dmatrix dense("{0,0,2.5}{-1,4,0}");
  CHECK(norm(make_dmatrix(a) - dense) == 0);
  CHECK(norm(make_dmatrix(trans(a) * a / 2 - sparse_identity(3)) -
             (trans(dense) * dense / 2 - identity_matrix(1, 3))) == 0);
  CHECK(norm(a * dvector("{1,2,3}").shift(0) - dvector("{7.5,7}")) == 0);
}

TEST_CASE("fields link only the effects that their precisions do") {
  constexpr int n = 400;
  dmatrix table(1, n - 1, 1, 3);
  for (int i = 1; i < n; ++i) table(i) = dvector("{0,1,0}") + dvector("{1,1,0}") * i + dvector("{0,0,-1}");
  const dcompressed_triplet neighbours = symmetric_from_triangle(sparse_matrix(table));
  const auto blocks_and_fill = [](const Joint& joint) {
    admb::Laplace laplace(model_of(joint, Vector::Zero(n)), {}, false);
    REQUIRE(laplace.evaluate(Vector{{0.4, 0.7}}).is_finite());
    return std::pair(laplace.finder().problem().block_count, laplace.finder().problem().factor->fill());
  };
  // A dense factor would have 200 numbers for each effect.
  CHECK(blocks_and_fill([](auto& a, auto& b, auto& u) { return dar1(u, a, b); }).second < 10 * n);
  CHECK(blocks_and_fill([](auto& a, auto& b, auto& u) { return dar1(MAT(u, 100, 4), a, a, b); }).second < 20 * n);
  CHECK(blocks_and_fill([&](auto& a, auto&, auto& u) { return dgmrf(u, sparse_identity(n) + a * neighbours); }).second <
        10 * n);
  CHECK(blocks_and_fill([](auto& a, auto& b, auto& u) {
          return dmvnorm(MAT(u, 100, 4), b, ar1_correlations(4, a));
        }).first == 100);
  CHECK(blocks_and_fill([&](auto& a, auto&, auto& u) {
          return dgmrf(MAT(u, 100, 4), a * sparse_identity(4) + symmetric_from_triangle(sparse_matrix(path_table())));
        }).first == 100);
}

TEST_CASE("a density names the argument that is outside its domain") {
  const dvector x("{1,2}");
  const dmatrix rows("{1,2}{0,-3}");
  CHECK_FAULT(dmvnorm(x, 0, dmatrix("{1,2}{2,1}")), "dmvnorm: the covariance is not positive definite");
  CHECK_FAULT(dmvnorm(x, 0, dmatrix("{1,0}{0.5,1}")), "the covariance is not symmetric: it has 0.5 at (2,1)");
  CHECK_FAULT(dar1(x, 1, 2), "dar1: the correlation is 1, and must be between -1 and 1");
  CHECK_FAULT(dar1(x, 0.5, 0), "dar1: the standard deviation is 0");
  CHECK_FAULT(dar1(rows, 0.5, -2, 1), "the correlation between columns is -2");
  CHECK_FAULT(dgmrf(x, sparse_matrix(dmatrix("{1,1,1}{2,2,1}{1,2,0.5}"))), "hint: symmetric_from_triangle");
  CHECK_FAULT(dgmrf(x, sparse_matrix(dmatrix("{1,1,1}{2,2,1}{1,2,3}{2,1,3}"))), "precision is not positive definite");
  CHECK_FAULT(dgmrf(x, sparse_matrix(dmatrix("{1,1,1}{1,2,3}{2,1,3}"))), "the precision at (2,2) is 0");
  CHECK_FAULT(ddirmultinom(rows, fabs(rows), 1), "ddirmultinom: in row 2, the count of class 2 is -3");
  CHECK_FAULT(ddirmultinom(x, x, -1), "the concentration is -1");
  CHECK_FAULT(dlogistic_normal(rows, exp(rows), 1), "in row 2, the observed share of class 1 is 0");
  CHECK_FAULT(dlogistic_normal(x, -x, 1), "the predicted share of class 1 is -1");
  CHECK_FAULT(dtweedie(1, 1, 1, 2), "dtweedie: the power is 2, and must be between 1 and 2");
  CHECK_FAULT(sum(log_tweedie_density(x, rows(2), 1, 1.5)), "at observation 1, the mean is 0");
}

TEST_CASE("a density refuses arguments of the wrong shape") {
  const dvector x("{1,2,3}");
  CHECK_REFUSED(dmvnorm(x, 0, identity_matrix(1, 2)), "the covariance must be a matrix of 3 rows and columns");
  CHECK_REFUSED(dmvnorm(x, x(1, 2), identity_matrix(1, 3)), "dmvnorm, for the mean");
  CHECK_REFUSED(dar1(x, 0.1, 0.1, 1), "must be a matrix");
  CHECK_REFUSED(dgmrf(x, sparse_identity(2)), "the field has 3 values, but the precision has 2 rows");
  CHECK_REFUSED(ddirmultinom(x, x, x), "the concentration must be one value");
  CHECK_REFUSED(log_tweedie_density(x, 1, x(2, 3), 1.5), "for the dispersion");
  CHECK_REFUSED(sparse_matrix(dmatrix("{1,1,1}{0,1,2}")), "the row of element 2 is 0");
  CHECK_REFUSED(sparse_matrix(dmatrix("{1,1}{2,2}")), "row 1 has 2 elements");
  CHECK_REFUSED(symmetric_from_triangle(sparse_matrix(dmatrix("{1,2,1}{2,1,1}"))), "lists both (1,2) and (2,1)");
  CHECK_REFUSED(sparse_identity(4) * x, "4 columns cannot multiply a vector of 3");
}

#undef CHECK_FAULT
#undef FORMULA
