"""The library's densities of fields and compositions, as templates call them."""

import math

from harness import ProgramTest

MODEL = """
GLOBALS_SECTION
  #include <admodel.h>
  dvariable dmvnorm(const dvar_vector& x, const dvar_vector& mean, const dvar_matrix& covariance) { return 1.0; }
  double dlogistic_normal(dvector observed, dvector predicted, double sd) { return 2; }
  template <class T> T log_tweedie_density(const dvector& y, T mean, T dispersion, T power) { return 3; }
  int ddirmultinom = 4;
DATA_SECTION
  init_int n
  init_vector y(1,n)
  init_matrix steps(1,2*n-1,1,3)
PARAMETER_SECTION
  init_number log_precision
  init_number mean
  sdreport_number log_density
  objective_function_value nll
PROCEDURE_SECTION
  nll = dgmrf(y - mean, exp(log_precision)*symmetric_from_triangle(sparse_matrix(steps)));
  log_density = log_precision - nll;
FUNCTION int dar1(const dvector& x, double rho, double sd)
  return 5;
REPORT_SECTION
  report << dmvnorm(y, y, identity_matrix(1,n)) << " " << dlogistic_normal(y, y, 1) << " "
         << log_tweedie_density(y, 1.0, 1.0, 1.5) << " " << ddirmultinom << " " << dar1(y, 0.5, 1) << endl;
"""
Y = [1, 4, 2, 7, 5, 3]


class Densities(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("m", MODEL)

    def fit(self, *flags, link=-1, status=0):
        triplets = [f"{i} {i} 2" for i in range(1, 7)] + [f"{i} {i + 1} {link}" for i in range(1, 6)]
        self.write("m.dat", "\n".join([f"6 {' '.join(map(str, Y))}", *triplets]))
        return self.call("m", *flags, status=status)

    def test_a_model_keeps_its_own_names(self):
        self.fit()
        self.assertEqual(self.numbers("m.rep"), [1, 2, 3, 4, 5])

    def test_standard_errors_through_a_log_determinant(self):
        # The precision's rows add up to 0 but for the two ends, and the squares are those of the steps and the ends.
        mean = (Y[0] + Y[-1]) / 2
        squares = sum((a - b) ** 2 for a, b in zip([mean, *Y], [*Y, mean]))
        for replay in ("never", "always"):
            self.assertNotIn("warning:", self.fit("-replay", replay))
            found = self.estimates("m")
            for got, expected in zip(
                (*found["log_precision"], *found["mean"], found["log_density"][1]),
                (math.log(6 / squares), math.sqrt(2 / 6), mean, math.sqrt(squares / 12), math.sqrt(2 / 6)),
            ):
                self.assertAlmostEqual(got, expected, places=3)

    def test_a_bad_precision_is_named_with_its_line(self):
        self.assertIn("m.tpl:18: error: dgmrf: the precision is not positive definite", self.fit(link=-3, status=1))
