#include "df1b2fun.h"
#include "tests/support/derivatives.hpp"
#include "tests/support/helpers.hpp"

namespace {

template <class Float>
struct Bell {
  using Scalar = Float;
  Float rate;
  Float operator()(const Float& x) const { return exp(-rate * x * x); }
};

struct Plane {
  using Scalar = double;
  double x = 0, y = 0;
  double operator()() const { return x * y * y; }
};

/// Adjoint code in the style of ADMB 13, which goes through gradient_structure.
void reverse_product() {
  DF_FILE* file = gradient_structure::get_fp();
  const double outer = file->restore_prevariable_derivative();
  const dvar_vector_position position = file->restore_dvar_vector_position();
  const d3_array weights = file->restore_d3_array_value(file->restore_d3_array_position());
  for (int i = position.min; i <= position.max; ++i) position(i) += outer * weights(1, 1, i);
}

}  // namespace

TEST_CASE("the quantiles of mixtures invert them, and have exact derivatives") {
  for (const double p : {1e-9, 0.01, 0.4, 0.999}) {
    const double x = inv_cumd_normal_logistic_mixture(p, 3.0);
    CHECK(0.95 * cumd_norm(x) + 0.05 / (1 + std::exp(-x / 3)) == near(p, 1e-10));
    CHECK(cumd_normal_mixture(inv_cumd_normal_mixture(p, 2.0), 2.0) == near(p, 1e-10));
    CHECK(cumd_mixture_02(inv_cumd_mixture_02(p)) == near(p, 1e-6));
  }
  check_derivatives("deviates", 2, [](const dvar_vector& x) {
    return robust_normal_mixture_deviate(4.0 * x(1) * x(2)) * robust_normal_logistic_mixture_deviate(-2.0 * x(2));
  });
}

TEST_CASE("ghk gives the probability of a box") {
  dmatrix uniforms(1, 2000, 1, 2);
  uniforms = 0.5;
  uniforms.colfill_seqadd(1, 0.5 / 2000, 1.0 / 2000);
  // The midpoint rule, and cumd_norm itself, are each good to about 1e-7.
  CHECK(ghk(dvector("{-1,-0.5}"), dvector("{0.5,2}"), dmatrix("{1,0.6}{0.6,1}"), uniforms) ==
        near(value(cumbvn(-1.0, -0.5, 0.5, 2.0, 0.6)), 1e-5));
}

TEST_CASE("integrate takes infinite limits, several variables, and parameters") {
  CHECK(integrate(Bell<double>{2}) == near(std::sqrt(M_PI / 2), 1e-8));
  CHECK(integrate(Bell<double>{1}, 1.0) == near(std::sqrt(M_PI) / 2 * std::erfc(1), 1e-8));
  CHECK(integrate(Bell<double>{1}, 1.0, -INFINITY) == near(-std::sqrt(M_PI) / 2 * std::erfc(-1), 1e-8));
  Plane plane;
  CHECK(gauss_kronrod::mvIntegrate(plane).wrt(plane.x, 0, 2).wrt(plane.y, 0, 3)() == near(18));
  check_derivatives("bell", 3, [](const dvar_vector& x) { return integrate(Bell<dvariable>{x(1)}, -x(2), x(3)); });
}

