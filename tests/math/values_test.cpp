// Values that the conformance cases leave out, against closed forms.
#include "contrib.h"
#include "tests/support/helpers.hpp"

TEST_CASE("an argument outside a density's domain names the function, the observation and the value") {
  const Warnings warnings;
  dvector counts = "{3,-2,5}";
  CHECK(std::isnan(value(dnbinom(counts.shift(1990), 2.0, 1.5))));
  CHECK_CONTAINS(warnings.text(),
                 "dnbinom: at observation 1991, the count is -2, and must be a finite number of at least 0");
  CHECK(std::isnan(log_negbinomial_density(1, 2, 0.5)));
  CHECK_CONTAINS(warnings.text(), "log_negbinomial_density: tau is 0.5");
  CHECK(std::isnan(choleski_decomp(-1.0 * identity_matrix(1, 2))(1, 1)));
  CHECK_CONTAINS(warnings.text(), "not positive definite");
}

TEST_CASE("a density of a vector gives one value an observation, of data if all is data") {
  const dvector masses = log_density_poisson(dvector("{0,2}").shift(5), 3);
  CHECK(masses(5) == near(-3));
  CHECK(masses(6) == near(std::log(4.5) - 3));
  const dvar_vector geometric = log_negbinomial_density(2, dvar_vector("{1,3}"), dvector("{2,4}"));
  CHECK(value(geometric(1)) == near(std::log(1.0 / 8)));
  CHECK(value(geometric(2)) == near(std::log(9.0 / 64)));
  CHECK(value(dbinom(dvector("{1,2}"), 2, 0.5)) == near(-std::log(0.5 * 0.25)));
  CHECK_REFUSED(dnorm(dvector(1, 2), dvector(1, 3), 1), "dnorm needs equal index ranges");
  CHECK(value(dpois(dvector(), 1.0)) == 0);
}

TEST_CASE("distribution functions hold in their tails and at large shapes") {
  CHECK(cumd_gamma(30, 2) == near(1 - 31 * std::exp(-30)));
  CHECK(cumd_gamma(1e-9, 1) == near(-std::expm1(-1e-9)));
  CHECK(betai(5000, 5000, 0.5) == near(0.5, 1e-12));
  CHECK(betai(400, 1, 0.99) == near(std::pow(0.99, 400), 1e-12));
  CHECK(pbeta(dvector("{0.5,0.1}"), 2, 1)(2) == near(0.01));
  CHECK(inv_cumd_gamma(0.75, 1) == near(std::log(4)));
  CHECK(inv_cumd_t(1, 0.9) == near(std::tan(0.4 * M_PI), 1e-12));
  CHECK(inv_cumd_exponential(cumd_exponential(1.7)) == near(1.7));
  CHECK(cumbvn(0, 0, 0.99) == near(0.25 + std::asin(0.99) / (2 * M_PI)));
  CHECK(value(gammln(dvariable(-0.5))) == near(std::log(2 * std::sqrt(M_PI))));
}

TEST_CASE("the Baranov solver returns the mortality that made the catch") {
  const dmatrix selectivity = MAT(dvector("{0.1,0.6,1,1,0.5,0.2}"), 2, 3);
  const dvector biomass = "{100,80,50}";
  const dvector rates = "{0.3,0.15}";
  const dvector z = 0.2 + rates * selectivity;
  const dvector catches = elem_prod(rates, selectivity * elem_prod(biomass, elem_div(1.0 - exp(-z), z)));
  CHECK(norm(get_ft(catches, 0.2, selectivity, biomass) - rates) < 1e-12);
}

TEST_CASE("a bicubic spline reproduces a plane") {
  const dvector x = "{0,0.3,0.8,1}";
  const dvector y = "{0,0.6,1}";
  const dvar_matrix knots(1, 3, 1, 4);
  for (int i = 1; i <= 3; ++i) knots(i) = 2.0 * x + 5 * y(i);
  const dvar_matrix surface(0, 4, 0, 2);
  bicubic_spline(x, y, knots, surface);
  CHECK(value(surface(1, 1)) == near(2 * 0.5 + 5 * 0.25));
  CHECK(value(surface(4, 0)) == near(5));
}

TEST_CASE("a non-rectangular hyperbola solves its quadratic") {
  const double y = value(nonrectangular_hyperbola(2.0, 0.7, 1.5, 4.0));
  CHECK(0.7 * y * y - (3 + 4) * y + 3 * 4 == near(0, 1e-13, 1));
}

TEST_CASE("qfclib's samplers have the right means") {
  const random_number_generator rng(1);
  constexpr int draws = 20000;
  const dvector totals(1, 5);
  for (int i = 0; i < draws; ++i) {
    totals(1) += rgamma(0.4, rng);
    totals(2) += rgamma(3, 2, rng);
    totals(3) += rbeta(2, 6, rng);
    totals(4) += rdirichlet("{1,3}", rng)(2);
    totals(5) += sgamma(20, rng) / 20;
  }
  // No standard deviation is above 0.9, so this is at least four standard errors.
  CHECK(max(fabs(totals / draws - dvector("{0.4,1.5,0.25,0.75,1}"))) < 0.025);
  CHECK(norm2(sort(sample(dvector(1, 4), 4, 0, rng)) - ivector("{1,2,3,4}")) == 0);
}

TEST_CASE("qfclib's tools") {
  CHECK(norm2(unique("{3,1,3,2,1}") - dvector("{1,2,3}")) == 0);
  CHECK(count_factor(ivector("{3,1,3}")) == 2);
  CHECK(vector2matrix(dvector("{1,2,3,4,5,6}"), 2, 3, 0)(1, 2) == 3);
  const TemporaryFile file("catch:1,2\nother=9\ncatch=3,4\n");
  CHECK(numRows4VarFromFile(file.path(), "catch") == 2);
  CHECK(findValFromFile(file.path(), "catch", 2)(2, 1) == 3);
}
