"""The models and examples that come with the project."""

import math
import statistics

from harness import ProgramTest, needs_opencl


def log_determinant(rows):
    total = 0
    while rows:
        (pivot, *first), *rest = rows
        total += math.log(pivot)
        rows = [[x - row[0] / pivot * y for x, y in zip(row[1:], first)] for row in rest]
    return total


class Examples(ProgramTest):
    def fit(self, name):
        self.copy(f"models/{name}")
        self.call("admb", name)
        self.assertNotIn("warning:", self.call(name))
        return self.estimates(name)

    def test_birth_weight(self):
        self.fit("birth_weight")
        # With an intercept, a logistic regression expects as many cases as there are.
        self.assertAlmostEqual(
            float(self.read("birth_weight.rep").split()[-1]), sum(self.numbers("birth_weight.dat")[2:191]), 3
        )

    def test_geyser(self):
        # At the maximum, a normal mixture's mean is the sample's.
        mean = self.fit("geyser")["mean_wait"][0]
        self.assertAlmostEqual(mean, sum(self.numbers("geyser.dat")[1:]) / 272, places=2)

    def test_seizures(self):
        estimates = self.fit("seizures")
        # The visits are balanced, so these are those of MASS's glm.nb on the patients' totals.
        self.assertAlmostEqual(estimates["size"][0], 3.6937, places=3)
        self.assertAlmostEqual(math.log(estimates["treatment_ratio"][0]), -0.26168, places=4)
        counts = self.numbers("seizures.dat")[-236:]
        last = sum(counts[3::4])
        self.assertAlmostEqual(self.numbers("seizures.par")[4], math.log(3 * last / (sum(counts) - last)), places=5)

    def test_road_deaths(self):
        """The objective at the estimates, by plain loops."""
        self.fit("road_deaths")
        data, values = self.numbers("road_deaths.dat")[7:], self.numbers("road_deaths.par")
        logs = [[math.log(x) for x in data[j::4]] for j in range(3)]
        scores = [[(x - statistics.fmean(each)) / statistics.pstdev(each) for x in each] for each in logs]
        size, weights, peepholes = math.exp(values[4]), values[5:93], values[93:99]
        nll = 0.5 * sum(x * x for x in values[5:]) / 0.25**2
        c, h = [0, 0], [0, 0]
        for t in range(12, 192):
            inputs = [each[t - lag] for lag in (1, 2, 12) for each in scores] + h
            gates = [sum(x * w for x, w in zip(inputs, weights[j::8])) for j in range(8)]
            for u in range(2):
                (a, b, g, d), (w1, w2, w3) = gates[u::2], peepholes[u::2]
                c[u] = c[u] / (1 + math.exp(-b - w2 * c[u])) + math.tanh(g) / (1 + math.exp(-a - w1 * c[u]))
                h[u] = math.tanh(c[u]) / (1 + math.exp(-d - w3 * c[u]))
            y, angle = data[4 * t], math.pi * (t + 1) / 6
            terms = [1, data[4 * t + 3], math.cos(angle), math.sin(angle), *h]
            mu = math.exp(sum(x * b for x, b in zip(terms, values[:4] + values[99:])))
            nll -= math.lgamma(y + size) - math.lgamma(size) - math.lgamma(y + 1)
            nll -= size * math.log(size / (size + mu)) + y * math.log(mu / (size + mu))
        self.assertAlmostEqual(self.objective("road_deaths"), nll, places=6)

    def test_infant_deaths(self):
        """The Laplace objective at the estimates, from dense matrices."""
        self.fit("infant_deaths")
        data, (*rates, log_sd, share, rho) = (
            self.numbers("infant_deaths.dat")[3:],
            self.numbers("infant_deaths.par")[:5],
        )
        risks = self.numbers("infant_deaths.par")[5:]
        space = [[(1 - share) * (i == j) for j in range(100)] for i in range(100)]
        for i, j in zip(data[400::3], data[401::3]):
            for a, b in ((int(i) - 1, int(j) - 1), (int(j) - 1, int(i) - 1)):
                space[a][a] += share
                space[a][b] -= share
        scale = math.exp(-2 * log_sd) / (1 - rho * rho)
        precision = [[scale * t * s for t in pair for s in row] for pair in ((1, -rho), (-rho, 1)) for row in space]
        means = [data[200 + i] / 1000 * math.exp(rates[i // 100] + risks[i]) for i in range(200)]
        pulls = [sum(q * u for q, u in zip(row, risks)) for row in precision]
        self.assertLess(max(abs(pull + mean - y) for pull, mean, y in zip(pulls, means, data)), 1e-6)  # The mode.
        hessian = [[q + means[i] * (i == j) for j, q in enumerate(row)] for i, row in enumerate(precision)]
        nll = sum(mean - y * math.log(mean) + math.lgamma(y + 1) for mean, y in zip(means, data))
        nll += (sum(p * u for p, u in zip(pulls, risks)) + log_determinant(hessian) - log_determinant(precision)) / 2
        self.assertAlmostEqual(self.objective("infant_deaths"), nll, places=6)

    def test_group_summary(self):
        self.copy("examples/group_summary")
        self.call("admb", "group_summary.cpp")
        table = self.numbers("iris.dat")[2:]
        columns = [table[250 * group + j : 250 * (group + 1) : 5] for group in range(3) for j in range(1, 5)]
        expected = [round(f(each), 3) for f in (min, max, statistics.fmean, statistics.median) for each in columns]
        printed = self.call("group_summary", "iris.dat").split()
        self.assertEqual([float(word) for word in printed if not word.isalpha()], expected)

    def test_autodif(self):
        self.copy("examples/autodif")
        self.call("admb", "rosenbrock.cpp")
        self.assertEqual(self.call("rosenbrock"), "minimum" + " 1.000000" * 10 + "\n")

    def check_floods(self, device):
        self.assertRegex(self.call("floods", "-device", device, "-profile"), rf"log_gumbel +1 {device}")
        level, trend, raw_scale = self.numbers("floods.par")
        scale = math.log1p(math.exp(raw_scale))
        z = [(x - level - trend * i / 10) / scale for i, x in enumerate(self.numbers("floods.dat")[1:])]
        self.assertAlmostEqual(self.objective("floods"), sum(math.log(scale) + t + math.exp(-t) for t in z), places=8)
        self.assertAlmostEqual(sum(math.exp(-t) for t in z), len(z), places=3)  # The score for the level.

    @needs_opencl
    def test_user_kernel(self):
        self.copy("examples/user_kernel")
        self.call("admb", "floods")
        self.check_floods("cpu")
        self.check_floods("opencl:0")
        self.assertRegex(self.call("admb-check", "--kernels", "gumbel.cl"), r"softplus +opencl:0 +3 .* ok")


class Minibatch(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.copy("examples/minibatch")
        cls.call("admb", "simulate.cpp")
        cls.call("admb", "minibatch.cpp")
        cls.write("few.txt", cls.call("simulate", "20001"))
        cls.printed = cls.call("minibatch", "few.txt")

    def test_minibatches_come_within_two_standard_errors_of_the_full_fit(self):
        rows, early, final, errors = ([float(x) for x in line.split()[1:]] for line in self.printed.splitlines())
        self.assertEqual((rows, len(final)), ([20001], 5))
        scores = [0] * 4
        for line in self.read("few.txt").splitlines():
            y, *x = map(float, line.split())
            mu = math.exp(final[0] + sum(a * b for a, b in zip(x, final[1:])))
            scores = [s + a * (y - mu) / (1 + mu / math.exp(final[4])) for s, a in zip(scores, [1, *x])]
        for score, error in zip(scores, errors):
            self.assertLess(abs(score * error), 0.01)  # So the last estimates are the full fit.
        for a, b, truth, error in zip(early, final, (1.5, 0.5, -0.004, 0.3, math.log(2)), errors):
            self.assertLess(abs(a - b), 2 * error)
            self.assertLess(abs(b - truth), 3 * error)

    def test_memory_does_not_grow_with_the_rows(self):
        self.write("many.txt", self.read("few.txt") * 25)  # As doubles, 16 MB.
        self.assertLess(self.peak_bytes("minibatch", "many.txt"), 1.1 * self.peak_bytes("minibatch", "few.txt"))

    def test_a_file_as_a_spreadsheet_saves_it(self):
        text = self.read("few.txt").strip().replace(" ", ",").replace("\n", "\r\n")
        (self.folder / "saved.csv").write_bytes(b"\xef\xbb\xbf" + text.encode())
        self.assertEqual(self.call("minibatch", "saved.csv"), self.printed)

    def test_a_bad_line_is_named(self):
        for text, message in [
            ("1 2\n3 NA", "bad.txt:2: error: value 2 is not a number"),
            ("1,2,3\n3,,1", "bad.txt:2: error: expected 3 numbers"),
            ("# Nothing.", "has no rows"),
        ]:
            self.write("bad.txt", text)
            self.assertIn(message, self.call("minibatch", "bad.txt", status=1))
