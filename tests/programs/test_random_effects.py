"""Models with random effects, from their fit to their draws. The conformance cases cover their language."""

import csv
import math
import struct

from harness import ProgramTest, needs_opencl

# With y = mean + u + error, unit variances and a flat prior, everything is normal and known.
MODEL = """
GLOBALS_SECTION
  #include <df1b2fun.h>
  dvariable half_square(const dvariable& x) { return 0.5*x*x; }
  df1b2variable half_square(const df1b2variable& x) { return 0.5*x*x; }
DATA_SECTION
  init_int mode
  init_int n
  init_vector y(1,n)
PARAMETER_SECTION
  init_bounded_number centre(-20,30)
  random_effects_vector u(1,n)
  likeprof_number first
  objective_function_value nll
PROCEDURE_SECTION
  first = centre + u(1);
  for (int i = 1; i <= n; ++i) if (mode != 1 || i != 3) one(i, u(i), centre);
  if (mode == 2) nll += 0.5*centre*value(centre);
  if (mceval_phase()) cout << setprecision(12) << "draw " << centre << " " << u(n) << endl;
SEPARABLE_FUNCTION void one(int i, const dvariable& effect, const dvariable& mean)
  nll += half_square(effect) + half_square(y(i) - mean - effect) + log(2*M_PI);
REPORT_SECTION
  report << setprecision(12) << nll << endl;
"""
Y = [1, 2, 4, 9]
FIRST, FIRST_VARIANCE = (1 + 4) / 2, 0.5 + 0.5 / 4  # Of centre + u(1). That of centre is 2/4.


