"""Samplers, their files and their restarts."""

import csv
import math
import re
import shutil
import signal
import struct
import subprocess
import time

from harness import ProgramTest, needs_signals

# Each element of share is Beta(2, 5), rate is exponential with its mode on the bound, and dev is normal less its mean.
MODEL = """
DATA_SECTION
  init_number centre
  init_int mode
PARAMETER_SECTION
  init_bounded_vector share(1,2,0,1)
  init_bounded_number rate(0,50)
  init_bounded_dev_vector dev(0,2,-9,9)
  init_number level
  init_number fixed(-1)
  !! rate.set_scalefactor(3);
  sdreport_vector twice(4,5)
  objective_function_value f
PROCEDURE_SECTION
  f = 2.0*rate - sum(log(share) + 4.0*log(1.0 - share)) + 0.5*norm2(dev) + 0.5*square(level - centre);
  twice(4) = 2.0*level;
  dvariable unused_penalty = 0.0;
  twice(5) = boundp(level, 0, 1, unused_penalty);
  if (mode == 1 && value(level) > centre + 1) f += 3.0*(level - centre - 1);
  if (mode == 2 && level > centre + 1) f += log(centre - level);
  if (mode == 3) for (int i = 0; i < 600; ++i) f -= log_density_poisson(i % 5, exp(level + 0.001*i));
  if (mode == 3) f -= log_normal_density(1.0, level, 1.0 + rate);
  if (mceval_phase()) cout << setprecision(12) << level << " " << dev(0) << endl;
"""
PARAMETERS = ["share[1]", "share[2]", "rate", "dev[0]", "dev[1]", "dev[2]", "level"]
WALK = ["-mcmc", "100000", "-mcsave", "10"]
NUTS = ["-mcmc", "6000", "-nuts", "-warmup", "500"]


def normal_cdf(x):
    return math.erfc(-x / math.sqrt(2)) / 2


