// Every differentiable function against finite differences, to second order.
#include "tests/support/derivatives.hpp"

#include "contrib.h"
#include "tests/support/helpers.hpp"

// The expression may use x(1..n), its first elements a, b, c and d, its two halves u and v, and data w of that length.
#define PROBE(n, ...)                                               \
  check_derivatives(#__VA_ARGS__, n, [](const dvar_vector& x) {     \
    const Operands arguments(x);                                    \
    [[maybe_unused]] const auto& [a, b, c, d, u, v, w] = arguments; \
    return digest(__VA_ARGS__);                                     \
  })

namespace {

struct Operands {
  explicit Operands(const dvar_vector& x)
      : a(x(1)),
        b(x(min(2, x.size()))),
        c(x(min(3, x.size()))),
        d(x(min(4, x.size()))),
        u(x(1, x.size() / 2)),
        v(x(x.size() / 2 + 1, x.size()).shift(1)),
        w(1, x.size() / 2) {
    w.fill_seqadd(1, 2);
  }
  dvariable a, b, c, d;
  dvar_vector u, v;
  dvector w;
};

dvar_matrix general(const dvar_vector& x) { return MAT(x(1, 9), 3, 3) + 2.0 * identity_matrix(1, 3); }
dvar_matrix positive(const dvar_vector& x) { return general(x) * trans(general(x)); }
dvar_matrix shares(const dvar_vector& x) { return MAT(x(1, 6), 2, 3) / 2.0; }
dmatrix observed() { return MAT(dvector("{0.1,0.3,0.6,0.01,0.49,0.5}"), 2, 3); }
dvector knots() { return "{0,1,2.5,3}"; }

/// The result of a function that also adds to a penalty, together with that.
template <class Call>
dvariable with_penalty(const Call& call) {
  const dvariable penalty;
  const dvariable result = digest(call(penalty));
  return result + 3.0 * penalty;
}

}  // namespace

TEST_CASE("elementary functions of a variable and of a vector") {
#define BOTH(f, argument)      \
  PROBE(2, f(argument(a* b))); \
  PROBE(10, f(argument(elem_prod(u, v))))
#define AS_IS(y) (y)
#define TINY(y) (1e-3 * (y))
#define NEGATIVE(y) (-2.0 * (y))
#define PAST_THE_CLAMP(y) (61.0 + (y))
  BOTH(-, AS_IS);
  BOTH(exp, AS_IS);
  BOTH(log, AS_IS);
  BOTH(log10, AS_IS);
  BOTH(sqrt, AS_IS);
  BOTH(sqr, AS_IS);
  BOTH(square, AS_IS);
  BOTH(cube, AS_IS);
  BOTH(sin, AS_IS);
  BOTH(cos, AS_IS);
  BOTH(tan, AS_IS);
  BOTH(asin, AS_IS);
  BOTH(acos, AS_IS);
  BOTH(atan, AS_IS);
  BOTH(sinh, AS_IS);
  BOTH(cosh, AS_IS);
  BOTH(tanh, AS_IS);
  BOTH(fabs, NEGATIVE);
  BOTH(sfabs, NEGATIVE);
  BOTH(1e3 * sfabs, TINY);
  BOTH(cumd_norm, AS_IS);
  BOTH(cumd_norm, NEGATIVE);
  BOTH(mfexp, AS_IS);
  BOTH(1e-26 * mfexp, PAST_THE_CLAMP);
  BOTH(gammln, AS_IS);
  BOTH(factln, AS_IS);
  BOTH(inv_cumd_norm, 0.1 + 0.4 * AS_IS);
  PROBE(2, gammln(-a * b / 2 - 0.3));
  PROBE(2, mfexp(-3.0 - a * b, 2.0));
  PROBE(6, mfexp(2.0 + elem_prod(u, v), 2.0));
  PROBE(2, inv(a) * invlogit(b));
}