class NormalModel(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.write("m.tpl", MODEL)
        cls.call("admb", "-r", "m")

    def fit(self, *flags, mode=0, y=Y, status=0):
        self.write("m.dat", " ".join(map(str, [mode, len(y), *y])))
        return self.call("m", *flags, status=status)

    def summary(self, name):
        rows = csv.DictReader(self.read("m.diagnostics.csv").splitlines())
        row = next(row for row in rows if row["variable"] == name)
        return float(row["mean"]), float(row["sd"]), min(float(row["ess_bulk"]), float(row["ess_tail"]))

    def check_moments(self, name, mean, variance):
        """Within 4 Monte Carlo errors."""
        found, deviation, size = self.summary(name)
        self.assertGreater(size, 500, name)
        self.assertAlmostEqual(found, mean, delta=4 * math.sqrt(variance / size), msg=name)
        self.assertAlmostEqual(deviation, math.sqrt(variance), delta=4 * math.sqrt(variance / size), msg=name)

    def test_the_objective_and_errors_are_exact_by_every_rule(self):
        exact = sum((y - 4) ** 2 / 4 + math.log(4 * math.pi) / 2 for y in Y)
        for flags in ([], ["-gh", "3"], ["-is", "20", "7"], ["-isb", "20"], ["-replay", "never"]):
            with self.subTest(flags=flags):
                self.assertIn(": passed.", self.fit(*flags))
                self.assertAlmostEqual(self.objective("m"), exact, places=7)
                self.assertAlmostEqual(float(self.read("m.rep")), exact, places=7)
                self.assertAlmostEqual(self.estimates("m")["first"][1], math.sqrt(FIRST_VARIANCE), places=4)

    def test_an_effect_with_no_density_is_named(self):
        self.assertIn("is flat, or curves down, in u(3)", self.fit(mode=1, status=1))

    def test_the_derivative_check_covers_the_laplace_objective(self):
        self.assertRegex(self.fit(mode=2), "warning: .*centre")
        self.assertIn("MISMATCH", self.call("admb-check", "m", status=1))
        self.fit()
        self.assertNotIn("MISMATCH", self.call("admb-check", "m"))

    def test_many_effects_are_left_out_of_the_correlations(self):
        self.assertIn("leaves out the 2004 random effects", self.fit(y=Y * 501))
        heading, *rows = self.read("m.cor").splitlines()[1:]
        self.assertIn("leaves out", heading)
        self.assertEqual([row.split()[1] for row in rows], ["centre", "first"])
        self.assertEqual(len(self.read("m.std").splitlines()), 1 + 1 + 2004 + 1)
        self.assertAlmostEqual(self.estimates("m")["u"][1], math.sqrt(0.5 + 0.5 / 2004), places=4)

    def test_mcmc_integrates_the_effects_out(self):
        for flags in (["-mcmc", "10000", "-mcsave", "2"], ["-mcmc", "3000", "-nuts", "-chains", "2"]):
            self.assertIn("a draw holds their modes", self.fit(*flags))
            self.check_moments("centre", 4, 0.5)
            self.check_moments("u[4]", 2.5, 0.125)

    def test_a_chain_goes_on_from_a_psv_with_effects(self):
        self.fit("-mcmc", "100", "-mcsave", "1")
        (self.folder / "m.chain").unlink()
        self.fit("-mcmc", "100", "-mcsave", "1", "-mcr", "-mcec")
        self.assertEqual((self.folder / "m.psv").stat().st_size, 4 + 200 * 5 * 8)

    def test_mcmc2_samples_them(self):
        self.fit()
        for flags in (
            ["-mcmc2", "3000", "-nuts", "-noest", "-nohess", "-maxfn", "0", "-phase", "1000"],
            ["-mcmc2", "3000", "-nuts", "-chains", "2"],
            ["-mcmc2", "50000", "-mcsave", "10"],
        ):
            self.fit(*flags)
            self.check_moments("centre", 4, 0.5)
            self.check_moments("first", FIRST, FIRST_VARIANCE)
        draws = list(struct.iter_unpack("<5d", (self.folder / "m.psv").read_bytes()[4:]))
        printed = [line.split()[1:] for line in self.fit("-mceval").splitlines() if line.startswith("draw")]
        self.assertEqual(len(printed), len(draws))
        for got, expected in zip(map(float, printed[-1]), draws[-1][::4]):
            self.assertAlmostEqual(got, expected, places=9)

    def test_mcmc2_with_thousands_of_effects(self):
        self.fit("-mcmc2", "150", "-nuts", "-warmup", "50", y=Y * 501)
        self.assertAlmostEqual(self.summary("centre")[0], 4, delta=math.sqrt(2 / 2004))

    def test_a_profile_allows_for_the_spread_of_the_effects(self):
        printed = self.fit("-lprof")
        self.assertNotIn("warning:", printed)
        low, high = map(float, printed.split("by minimum width, ")[1].split()[0:3:2])
        self.assertAlmostEqual(low, FIRST - 1.95996 * math.sqrt(FIRST_VARIANCE), places=3)
        self.assertAlmostEqual(high, FIRST + 1.95996 * math.sqrt(FIRST_VARIANCE), places=3)

    def test_newton_steps_replicates_and_reports(self):
        self.fit("-crit", "0.5")
        self.fit("-hess_step")
        self.assertLess(float(self.read("m.par").split()[15]), 1e-9)
        self.assertIn("2 reached this fit's", self.fit("-replicates", "2", "-jitter", "0.1", "-json", "-html"))
        self.assertIn("4 random effects in 4 blocks", self.read("m.json"))


class RealData(ProgramTest):
    def fit(self, name, *flags):
        self.copy(f"models/{name}")
        self.call("admb", name)
        self.assertNotIn("warning:", self.call(name, *flags))
        return self.numbers(f"{name}.dat")[2:], self.numbers(f"{name}.par")

    def test_nile_agrees_with_the_kalman_filter(self):
        flow, (log_step, log_error, *levels) = self.fit("nile", "-lprof")
        step, error = math.exp(2 * log_step), math.exp(2 * log_error)
        self.assertAlmostEqual(step, 1469.1, delta=0.2)  # As Durbin and Koopman give them.
        self.assertAlmostEqual(error, 15099, delta=1)
        level, variance, nll = flow[0], error, 0
        for y in flow[1:]:
            total = variance + step + error
            nll += (math.log(2 * math.pi * total) + (y - level) ** 2 / total) / 2
            level, variance = y + (level - y) * error / total, (variance + step) * error / total
        self.assertAlmostEqual(self.objective("nile"), nll, places=7)
        self.assertAlmostEqual(levels[-1], level, places=6)

    def check_waders(self, *flags):
        counts, (log_mean, log_size, *rest) = self.fit("waders", *flags)
        size, sds, u = math.exp(log_size), [math.exp(rest[i >= 15]) for i in range(34)], rest[2:]
        nll = sum(math.log(sd) + (x / sd) ** 2 / 2 for x, sd in zip(u, sds))
        hessian = [[(i == j) / sds[i] ** 2 for j in range(34)] for i in range(34)]
        for k, y in enumerate(counts):
            pair = (k // 19, 15 + k % 19)
            mu = math.exp(log_mean + u[pair[0]] + u[pair[1]])
            nll -= math.lgamma(y + size) - math.lgamma(size) - math.lgamma(y + 1)
            nll -= size * math.log(size / (size + mu)) + y * math.log(mu / (size + mu))
            for i in pair:
                for j in pair:
                    hessian[i][j] += (y + size) * size * mu / (size + mu) ** 2
        for i, row in enumerate(hessian):
            nll += math.log(row[i]) / 2
            for below in hessian[i + 1 :]:
                below[:] = [x - below[i] / row[i] * r for x, r in zip(below, row)]
        self.assertAlmostEqual(self.objective("waders"), nll, places=6)

    def test_waders_by_plain_loops(self):
        self.check_waders()

    @needs_opencl
    def test_waders_on_a_device(self):
        self.check_waders("-device", "opencl")
