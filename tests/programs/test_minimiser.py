"""Fits that start where the gradient is 0 though the objective is not least."""

from harness import ProgramTest

BOUNDED = """
DATA_SECTION
PARAMETER_SECTION
  init_bounded_number rate(0,2)
  init_bounded_vector shares(1,3,0,1,2)
  init_bounded_dev_vector devs(1,4,-5,5,2)
  objective_function_value f
PROCEDURE_SECTION
  f = 50.0*square(rate - 0.3);
  for (int i = 1; i <= 3; i++) f += 50.0*square(shares(i) - i*rate);
  for (int i = 1; i <= 4; i++) f += 5.0*square(devs(i) - (i - 2.5));
"""

# With balanced groups the estimates are those of the analysis of variance.
GROUPS = """
DATA_SECTION
  init_matrix y(1,4,1,2)
PARAMETER_SECTION
  init_bounded_number level(0,20)
  init_number between
  init_number log_within
  random_effects_vector u(1,4)
  objective_function_value f
PROCEDURE_SECTION
  f = 0.5*norm2(u);
  for (int i = 1; i <= 4; i++)
    for (int j = 1; j <= 2; j++) f += log_within + 0.5*square(y(i,j) - level - between*u(i))*exp(-2.0*log_within);
"""

WAYS = ([], ["-nohess"], ["-hbf"], ["-hbf", "-nohess"], ["-lmn", "5", "-nohess"])


class Starts(ProgramTest):
    def fit(self, model, start, flags):
        self.write(f"{model}.pin", start)
        self.assertNotRegex(self.call(model, *flags), "(?i)warning")
        return self.numbers(f"{model}.par")

    def test_numbers_vectors_and_dev_vectors_leave_their_bounds(self):
        self.write("bounded.dat", "")
        self.build("bounded", BOUNDED)
        for start in ("0  0 0 0  -5 -5 5 5", "2  1 1 1  5 5 -5 -5", "0  1 0.5 0  5 0 0 -5"):
            for flags in WAYS:
                with self.subTest(start=start, flags=flags):
                    found = self.fit("bounded", start, flags)
                    for value, wanted in zip(found, [0.3, 0.3, 0.6, 0.9, -1.5, -0.5, 0.5, 1.5]):
                        self.assertAlmostEqual(value, wanted, places=3)

    def test_random_effects_whose_scale_starts_at_zero(self):
        self.write("groups.dat", "1 3  4 6  7 9  12 14")
        self.build("groups", GROUPS)
        for level in (0, 5, 20):
            for flags in WAYS:
                with self.subTest(level=level, flags=flags):
                    found, between, log_within = self.fit("groups", f"{level} 0 0  0 0 0 0", flags)[:3]
                    self.assertAlmostEqual(found, 7, places=2)
                    # The means vary by 16.5, of which half the variance within, 2, is noise.
                    self.assertAlmostEqual(between**2, 15.5, places=1)
                    self.assertAlmostEqual(log_within, 0.34657, places=3)