TEST_CASE("operators on every mix of variables, vectors and data") {
#define MIXES(f)          \
  PROBE(2, f(a, b));      \
  PROBE(1, f(a, 1.7));    \
  PROBE(1, f(1.7, a));    \
  PROBE(10, f(u, x(10))); \
  PROBE(10, f(x(10), u)); \
  PROBE(10, f(w, a));     \
  PROBE(10, f(a, w));     \
  PROBE(10, f(u, 1.7));   \
  PROBE(10, f(1.7, u))
#define PAIRS(f)      \
  PROBE(10, f(u, v)); \
  PROBE(10, f(u, u)); \
  PROBE(10, f(u, w)); \
  PROBE(10, f(w, u))
  MIXES(operator+);
  MIXES(operator-);
  MIXES(operator*);
  MIXES(operator/);
  MIXES(pow);
  PAIRS(operator+);
  PAIRS(operator-);
  PAIRS(operator*);
  PAIRS(elem_prod);
  PAIRS(elem_div);
  PAIRS(pow);
  PAIRS(outer_prod);
  PAIRS(operator&);
  PROBE(2, atan2(a, -b) + atan2(0.5, a) * atan2(b, 2.0));
  PROBE(4, pow(-a, 3) * pow(b, 2) + pow(-u, 3));
}

TEST_CASE("guards and bounds") {
  PROBE(2, with_penalty(
               [a = a, b = b](const dvariable& p) { return posfun(a * b - 1.0, 0.5, p) * posfun(a + 1.0, 0.5, p); }));
  PROBE(2, with_penalty([a = a, b = b](const dvariable& p) { return posfun2(a * b, 1.0, p); }));
  PROBE(6, with_penalty([u = u, v = v](const dvariable& p) { return posfun(u - v, 1.0, p); }));
  PROBE(6, with_penalty([&](const dvariable& p) { return posfun(shares(x), 1.0, p); }));
  PROBE(2, with_penalty([a = a, b = b](const dvariable& p) { return boundp(a * b, -1, 3, p); }));
  PROBE(4, with_penalty([&](const dvariable& p) { return boundp(x, -1, 3, p); }));
  PROBE(2, with_penalty([a = a, b = b](const dvariable& p) { return mf_upper_bound2(1.0 + a * b, 1.0, p); }));
  PROBE(4, with_penalty([&](const dvariable& p) { return normalize_p(1.0 * x, p); }));
  PROBE(4, invLogitProp(x) & logitProp(x));
}

TEST_CASE("summaries and reshaping") {
  PROBE(6, sum(square(x)) * mean(x));
  PROBE(6, var(x) + std_dev(x) * norm(x) + sumsq(x));
  PROBE(6, max(x) * min(square(x)));
  PROBE(6, sort(square(x)) & first_difference(cube(x)));
  PROBE(6, rowsum(square(shares(x))) & colsum(exp(shares(x))));
  PROBE(6, norm2(shares(x)) * colsum(shares(x), 2) + sum(shares(x)) * max(shares(x)));
  PROBE(6, empirical_covariance(shares(x)));
  PROBE(6, tensor_prod(shares(x), trans(shares(x))));
  PROBE(9, diagonal(positive(x)) & column(positive(x), 2) & row(general(x), 3) & VEC(symmetrize(square(general(x)))));
  PROBE(9, trace(positive(x)) * column_vector(u) * row_vector(v));
  PROBE(6, square(x)(ivector("{6,1,1}")));
}

