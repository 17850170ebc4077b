"""The models and examples that come with the project."""

import math

from harness import ProgramTest, needs_opencl


class Examples(ProgramTest):
    def fit(self, name):
        self.copy(f"models/{name}")
        self.call("admb", name)
        self.assertNotIn("warning:", self.call(name))
        return self.estimates(name)

    def numbers(self, file):
        return [float(word) for line in self.read(file).splitlines() for word in line.split("#")[0].split()]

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
