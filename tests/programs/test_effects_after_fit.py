"""Quadrature within bounds, profiles of effects, and their posterior, on a model whose integrals have closed forms."""

import csv
import math
import random
import statistics

from harness import ProgramTest

MODEL = """
DATA_SECTION
  init_number low
  init_number high
  init_int weight
  init_int branches
  init_int n
  init_vector y(1,n)
PARAMETER_SECTION
  init_number centre
  init_bounded_number sd(0.2,4)
  random_effects_bounded_vector u(1,n,low,high)
  likeprof_number growth
  objective_function_value nll
PRELIMINARY_CALCS_SECTION
  dvector weights(1,n);
  weights = 1;
  weights(2) = weight;
  if (weight > 1) set_multinomial_weights(weights);
PROCEDURE_SECTION
  for (int i = 1; i <= n; ++i) one(i, u(i), centre, sd);
  growth = exp(u(1) + 2*mean(u));
SEPARABLE_FUNCTION void one(int i, const dvariable& effect, const dvariable& mean, const dvariable& spread)
  dvariable error = y(i) - mean - effect;
  if (branches && error < 0) error = -error;
  nll += (i == 2 ? weight : 1)*(dnorm(effect, 0, spread) + dnorm(error, 0, 1));
"""
RANDOM = random.Random(3)
Y = [round(RANDOM.gauss(1, 2), 2) for _ in range(30)]
WIDE = (-60, 60)


def integrated(centre, sd, bounds, ys=Y):
    """Minus the log of the integral over the effects within their bounds."""
    share, total = sd * sd / (1 + sd * sd), 0
    for y in ys:
        effect = statistics.NormalDist(share * (y - centre), math.sqrt(share))
        inside = max(effect.cdf(bounds[1]) - effect.cdf(bounds[0]), 1e-300)
        total -= math.log(statistics.NormalDist(centre, math.hypot(1, sd)).pdf(y) * inside)
    return total


def least(function, low, high):
    for _ in range(40):
        a, b = low + 0.382 * (high - low), low + 0.618 * (high - low)
        low, high = (low, b) if function(a) < function(b) else (a, high)
    return function(low)


class Effects(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("m", MODEL)

    def fit(self, bounds, *flags, weight=1, branches=0, ys=Y):
        self.write("m.dat", " ".join(map(str, [*bounds, weight, branches, len(ys), *ys])))
        return self.call("m", *flags)

    def test_quadrature_keeps_to_the_bounds(self):
        bounds = (-2, 3)
        for weight, branches in ((1, 0), (3, 0), (1, 1)):
            self.fit(bounds, "-gh", "40", weight=weight, branches=branches)
            centre, sd, *effects = self.numbers("m.par")
            exact = integrated(centre, sd, bounds, Y + [Y[1]] * (weight - 1))
            self.assertAlmostEqual(self.objective("m"), exact, places=4)
            for effect, y in zip(effects, Y):  # The modes are on the effects' own scale.
                self.assertAlmostEqual(effect, min(max((y - centre) / (1 + 1 / sd**2), -2), 3), places=4)
        # Draws seldom reach the last 1% of each effect's density, which lies against the bounds.
        self.fit(bounds, "-isb", "500", ys=Y[:8])
        self.assertAlmostEqual(self.objective("m"), integrated(*self.numbers("m.par")[:2], bounds, Y[:8]), delta=0.15)

    def test_modes_that_a_bound_holds_are_counted(self):
        printed = self.fit((-1, 1))
        centre, sd = self.numbers("m.par")[:2]
        held = [i for i, y in enumerate(Y, 1) if abs(y - centre) / (1 + 1 / sd**2) > 1]
        self.assertIn(f"a bound holds the mode of u({held[0]}) and {len(held) - 1} more", printed)
        self.assertNotIn("a bound holds", self.fit(WIDE))

    def test_the_profile_of_a_curved_function_of_all_the_effects(self):
        def profile(log_growth):
            def cost(centre, sd):
                share, n = sd * sd / (1 + sd * sd), len(Y)
                mean = share * (Y[0] + 2 * statistics.fmean(Y) - 3 * centre)
                return integrated(centre, sd, WIDE) + (log_growth - mean) ** 2 / (2 * share * (1 + 8 / n))

            return least(lambda sd: least(lambda centre: cost(centre, sd), -2, 4), 0.2, 4)

        self.assertNotIn("warning:", self.fit(WIDE, "-lprof"))
        table = self.read("growth.plt").split("Likelihood ratio")[1].splitlines()
        for limit in next(line for line in table if line.split()[:1] == ["0.95"]).split()[1:]:
            self.assertAlmostEqual(profile(math.log(float(limit))) - self.objective("m"), 1.95996**2 / 2, delta=0.003)

    def check_posterior(self, bounds):
        """The moments by the midpoint rule, within 4 Monte Carlo errors."""
        grid = [(-2 + (i + 0.5) * 0.1, 0.2 + (j + 0.5) * 0.095) for i in range(60) for j in range(40)]
        weights = [math.exp(-integrated(centre, sd, bounds)) for centre, sd in grid]
        rows = {row["variable"]: row for row in csv.DictReader(self.read("m.diagnostics.csv").splitlines())}
        for name, values in zip(("centre", "sd"), zip(*grid)):
            mean = sum(w * x for w, x in zip(weights, values)) / sum(weights)
            deviation = math.sqrt(sum(w * (x - mean) ** 2 for w, x in zip(weights, values)) / sum(weights))
            size = min(float(rows[name]["ess_bulk"]), float(rows[name]["ess_tail"]))
            self.assertGreater(size, 1000, name)
            self.assertAlmostEqual(float(rows[name]["mean"]), mean, delta=4 * deviation / math.sqrt(size), msg=name)
            self.assertAlmostEqual(float(rows[name]["sd"]), deviation, delta=4 * deviation / math.sqrt(size), msg=name)

    def test_nuts_samples_a_variance_and_its_effects(self):
        self.fit(WIDE, "-mcmc2", "5000", "-nuts", "-warmup", "300", "-chains", "2")
        self.check_posterior(WIDE)

    def test_nuts_with_effects_at_their_bounds_and_a_far_start(self):
        self.write("start.txt", "-3 3.5" + " 0" * len(Y))
        self.fit((-2, 3), "-mcmc2", "8000", "-nuts", "-warmup", "300", "-mcpin", "start.txt")
        self.check_posterior((-2, 3))

    def test_a_chain_goes_on_as_it_would_have(self):
        flags = ("-nuts", "-warmup", "200", "-replay", "never")
        self.fit(WIDE, "-mcmc2", "260", *flags)
        whole = self.read("m.draws.csv")
        self.fit(WIDE, "-mcmc2", "230", *flags)
        self.fit(WIDE, "-mcmc2", "30", *flags[:1], *flags[3:], "-mcr")
        self.assertEqual(self.read("m.draws.csv"), whole)