TEST_CASE("products and linear algebra") {
  PROBE(12, general(x) * x(10, 12).shift(1));
  PROBE(12, x(10, 12).shift(1) * general(x));
  PROBE(9, observed() * general(x));
  PROBE(9, general(x) * trans(observed()));
  PROBE(9, shares(x) * general(x) * trans(shares(x)));
  PROBE(6, (observed() * u) & (w(1, 2) * shares(x)) & (shares(x) * w) & (u(1, 2) * observed()));
  PROBE(9, inv(general(x)));
  PROBE(12, solve(general(x), x(10, 12).shift(1)));
  PROBE(9, solve(general(x), trans(shares(x))));
  PROBE(6, solve(identity_matrix(1, 3) + outer_prod(w, w), square(u)));
  PROBE(9, det(-general(x)) + ln_det(general(x)));
  PROBE(9, choleski_decomp(positive(x)));
  PROBE(9, choleski_decomp(general(x)));
  PROBE(9, ln_det_choleski(positive(x)) * lower_triangular_ln_det(general(x)));
  PROBE(12, lower_triangular_solve(general(x), x(10, 12).shift(1)));
  PROBE(9, eigenvalues(general(x) + outer_prod(dvector("{1,2,4}"), dvector("{1,0,3}"))));
  PROBE(9, square(eigenvectors(general(x) + outer_prod(dvector("{1,2,4}"), dvector("{1,0,3}")))));
  PROBE(9, expm(-0.9 * MAT(x, 3, 3)));
}

TEST_CASE("special functions, distribution functions and quantiles") {
  PROBE(2, log_comb(5.0 + a, b));
  PROBE(6, log_comb(u + 5.0, v));
  PROBE(2, cumd_gamma(a, 3.0 * b) + gammp(4.0 * a, 12.0 + b));
  PROBE(3, betai(3.0 * a, b, c) + pbeta(a, 9.0 * b, c));
  PROBE(2, inv_cumd_gamma(a, 1.0 + b) + gamma_deviate(a, 2.0 + b));
  PROBE(3, inv_cumd_beta_stable(1.0 + a, 2.0 + b, c) + qbeta(a, 1.0 + b, 1.0 + c) + beta_deviate(1.0 + a, 1.0 + b, c));
  PROBE(2, inv_cumd_t(3.0 + a, 0.4 * b) + inv_cumd_t(3.0 + a, 0.55 + 0.4 * b));
  PROBE(2, bounded_cumd_norm(a * b, 0.9));
  PROBE(2, cumd_logistic(a) * cumd_logistic(-b) + inv_cumd_logistic(a));
  PROBE(2, cumd_cauchy(a * b) + inv_cumd_cauchy(0.8 * a));
  PROBE(2, cumd_exponential(a) * cumd_exponential(-b) +
               inv_cumd_exponential(0.5 * a) * inv_cumd_exponential(0.5 + 0.4 * b));
  PROBE(3, cumbvn(a, -b, c) + cumbvn(-a, -b, b, a, -c));
  PROBE(2, besselI(a + b, 0) + besselK(a + b, 1) * besselJ(a * b, 2) + besselY(1.0 + a, 3));
  // A whole shape ends the continued fractions early, but not their derivatives.
  check_derivatives([](const dvar_vector& x) { return betai(x(1), x(2), 0.3) + cumd_gamma(14.0, x(1)); },
                    admb::Vector{{2.0, 3.0}});
  check_derivatives([](const dvar_vector& x) { return inv_cumd_t(x(1), x(2)); }, admb::Vector{{4.0, 0.5}});
}

