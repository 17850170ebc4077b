"""Residuals and self-tests, on data that Python's own generators draw from known models."""

import csv
import itertools
import math
import random
import statistics

from harness import ProgramTest

N = 400
SHARES = [0.1, 0.4, 0.3, 0.15, 0.05]

MODEL = f"""DATA_SECTION
  init_int form
  init_matrix y(1,{N},1,5)
  vector first(1,{N})
 !! first = column(y,1);
PARAMETER_SECTION
  init_number centre(form <= 2 ? 1 : -1)
  init_number log_spread(form == 2 || form >= 4 ? 1 : -1)
  init_vector logits(1,4,form == 3 || form == 4 ? 1 : -1)
  init_number log_step(form == 5 ? 1 : -1)
  init_vector walk(1,{N},form == 5 ? 1 : -1)
  objective_function_value nll
PROCEDURE_SECTION
  dvar_vector shares(1,5);
  shares = 1.0;
  shares(1,4) = exp(logits);
  if (form == 1) nll = dpois(first, exp(centre));
  if (form == 2) nll = -sum(log_negbinomial_size_density(first, exp(centre), exp(log_spread)));
  if (form == 3) for (int i = 1; i <= {N}; i++) nll += dmultinom(y(i), shares);
  if (form == 4) nll = ddirmultinom(y(1), shares, exp(log_spread));
  if (form == 4) for (int i = 2; i <= {N}; i++) nll += ddirmultinom(y(i), shares, exp(log_spread));
  if (form == 5) nll = dnorm(first_difference(walk), exp(log_step));
  if (form == 5) nll += dnorm(first - walk, exp(log_spread));
  if (form == 1) nll += 0.5*dnorm(y(1,2), centre, 100.0);
"""


class Residuals(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("m", MODEL)

    def setUp(self):
        self.chance = random.Random(22)

    def poisson(self, mean):
        arrivals = itertools.accumulate(iter(lambda: self.chance.expovariate(1), None))
        return next(count for count, time in enumerate(arrivals) if time > mean)

    def composition(self, concentration=None):
        shares = [self.chance.gammavariate(concentration * p, 1) for p in SHARES] if concentration else SHARES
        fish = self.chance.choices(range(5), shares, k=30)
        return [fish.count(age) for age in range(5)]

    def run_on(self, form, rows, *flags):
        rows = [row if isinstance(row, list) else [row, 0, 0, 0, 0] for row in rows]
        self.write("m.dat", f"{form}\n" + "\n".join(" ".join(map(str, row)) for row in rows) + "\n")
        return self.call("m", "-nox", *flags, *(["-random", "walk"] if form == 5 else []))

    def table(self, name):
        with open(self.folder / f"m.{name}.csv", newline="") as file:
            return list(csv.DictReader(file))

    def departures(self, form, draw_rows):
        """Four statistics, each scaled so that standard normal, independent residuals exceed 1 once in a thousand."""
        data_sets, z = 5, []
        for seed in range(1, data_sets + 1):
            self.rows = draw_rows()
            self.printed = self.run_on(form, self.rows, "-residuals", "-replicate_seed", str(seed))
            z += [float(row["residual"]) for row in self.table("residuals")]
        n, mean, variance = len(z), statistics.fmean(z), statistics.pvariance(z)
        self.assertEqual(n, data_sets * N * (4 if form in (3, 4) else 1))
        lagged = sum((a - mean) * (b - mean) for a, b in zip(z, z[1:])) / n / variance
        distance = max(abs(statistics.NormalDist().cdf(x) - (i + 0.5) / n) for i, x in enumerate(sorted(z)))
        scaled = [mean / 3.3, (variance - 1) / 3.3 / math.sqrt(2), lagged / 3.3, distance / 1.95]
        return [abs(each) * math.sqrt(n) for each in scaled]

    def clumped_counts(self):
        return [self.poisson(self.chance.gammavariate(2, 2)) for _ in range(N)]

    def clumped_compositions(self):
        return [self.composition(10) for _ in range(N)]

    def noisy_walk(self, zigzag=0):
        walk = itertools.accumulate(self.chance.gauss(0, 0.3) for _ in range(N))
        return [level + self.chance.gauss(0, 0.5) + zigzag * (-1) ** i for i, level in enumerate(walk)]

    def test_counts(self):
        self.assertLess(max(self.departures(1, lambda: [self.poisson(1.5) for _ in range(N)])), 1)
        self.assertIn("m.tpl:24: not covered: its density has a weight of 0.5", self.printed)
        self.assertLess(max(self.departures(2, self.clumped_counts)), 1)
        self.assertGreater(max(self.departures(1, self.clumped_counts)), 3)

    def test_compositions(self):
        self.assertLess(max(self.departures(3, lambda: [self.composition() for _ in range(N)])), 1)
        self.assertLess(max(self.departures(4, self.clumped_compositions)), 1)
        self.assertGreater(max(self.departures(3, self.clumped_compositions)), 3)
        self.assertIn("shares and not counts", self.run_on(3, [SHARES] * N, "-residuals"))

    def test_a_state_space_model(self):
        self.assertLess(max(self.departures(5, self.noisy_walk)), 1)
        self.assertEqual([float(row["observed"]) for row in self.table("residuals")], self.rows)
        self.assertIn("m.tpl:22: not covered: its first argument is computed", self.printed)
        self.assertGreater(max(self.departures(5, lambda: self.noisy_walk(zigzag=1))), 3)

    def test_a_self_test_finds_the_sampling_distribution(self):
        """The log of a Poisson mean has a standard error of 1 / sqrt(total), and next to no bias."""
        counts, runs = [self.poisson(3) for _ in range(N)], 100
        self.run_on(1, counts, "-simulate", str(runs))
        (row,) = self.table("simulation")
        error = 1 / math.sqrt(sum(counts))
        self.assertLess(abs(float(row["bias"])), 3.3 * error / math.sqrt(runs))
        self.assertLess(abs(float(row["sd"]) / error - 1), 3.3 / math.sqrt(2 * runs))
        self.assertLess(abs(float(row["coverage"]) - 0.95), 3.3 * math.sqrt(0.95 * 0.05 / runs))
        first = self.read("m.simulation.csv")
        self.assertIn(f"{runs} are done already", self.run_on(1, counts, "-simulate", str(runs)))
        self.assertEqual(self.read("m.simulation.csv"), first)

    def test_a_self_test_of_compositions_and_of_differences(self):
        for form, rows in [(4, self.clumped_compositions()), (5, self.noisy_walk())]:
            self.run_on(form, rows, "-simulate", "20")
            for row in self.table("simulation"):
                self.assertLess(abs(float(row["bias"])), 3.3 * float(row["mean_se"]) / math.sqrt(20), row)
                self.assertGreater(float(row["sd"]), 0.3 * float(row["mean_se"]), row)
