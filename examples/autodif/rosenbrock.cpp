// Automatic differentiation and minimisation without a template. Build it with `admb rosenbrock.cpp`.
#include <fvar.hpp>

namespace {

dvariable rosenbrock(const dvar_vector& x) {
  const int n = x.indexmax();
  return 100.0 * norm2(x(2, n).shift(1) - square(x(1, n - 1))) + norm2(1.0 - x(1, n - 1));
}

}  // namespace

int main() {
  constexpr int n = 10;
  const gradient_structure recording;
  independent_variables x(1, n);
  dvector gradient(1, n);
  double f = 0;

  fmm minimiser(n);
  minimiser.iprint = 0;
  minimiser.crit = 1e-8;
  while (minimiser.ireturn >= 0) {
    minimiser.fmin(f, x, gradient);
    if (minimiser.ireturn > 0) f = gradcalc(n, gradient, rosenbrock(x));
  }
  cout << "minimum" << setfixed() << setprecision(6) << x << endl;
  return minimiser.iexit == 1 ? 0 : 1;
}
