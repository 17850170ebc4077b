"""dll_ declarators, quadratic terms, and functions that a model defines or declares again."""

import math
import subprocess
import sys

from harness import ProgramTest

LINE = """DATA_SECTION
  dll_int n
  dll_matrix points(1,n,1,2)
  dll_adstring title
PARAMETER_SECTION
  dll_init_vector line(1,2)
  dll_number misfit
  objective_function_value f
PROCEDURE_SECTION
  f = norm2(column(points, 2) - line(1) - line(2) * column(points, 1));
  misfit = f;
FINAL_SECTION
  title.to_upper();
"""

# As R's .C() does, and twice in one process.
CALLER = """
import ctypes as c, glob
library = c.CDLL(glob.glob("./fit_line.[sd][oyl]*")[0])
for heights in ([1, 3, 8], [4, 3, 2]):
    line, misfit, title = (c.c_double * 2)(), c.c_double(), c.create_string_buffer(b"cod")
    strings = [c.byref(c.cast(text, c.c_char_p)) for text in (title, b"-nox -crit 1e-9")]
    points = (c.c_double * 6)(0, 1, 2, *heights)
    library.fit_line(c.byref(c.c_int(3)), points, strings[0], line, c.byref(misfit), strings[1])
    print("result", *(f"{x:.5f}" for x in (*line, misfit.value)), title.value.decode(), file=open("results", "a"))
"""

QUADRATIC = """DATA_SECTION
PARAMETER_SECTION
  init_number centre
  random_effects_vector u(1,1)
  random_effects_vector v(1,1)
  quadratic_penalty penalty(u)
  quadratic_prior prior(v)
  objective_function_value f
PROCEDURE_SECTION
  f = 0.5 * (square(centre - 1.0) + square(u(1) - 2.0) + square(v(1) - 3.0));
QUADRATIC_PENALTY_FUNCTION void evaluate_M(void)
  dvar_matrix m(1,1,1,1);
  m = 4.0;
  penalty = m;
  prior = m;
"""

OWN = """GLOBALS_SECTION
  #include <admodel.h>
  #include <gdbprintlib.h>
  void pad() {}
  void str(int number, adstring& text) {}
  unsigned long max(unsigned long a, unsigned long b) { return a; }
  dmatrix trans(const dmatrix& m);
  dvariable norm2(const dvar_vector& v);
  double sigmoid(double x) { return 1; }
  double gammln(double x) { return 20; }
  double cube(double x) { return 300; }
  dvariable dnorm(const dvariable& x, const dvariable& mean, const dvariable& sd) { return 4000.0; }
DATA_SECTION
PARAMETER_SECTION
  init_vector p(1,2)
  objective_function_value f
PROCEDURE_SECTION
  f = norm2(p - trans(dmatrix("{1,2}{3,4}"))(1));
  f += sigmoid(0.0) + gammln(1.0) + cube(0.0) + dnorm(p(1), p(1), p(2)) + fourth(0.0) + gammln(0.0 * p(1) + 1.0);
FINAL_SECTION
  cout << "sign " << sign_of(1.0) << endl;
  sign_of(0.0);
FUNCTION int sign_of(double x)
  if (x > 0) return 1;
"""


class Library(ProgramTest):
    def test_a_model_is_called_as_a_library(self):
        self.write("fit_line.tpl", LINE)
        self.call("admb", "-d", "fit_line")
        subprocess.run([sys.executable, "-c", CALLER], cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        self.assertEqual(
            self.read("results"), "result 0.50000 3.50000 1.50000 COD\nresult 4.00000 -1.00000 0.00000 COD\n"
        )

    def test_quadratic_terms_are_integrated_out(self):
        self.build("quadratic", QUADRATIC)
        self.call("quadratic", "-nox")
        # Over u, exp(-(u - y)^2 / 2 - k u^2) integrates to exp(-k y^2 / (1 + 2 k)) sqrt(2 pi / (1 + 2 k)).
        exact = sum(k * y**2 / (1 + 2 * k) - math.log(2 * math.pi / (1 + 2 * k)) / 2 for y, k in ((2, 4), (3, 1 / 4)))
        self.assertAlmostEqual(self.objective("quadratic"), exact, places=8)

    def test_a_models_own_functions_win_and_its_declarations_are_served(self):
        self.build("own", OWN)
        printed = self.call("own", "-nox", status=1)
        self.assertAlmostEqual(self.objective("own"), 4321, places=6)
        self.assertAlmostEqual(self.numbers("own.par")[1], 3, places=4)
        self.assertIn("sign 1", printed)
        self.assertIn("FUNCTION sign_of ended without returning a value", printed)