TEST_CASE("maps into a range have the inverses and slopes that go with them") {
  const double unused = 0;
  const auto slope = [](const auto& f, double x) { return (f(x + 1e-5) - f(x - 1e-5)) / 2e-5; };
  CHECK(dftinv(value(dfatan1(0.7, 2, 5, dvariable())), 2, 5) == near(0.7));
  CHECK(value(dfboundp(dvariable(0.3), 2, 5)) == near(slope([](double x) { return boundp(x, 2, 5); }, 0.3), 1e-9));
  CHECK(nd2fboundp(0.3, 2, 5, unused) == near(slope([&](double x) { return ndfboundp(x, 2, 5, unused); }, 0.3), 1e-9));
  CHECK(value(dflogistic(2, 5, dvariable(-1))) == near(slope([](double x) { return bounder(x, 2, 5, 1); }, -1), 1e-9));
  const function_tweaker tweak(0.1, 0.5);
  CHECK(tweak(0) == near(0.05));
  CHECK(tweak(0.1 - 1e-6) == near(0.1 - 1e-6));
  CHECK(tweak(1) == near(0.95));
  CHECK(value(log1p(dvariable(1e-12))) == near(std::log1p(1e-12)));
  CHECK(value(expm1(dvariable(1e-12))) == near(std::expm1(1e-12)));
}

TEST_CASE("set_value undoes set_value_inv") {
  const dvar_matrix m = dmatrix("{1,2}{3}");
  const dvariable x = 4;
  const dvector packed(1, 4);
  int next = 1;
  set_value_inv(m, packed, next, 0, 10);
  set_value_inv(x, packed, next, 2);
  CHECK(packed(4) == 8);
  m.initialize();
  next = 1;
  set_value(m, packed, next, 0, 10, dvariable());
  CHECK(value(m(2, 1)) == near(3));
  CHECK(next == 4);
  CHECK(size_count_partial(m, 1) == 2);
}

TEST_CASE("jacobcalc gives a row for each result that is marked") {
  independent_variables start(1, 2);
  start.fill("{3,5}");
  const dvar_vector x(start);
  const dvar_vector y(1, 2);
  y(1) << x(1) * x(2);
  y(2) << square(x(2));
  const dmatrix jacobian(1, 2, 1, 2);
  jacobcalc(2, jacobian);
  CHECK(norm(jacobian - dmatrix("{5,3}{0,10}")) == 0);
}

TEST_CASE("adjoint code may save and restore through gradient_structure") {
  independent_variables start(1, 2);
  const dvar_vector x(start);
  const d3_array weights(1, 1, 1, 1, 1, 2);
  weights.fill_seqadd(3, 4);
  const dvariable product = nograd_assign(0.0);
  gradient_structure::fp->save_d3_array_value(weights);
  gradient_structure::fp->save_d3_array_position(weights);
  gradient_structure::fp->save_dvar_vector_position(x);
  gradient_structure::fp->save_prevariable_position(product);
  gradient_structure::get()->GRAD_STACK1->set_gradient_stack(reverse_product);
  const dvector gradient(1, 2);
  gradcalc(2, gradient, 2.0 * product);
  CHECK(norm(gradient - dvector("{6,14}")) == 0);
}

TEST_CASE("fmm minimises a function that it is handed") {
  fmmc minimiser(2);
  minimiser.iprint = 0;
  minimiser.crit = 1e-8;
  const dvector x(1, 2);
  const double least = minimiser.minimize(x, dvector("{1,-2}"), [](const dvar_vector& at, const dvector& target) {
    return value(3.0 + norm2(at - target));
  });
  CHECK(least == near(3));
  CHECK(x(2) == near(-2, 1e-8));
}

TEST_CASE("multi_index counts, and as_factor numbers levels as they come") {
  multi_index index(1, 3, 2);
  for (int step = 0; step < 7; ++step) ++index;
  CHECK(index()(1) == 2);
  CHECK(index()(2) == 3);
  CHECK(index.get_offset() == 7);
  CHECK(norm2(as_factor(dvector("{9,4,9,7}")) - ivector("{1,2,1,3}")) == 0);
}

TEST_CASE("a cifstream gives its first line and its last comment") {
  const TemporaryFile file("title\r\n# one\n1 # two # more\n2\n");
  cifstream in(file.path());
  CHECK(std::string(in.signature()) == "title");
  int number = 0;
  in >> number;
  CHECK(std::string(in.comment()) == "# one");
  in.filter();
  CHECK(std::string(in.comment()) == "# two # more");
}
