"""What release 0.1.0 wrote is opened by today's program; release_0.1.0/README.md says how it was made."""

import csv
import hashlib
import json
import math
import shutil
import statistics
import struct
import unittest

from harness import ROOT, ProgramTest

RELEASE = ROOT / "tests/programs/release_0.1.0"
X = range(1, 9)
Y = (0.9, 1.2, 2.1, 2.3, 3.2, 3.1, 4.3, 4.4)
ERROR = 0.2


def least_squares(points=8):
    """The slope and its standard error."""
    x, y = X[:points], Y[:points]
    spread = sum((each - statistics.fmean(x)) ** 2 for each in x)
    return sum((a - statistics.fmean(x)) * b for a, b in zip(x, y)) / spread, ERROR / math.sqrt(spread)


def draws_in(file):
    return list(struct.iter_unpack("<2d", file.read_bytes()[4:]))


def rows_in(file):
    return list(csv.DictReader(file.read_text().splitlines()))


class ResultFiles(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("m", (RELEASE / "m.tpl").read_text())
        cls.home = cls.folder

    def go_on_from(self, run):
        """Works in a fresh copy of one of the release's folders."""
        type(self).folder = shutil.copytree(RELEASE / run, self.home / f"{self._testMethodName}-{run}")
        shutil.copy(self.home / "m", self.folder)
        shutil.copy(RELEASE / "m.dat", self.folder)

    def check_slope(self, value, error, points=8):
        slope, slope_error = least_squares(points)
        self.assertAlmostEqual(float(value), slope, places=4)
        self.assertAlmostEqual(float(error), slope_error, places=5)

    def check_extended(self, run, file, count):
        """A file of draws starts with those of the release, and has `count` now."""
        old, new = draws_in(RELEASE / run / file), draws_in(self.folder / file)
        self.assertEqual((new[: len(old)], len(new)), (old, count))
        return new

    def check_table_extended(self, run, file):
        """Its old rows keep their values, and its new ones have a value in every column."""
        old, new = rows_in(RELEASE / run / file), rows_in(self.folder / file)
        self.assertGreater(len(new), len(old))
        self.assertEqual([{name: row[name] for name in old[0]} for row in new[: len(old)]], old)
        self.assertTrue(all(None not in row and None not in row.values() for row in new))

    def test_estimates_as_starting_values(self):
        self.go_on_from("fit")
        estimates, objective = self.numbers("m.par"), self.objective("m")
        for flag, file in (("-ainp", "m.par"), ("-binp", "m.bar")):
            self.assertNotIn("warning", self.call("m", flag, RELEASE / "fit" / file, "-maxfn", "0", "-nohess"))
            self.assertAlmostEqual(self.objective("m"), objective, places=9)
            for got, want in zip(self.numbers("m.par"), estimates):
                self.assertAlmostEqual(got, want, places=7)

    def test_the_hessian_gives_standard_errors(self):
        self.go_on_from("fit")
        # The Hessian of these data is four times that in the file, so the errors show which was used.
        self.write("m.dat", " ".join(map(str, [32, *list(X) * 4, *Y * 4])))
        self.call("m", "-sdonly")
        self.check_slope(*self.estimates("m")["b"])

    def test_newton_steps_from_the_fit(self):
        self.go_on_from("fit")
        self.call("m", "-hess_step")
        self.assertAlmostEqual(self.numbers("m.par")[1], least_squares()[0], places=10)
        self.check_slope(*self.estimates("m")["b"])

    def test_the_covariance_shapes_a_chain(self):
        self.go_on_from("fit")
        self.call("m", "-noest", "-nohess", "-binp", "m.bar", "-mcmc", "20000", "-mcsave", "10", "-mcnoscale")
        self.assertEqual((self.folder / "admodel.cov").read_bytes(), (RELEASE / "fit/admodel.cov").read_bytes())
        # Some 1,500 effective draws give a standard deviation within 2%.
        slopes = [b for _, b in draws_in(self.folder / "m.psv")]
        self.assertAlmostEqual(statistics.stdev(slopes) / least_squares()[1], 1, delta=0.1)

    def test_the_json_keeps_its_keys(self):
        self.go_on_from("fit")
        old = json.loads(self.read("m.json"))
        self.call("m", "-json")
        new = json.loads(self.read("m.json"))
        self.assertEqual(new["format"], old["format"])
        for path in ([], ["verdict"], ["parameters", 1], ["derived", 0], ["correlations"], ["phases", 0]):
            was, now = old, new
            for step in path:
                was, now = was[step], now[step]
            self.assertEqual(set(was) - set(now), set(), path)
        self.check_slope(new["parameters"][1]["value"], new["parameters"][1]["se"])

    def test_mceval_sees_every_draw(self):
        for run in ("walk", "nuts", "chains"):
            self.go_on_from(run)
            lines = [line.split()[1:] for line in self.call("m", "-mceval").splitlines() if line.startswith("draw ")]
            draws = draws_in(RELEASE / run / "m.psv")
            self.assertEqual(len(lines), len(draws))
            for line, draw in zip(lines, draws):
                self.assertLess(math.dist(map(float, line), draw), 1e-9)

    def test_a_finished_walk_goes_on(self):
        self.go_on_from("walk")
        self.call("m", "-mcmc", "2000", "-mcsave", "50", "-mcscale", "500", "-mcr")
        self.check_extended("walk", "m.psv", 80)
        self.check_table_extended("walk", "m.draws.csv")

    def test_a_finished_nuts_chain_goes_on(self):
        self.go_on_from("nuts")
        self.call("m", "-mcmc", "60", "-nuts", "-warmup", "30", "-mcr")
        self.check_extended("nuts", "m.psv", 120)
        for file in ("m.draws.csv", "adaptation.csv"):
            self.check_table_extended("nuts", file)

    def test_finished_chains_go_on(self):
        self.go_on_from("chains")
        self.call("m", "-chains", "2", "-mcmc", "60", "-nuts", "-warmup", "30", "-mcr")
        for chain in "12":
            self.check_extended("chains", f"m.chains/{chain}/m.psv", 120)
            self.check_table_extended("chains", f"m.chains/{chain}/m.draws.csv")
        self.assertEqual(len(rows_in(self.folder / "m.draws.csv")), 2 * (120 - 30))

    def test_interrupted_chains_are_finished(self):
        self.go_on_from("interrupted")
        self.call("m", *"-chains 2 -mcmc 300000 -mcsave 3000 -mcscale 2000 -replay never -mcr".split())
        draws = [self.check_extended("interrupted", f"m.chains/{chain}/m.psv", 100) for chain in "12"]
        slopes = [b for chain in draws for _, b in chain[1:]]
        slope, error = least_squares()
        self.assertAlmostEqual(statistics.fmean(slopes), slope, delta=4 * error / math.sqrt(len(slopes)))

    def test_replicates_are_added_to(self):
        self.go_on_from("replicates")
        self.assertNotIn("warning", self.call("m", "-replicates", "3"))
        self.assertFalse((self.folder / "m.replicates/0001/console.txt").exists(), "it was run again")
        rows = rows_in(self.folder / "m.replicates.csv")
        self.assertEqual([row["status"] for row in rows], ["converged"] * 4)
        for left_out, row in enumerate(rows):
            self.check_slope(row["b"], row["se_b"], 8 - left_out)
        for old, new in zip(rows_in(RELEASE / "replicates/m.replicates.csv")[1:], rows[1:]):
            self.assertEqual({name: new[name] for name in old}, old)


class Sources(unittest.TestCase):
    def test_the_models_and_examples_that_other_tests_build_are_still_those_of_the_release(self):
        for line in (RELEASE / "sources.sha256").read_text().splitlines():
            digest, name = line.split(maxsplit=1)
            content = (ROOT / name).read_bytes().replace(b"\r\n", b"\n")
            advice = f"{name} has changed; keep the release's copy in {RELEASE.name}, and build that in a test"
            self.assertEqual(hashlib.sha256(content).hexdigest(), digest, advice)