TEST_CASE("densities") {
#define OF_THREE(f, third)             \
  PROBE(3, f(a, b, third(c)));         \
  PROBE(10, f(u, v, third(x(10))));    \
  PROBE(10, f(w / 10.0, u, third(v))); \
  PROBE(10, f(0.3, a, third(v)))
#define ABOVE_ONE(y) (1.0 + (y))
  OF_THREE(log_negbinomial_density, ABOVE_ONE);
  OF_THREE(log_negbinomial_size_density, AS_IS);
  OF_THREE(log_gamma_density, AS_IS);
  OF_THREE(log_normal_density, AS_IS);
  OF_THREE(log_lognormal_density, AS_IS);
  OF_THREE(log_beta_density, AS_IS);
  OF_THREE(dnorm, AS_IS);
  OF_THREE(dlnorm, AS_IS);
  OF_THREE(dgamma, AS_IS);
  OF_THREE(dinvgamma, AS_IS);
  OF_THREE(dbeta, AS_IS);
  OF_THREE(dnbinom, AS_IS);
  OF_THREE(dnbinom_tau, ABOVE_ONE);
  PROBE(6, log_binomial_density(w, 6.0 + u, v) * dbinom(a, 3.0 + b, c));
  PROBE(6, log_density_poisson(w, u) * dpois(a, b) + dpois(u, v));
  PROBE(6, log_student_t_density(u, a) * dstudent_t(u, v));
  PROBE(3, gamma_density(a, b, c) + dnorm(a, b, c, false));
  PROBE(6, dnorm(u) + dnorm(u, v) + dnorm(observed(), shares(x)));
  PROBE(6, dzinbinom(w - 1.0, u, a, v) + dzinbinom(0, a, b, c));
  PROBE(3, dtweedie(1.5, 1.0 + a, b, 1.1 + 0.8 * c, true) + dtweedie(0, a, b, 1.0 + c));
  PROBE(6, regression(w, u) + robust_regression(w, 4.0 * v) + robust_regression(w, 4.0 * u, x(6)));
  PROBE(6, nllNormal(u, a, v) + nllNormal2(u, a, b) + nllLognormal(u, a, b) + nllLognormal2(a, b, c));
  PROBE(6, nllGamma(u, a, b) + nllInverseGamma(u, a, b) + nllBeta(u, a, b) + nllBinomial(w, 6.0 + u, a));
  PROBE(6, nllNegativeBinomial(w, a, b) + nllNegativeBinomial2(2.0, a, 1.0 + b) + nllPoisson(u, a));
  PROBE(6, nllMultiNomial(w, u) + nllDirichlet(u, v) + dmultinom(w, u));
}

TEST_CASE("compositions, selectivity and growth") {
  static double unused = 0;
  PROBE(6, dmultinom(100.0 * observed(), shares(x), dvar_matrix(1, 2, 1, 3), unused, 0.02));
  PROBE(6, dmvlogistic(observed(), shares(x), dvar_matrix(1, 2, 1, 3), unused, 0.02) +
               dmvlogistic(observed(), shares(x), unused));
  PROBE(6,
        multifan(observed(), shares(x), 5) + multifan(5, observed(), shares(x), unused) + multifan(5.0, w, u, unused));
  PROBE(6, plogis(u, a, b) * plogis(c, a, b) + eplogis(v, a, b, c));
  PROBE(6, ageLengthKey(u + 0.7, v + 0.5, dvector("{-1,0.5,2,4}")) + ALK(u + 0.7, v + 0.5, dvector("{-0.5,1.25,3}")));
}

TEST_CASE("ecolib's curves") {
#define CURVE_3(name, formula) PROBE(6, name(u, x(5), x(6)) * name(a, b, c));
#define CURVE_4(name, formula) PROBE(6, name(w, a, 1.0 + v, c) * name(a, b, 1.0 + c, d));
#define CURVE_5(name, formula) PROBE(6, name(w, a, v, c, d) * name(a, b, c, d, x(5)));
  ADMB_ECOLIB_CURVES(CURVE_3, CURVE_4, CURVE_5)
}

TEST_CASE("splines and integrals") {
  PROBE(6, vcubic_spline_function(knots(), x(1, 4), x(5), x(6))(0.9 * x));
  PROBE(5, splint(knots(), x(1, 4), spline(knots(), square(x(1, 4)), 1e30, 1e30), 1.0 + x(5)));
  PROBE(6, cubic_spline(square(x), knots()));
  PROBE(6, vcubic_spline_function_array(1, 2, knots()(1, 3), square(shares(x)))(w / 2.0));
  check_derivatives("bicubic_spline", 9, [](const dvar_vector& x) {
    const dvar_matrix surface(1, 4, 1, 5);
    bicubic_spline("{0,0.4,1}", "{0,0.7,1}", general(x), surface);
    return digest(square(surface));
  });
  PROBE(3, admb::romberg([c = c](const dvariable& t) { return exp(c * t * t); }, -a, b, 5));
}