class Sampling(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("m", MODEL)

    def setUp(self):
        self.write("m.dat", "3 0")

    def rows(self, name):
        return list(csv.DictReader(self.read(name).splitlines()))

    def psv(self, name="m.psv"):
        data = (self.folder / name).read_bytes()
        self.assertEqual(data[:4], struct.pack("<i", 7))
        return list(struct.iter_unpack("<7d", data[4:]))

    def check_moments(self, name, mean, deviation=None):
        """Within 4 Monte Carlo errors. A deviation's is given the kurtosis of an exponential, the largest here."""
        row = next(row for row in self.rows("m.diagnostics.csv") if row["variable"] == name)
        size = min(float(row["ess_bulk"]), float(row["ess_tail"]))
        self.assertGreater(size, 1000, name)
        self.assertAlmostEqual(float(row["mean"]), mean, delta=4 * float(row["sd"]) / math.sqrt(size), msg=name)
        if deviation:
            self.assertAlmostEqual(float(row["sd"]), deviation, delta=4 * deviation * math.sqrt(2 / size), msg=name)

    def test_every_sampler_recovers_the_posterior(self):
        for flags in (
            WALK,
            [*WALK, "-mcec", "-mcu", "-mcprobe"],
            ["-mcmc2", *WALK[1:], "-rwm", "-mcscale", "2000", "-mcrb", "7", "-hbf"],
            NUTS,
            [*NUTS, "-mcdiag", "-adapt_mass_dense", "-replay", "never"],
            ["-mcmc", "6000", "-hmc", "-warmup", "500", "-adapt_delta", "0.9"],
        ):
            with self.subTest(flags=flags):
                self.assertRegex(self.call("m", *flags), "Note: dev is centred")
                self.check_moments("share[2]", 2 / 7, math.sqrt(10 / 392))
                self.check_moments("rate", 0.5, 0.5)
                self.check_moments("dev[0]", 0, math.sqrt(2 / 3))
                self.check_moments("twice[4]", 6, 2)
                self.assertLess(max(abs(sum(draw[3:6])) for draw in self.psv()), 1e-12)

    def test_a_chain_is_not_replayed_past_a_branch_that_it_cannot_see(self):
        self.write("m.dat", "3 1")
        self.assertIn("the model reads a value()", self.call("m", *WALK, "-replay", "always", "-profile"))
        tail = math.exp(7.5) * normal_cdf(-4)
        self.check_moments("level", 3 - 3 * tail / (normal_cdf(1) + tail))

    def test_a_chain_stays_where_the_objective_is_finite(self):
        self.write("m.dat", "3 2")
        mean = 3 - math.exp(-0.5) / math.sqrt(2 * math.pi) / normal_cdf(1)
        self.call("m", *WALK)
        self.check_moments("level", mean)
        self.assertRegex(self.call("m", "-mcmc", "15000", *NUTS[2:]), r"warning: \d+ of 14500 .* were divergent")
        self.check_moments("level", mean)

    def test_a_walk_replays_values_alone(self):
        self.write("m.dat", "3 3")
        printed = self.call("m", "-mcmc", "5000", "-mcsave", "50", "-profile")
        for work in ("fused sum", "log_normal"):
            calls = dict(re.findall(rf"{work} +(\d) \w+ +(\d+)", printed))
            self.assertGreater(int(calls["0"]), 4500)
            self.assertLess(int(calls["1"]), 50)

    def test_the_files_of_adnuts(self):
        self.call("m")
        fit = [self.read(f"m.{extension}") for extension in ("par", "std", "cor")]
        shared = ["m", "-nox", "-nohess", "-maxfn", "0", "-phase", "1000", "-mcmc", "300", "-chain", "2"]
        self.assertIn("Chain 2: ", self.call("m", *shared, "-rwm", "-mcscale", "100", "-mcsave", "7"))
        self.assertEqual([self.read(f"m.{extension}") for extension in ("par", "std", "cor")], fit)
        densities = self.read("rwm_lp.txt").split()
        self.assertEqual(densities.pop(0), "log-posterior")
        unbounded = [[float(x) for x in line.split(", ")] for line in self.read("unbounded.csv").splitlines()]
        self.assertEqual([len(self.psv()), len(densities), len(unbounded)], [43] * 3)
        a, b, rate, *dev, level = self.psv()[-1]
        shares = math.log(a * b) + 4 * math.log((1 - a) * (1 - b))
        density = shares - 2 * rate - sum(x * x for x in [*dev, level - 3]) / 2
        self.assertAlmostEqual(float(densities[-1]), density, places=3)
        self.assertAlmostEqual((1 + math.sin(unbounded[-1][0] * math.pi / 2)) / 2, a, places=5)

        self.write("init.pin", "0.5 0.25 1\n-1 0 1\n40\n")
        self.call(
            "m",
            *shared,
            "-noest",
            "-nuts",
            "-warmup",
            "0",
            "-hyeps",
            "1e-9",
            "-max_treedepth",
            "2",
            "-mcpin",
            "init.pin",
        )
        rows = self.rows("adaptation.csv")
        self.assertEqual(
            list(rows[0]), "accept_stat__ stepsize__ treedepth__ n_leapfrog__ divergent__ energy__ lp__".split()
        )
        self.assertEqual(
            (len(rows), len(self.psv()), rows[9]["stepsize__"], rows[9]["n_leapfrog__"]), (300, 300, "1e-09", "3")
        )
        slopes = 0.25 * 0.1875 * (0.98 / 3) * (80 / 18) ** 2 * 4.5
        density = 5 * math.log(0.5) + math.log(0.25) + 4 * math.log(0.75) - 2 - 1 - 37**2 / 2 + math.log(slopes)
        self.assertAlmostEqual(float(rows[0]["lp__"]), density, places=2)
        self.assertEqual(self.read("unbounded.csv").split(", ")[1], f"{-math.log(3):g}")

    def test_the_draws_in_every_form(self):
        self.call("m", "-mcmc", "4000", "-mcsave", "4")
        draws, rows = self.psv(), self.rows("m.draws.csv")
        self.assertEqual(list(rows[0]), [".chain", ".iteration", "lp__", *PARAMETERS, "twice[4]", "twice[5]"])
        self.assertEqual([tuple(float(row[name]) for name in PARAMETERS) for row in rows], draws[500:])
        # The model's own boundp() is still the sine.
        self.assertAlmostEqual(float(rows[-1]["twice[5]"]), (1 + math.sin(draws[-1][6] * math.pi / 2)) / 2)
        evaluated = [line.split() for line in self.call("m", "-mceval").splitlines()[:-2]]
        self.assertEqual(len(evaluated), 1000)
        self.assertAlmostEqual(float(evaluated[-1][1]), draws[-1][3], places=10)

        lines = self.read("m.hst").splitlines()
        self.assertEqual((lines[0], lines[1], lines[15], lines[20]), ("# samples sizes", "4000", "7", "#twice[1]"))
        bins = [[float(x) for x in line.split(" ")] for line in lines[21 : lines.index("")]]
        width = float(lines[5].split()[0])
        self.assertAlmostEqual(sum(density * width for _, density in bins), 1, places=4)
        mean = sum(2 * draw[6] for draw in draws[500:]) / 500
        self.assertAlmostEqual(sum(x * density * width for x, density in bins), mean, delta=width / 10)

    def test_chains(self):
        flags = ["-mcmc", "400", "-nuts", "-warmup", "200", "-replay", "never"]
        self.call("m", *flags)
        alone = self.psv()
        self.assertIn("Chain 3: finished 400 iterations", self.call("m", *flags, "-chains", "3"))
        self.assertEqual(self.psv("m.chains/1/m.psv"), alone)
        self.assertEqual(self.psv(), [d for n in "123" for d in self.psv(f"m.chains/{n}/m.psv")[200:]])
        self.assertEqual(len({draw[6] for draw in self.psv()[::200]}), 3)
        self.assertIn("give -mcr its -chains", self.call("m", *flags, "-mcr", status=1))
        self.call("m", *flags, "-chains", "3", "-mcr")
        self.assertEqual(
            [(row[".chain"], row[".iteration"]) for row in self.rows("m.draws.csv")[599:601]],
            [("1", "600"), ("2", "1")],
        )

    def test_poor_mixing_is_reported_by_name(self):
        printed = self.call("m", "-mcmc", "2000", "-mcnoscale", "-mcmult", "0.001", "-chains", "2")
        self.assertRegex(printed, r"warning: R-hat is above 1.01 for .*(level|dev\[\d\]|share\[\d\]) \(\d")
        self.assertIn("warning: the effective sample size is below 200 for", printed)

    def stop_a_chain(self, flags, how):
        """Sends a signal once the chain has written draws, and returns the exit status."""
        psv = self.folder / "m.psv"
        psv.unlink(missing_ok=True)
        with subprocess.Popen(
            [self.folder / "m", *flags], cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            while process.poll() is None and not (psv.exists() and psv.stat().st_size > 4):
                time.sleep(0.01)
            process.send_signal(how)
        return process.returncode

    @needs_signals
    def test_an_interrupted_chain_goes_on_as_it_would_have(self):
        same = ["-mcsave", "1000", "-warmup", "2000", "-replay", "never"]
        for how, status in ((signal.SIGINT, 1), (signal.SIGKILL, -signal.SIGKILL)):
            self.assertEqual(self.stop_a_chain(["-mcmc", "2000000000", *same], how), status)
            self.call("m", "-mcmc", "5000", "-mcr", *same)
            draws = self.psv()
            self.call("m", "-mcmc", str(1000 * len(draws)), *same)
            self.assertEqual(self.psv(), draws)

    def test_mcr_finishes_a_chain_that_was_cut_short_and_then_adds_to_it(self):
        flags = ["-mcmc", "3000", "-nuts", "-warmup", "300"]
        self.assertIn("stopped at", self.call("m", *flags, "-duration", "1e-9"))
        for total in (3000, 6000):
            self.call("m", *flags, "-mcr")
            self.assertEqual((len(self.psv()), len(self.rows("adaptation.csv"))), (total, total))

    def test_mcr_appends_to_the_psv_of_admb_and_to_no_other(self):
        flags = ["-mcmc", "100", "-mcsave", "10", "-mcr"]
        self.call("m", *flags[:-1])
        draws = self.psv()
        self.assertIn("must have the sampler that began", self.call("m", *flags, "-nuts", status=1))
        self.write("m.dat", "9 0")
        self.assertIn("its last log density was", self.call("m", *flags, status=1))
        (self.folder / "m.psv").write_bytes(struct.pack("<i7d", 7, *draws[-1]))
        self.assertIn("m.psv has been changed since", self.call("m", *flags, status=1))
        (self.folder / "m.chain").unlink()
        shutil.rmtree(self.folder / "m.chains", ignore_errors=True)
        self.call("m", *flags)
        self.assertEqual((len(self.psv()), self.psv()[0]), (11, draws[-1]))

    def test_bad_input_is_refused_and_loses_no_draws(self):
        self.call("m", "-mcmc", "100", "-mcsave", "1")
        draws = self.psv()
        self.write("short.pin", "0.5 0.5\n1\n")
        self.write("long.pin", "0.5 0.5 1 0 0 0 3 0")
        self.write("outside.pin", "0.5 1.5 1 0 0 0 3")
        for flags, message in (
            (["-mcpin", "short.pin"], "short.pin:2:2: error: the file ends before dev(0)"),
            (["-mcpin", "long.pin"], "long.pin: error: there are more than 7 values"),
            (["-mcpin", "outside.pin"], "value 2, 1.5, is for share(2), and must be within its bounds (0, 1)"),
            (["-nuts", "-rwm"], "give -nuts or -rwm, not both"),
            (["-nuts", "-adapt_delta", "1"], '-adapt_delta takes a number above 0 and below 1, not "1"'),
            (["-chains", "1e6"], "-chains takes a whole number from 1 up to 1000"),
        ):
            self.assertIn(message, self.call("m", "-mcmc", "100", "-mcsave", "1", *flags, status=1))
        covariance = (self.folder / "admodel.cov").read_bytes()
        for content, message in (
            (covariance[:-8], "admodel.cov is cut short"),
            (struct.pack("<idid", 1, 1, 0, 1), "admodel.cov is for 1 parameters, but the model has 7"),
            (covariance[:4] + bytes(len(covariance) - 4), "admodel.cov is not positive definite"),
        ):
            (self.folder / "admodel.cov").write_bytes(content)
            self.assertIn(message, self.call("m", "-noest", "-mcmc", "100", "-nuts", status=1))
        self.assertIn("-nuts needs -mcmc N", self.call("m", "-nuts", status=1))
        self.assertEqual(self.psv(), draws)

        whole = (self.folder / "m.psv").read_bytes()
        for content, status, message in (
            (whole[:-9], 0, "m.psv is cut short within draw 100"),
            (whole[:2], 1, "m.psv is empty or cut short"),
            (struct.pack("<id", 1, 0), 1, "m.psv holds draws of 1 parameters, but the model has 7"),
        ):
            (self.folder / "m.psv").write_bytes(content)
            self.assertIn(message, self.call("m", "-mceval", status=status))
