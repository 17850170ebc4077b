"""What makes a result doubtful is said by name, and draws are neither mixed up nor lost."""

import csv
import json
import math
import re
import resource
import signal
import struct
import subprocess
import time

from harness import ProgramTest

# level is normal around centre. Mode 1 never resets misfit, 2 changes after 8 evaluations, 3 is a funnel, and 4 pushes
# share to its bound.
MODEL = """
DATA_SECTION
  init_int mode
  init_number centre
  init_int many
  int calls
PARAMETER_SECTION
  init_number level
  init_bounded_number share(0,1)
  init_vector spread(1,40,mode == 3 ? 1 : -1)
  number misfit
  sdreport_vector line(1,many)
  sdreport_number root
  objective_function_value f
PROCEDURE_SECTION
  if (mode != 1) misfit = 0;
  misfit += 0.5*square(level - centre);
  f = misfit + 0.5*square((share - 0.1)/0.2);
  if (mode == 2 && ++calls > 8) f += 7.0;
  if (mode == 3) f += 40.0*level + 0.5*norm2(spread)*exp(-2.0*level);
  if (mode == 4) f += 100.0*share;
  for (int i = 1; i <= many; ++i) line(i) = i*level;
  root = sqrt(level);
"""

EFFECTS = """
DATA_SECTION
PARAMETER_SECTION
  init_bounded_number small(0,0.01)
  random_effects_vector u(1,2)
  objective_function_value f
PROCEDURE_SECTION
  f = 0.5*square((small - 0.001)/0.001) + norm2(u - small);
"""
# Far out, a second run at one point fails, as a search for the mode of some effects may.
FICKLE = """
DATA_SECTION
  number before
PARAMETER_SECTION
  init_number level
  likeprof_number profiled
  objective_function_value f
PROCEDURE_SECTION
  profiled = level;
  f = 0.5*square(level - 1);
  if (level > 4 && value(level) == before) f += log(-level);
  before = value(level);
"""
NUTS = ["-mcmc", "600", "-nuts"]


class Doubts(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("m", MODEL)

    def run_model(self, *flags, mode=0, centre=30, many=1, **options):
        self.write("m.dat", f"{mode} {centre} {many}")
        return self.call("m", *flags, **options)

    def findings(self):
        return json.loads(self.read("m.json"))

    def draws(self):
        return list(csv.DictReader(self.read("m.draws.csv").splitlines()))

    def test_a_sum_that_is_never_reset(self):
        printed = self.run_model("-json", mode=1)
        self.assertRegex(printed, r"differs between two runs at one point, and so does misfit,")
        self.assertRegex(printed, r"Derivative check: .*: undecided")
        self.assertEqual(self.findings()["verdict"]["level"], "bad")
        self.assertIn("and so does misfit", self.call("m", "-minimiser", "admb"))
        self.assertRegex(self.call("admb-check", "m", status=1), r"(?s)misfit.*The check is undecided")

    def test_a_derived_value_that_is_not_finite(self):
        self.assertRegex(self.run_model("-json", centre=-1), r"the sdreport value of root \(-?nan\) is not finite")
        self.assertEqual(self.findings()["verdict"]["level"], "doubtful")
        self.assertEqual(self.estimates("m")["line"], (-1, 1))
        self.assertIn("some draws of root are not finite", self.run_model("-mcmc", "500", centre=1))

    def test_bounds_in_warnings_and_intervals(self):
        self.run_model("-json")
        share = self.findings()["parameters"][1]
        self.assertEqual(share["lower95"], 0)
        self.assertAlmostEqual(share["upper95"], 0.1 + 1.959964 * 0.2, places=4)
        self.write("m.dat", "4 30 1")
        done = subprocess.run([self.folder / "m", "-json"], cwd=self.folder, capture_output=True, text=True, check=True)
        self.assertRegex(done.stderr, r"^warning: share = \S+ is within 0.1% of its lower bound, 0\n$")
        self.assertIn(done.stderr[len("warning: ") : -1], self.findings()["warnings"])

    def test_the_objective_with_effects_leaves_the_penalty_of_bounds_out(self):
        self.build("effects", EFFECTS)
        self.call("effects")
        # Each effect integrates to sqrt(pi). The penalty would add 1e-4.
        self.assertAlmostEqual(self.objective("effects"), -math.log(math.pi), delta=1e-7)

    def test_chains_fit_once(self):
        printed = self.run_model(*NUTS, "-chains", "4")
        everything = printed + "".join(self.read(f"m.chains/{n}/console.txt") for n in "1234")
        self.assertEqual((everything.count("Starting optimization"), everything.count("Calculating Hessian")), (1, 1))
        self.assertEqual(len(self.draws()), 1200)

    def test_chains_of_a_model_that_counts_its_evaluations_fit_again(self):
        self.assertIn(
            "each chain fits it again", self.run_model("-mcmc", "50", "-chains", "2", "-nohess", "-mcdiag", mode=2)
        )
        for row in self.draws():
            level, share = float(row["level"]), float(row["share"])
            density = math.log(share * (1 - share)) - 7 - (level - 30) ** 2 / 2 - ((share - 0.1) / 0.2) ** 2 / 2
            self.assertAlmostEqual(float(row["lp__"]), density)

    def test_what_hamiltonian_chains_report(self):
        self.assertIn(
            "a warm-up of 100 iterations is too short to learn a metric", self.run_model(*NUTS, "-warmup", "100")
        )
        self.write("start.txt", "0 0.5" + " 1" * 40)  # The funnel's mode lies deep in its neck.
        funnel = ["-mcmc", "3000", "-nuts", "-json", "-noest", "-mcdiag", "-mcpin", "start.txt"]
        printed = self.run_model(*funnel, mode=3, centre=0)
        self.assertNotIn("too short", printed)
        self.assertRegex(printed, r"warning: E-BFMI is below 0.3 in chain 1 \(0\.[012]")
        energies = [float(row["energy__"]) for row in csv.DictReader(self.read("adaptation.csv").splitlines())][1500:]
        mean = sum(energies) / len(energies)
        steps = sum((b - a) ** 2 for a, b in zip(energies, energies[1:]))
        chain = self.findings()["sampling"]["chains"][0]
        self.assertAlmostEqual(chain["ebfmi"], steps / sum((each - mean) ** 2 for each in energies), places=4)

        self.run_model(*NUTS, "-hyeps", "3", "-json")
        divergences = sum(int(row["divergent__"]) for row in self.draws())
        self.assertEqual(divergences, self.findings()["sampling"]["chains"][0]["divergences"])
        self.assertGreater(divergences, 0)

    def test_mceval_knows_the_draws_of_another_model(self):
        self.run_model("-mcmc", "200", "-mcsave", "10")
        self.assertNotIn("warning", self.run_model("-mceval"))
        self.assertIn("may be of other data or another model", self.run_model("-mceval", centre=31))
        self.write("m.draws.csv", self.read("m.draws.csv").replace('"share"', '"rate"'))
        self.assertIn("its parameter 2 is rate, and this model's is share", self.run_model("-mceval", status=1))
        # With no names, as from ADMB, only the objective tells.
        for level, warns in ((30.5, False), (5, True)):
            (self.folder / "m.psv").write_bytes(struct.pack("<i2d", 2, level, 0.5))
            self.assertEqual("may be of other data" in self.run_model("-mceval"), warns)

    def test_a_profile_ends_where_a_fit_cannot_start(self):
        self.build("fickle", FICKLE)
        limits = re.search(r"(\S+) to (\S+) by likelihood ratio", self.call("fickle", "-lprof"))
        self.assertAlmostEqual(float(limits[1]), 1 - 1.96, delta=0.01)
        self.assertAlmostEqual(float(limits[2]), 1 + 1.96, delta=0.01)

    def test_a_second_run_leaves_a_running_chain_alone(self):
        self.write("m.dat", "0 30 1")
        psv = self.folder / "m.psv"
        psv.unlink(missing_ok=True)
        flags = ["-mcmc", "2000000000", "-mcsave", "100000"]
        with subprocess.Popen([self.folder / "m", *flags], cwd=self.folder, stdout=subprocess.DEVNULL) as first:
            try:
                while first.poll() is None and not psv.exists():
                    time.sleep(0.01)
                self.assertIn("another run is writing its draws", self.call("m", "-mcmc", "10", status=1))
            finally:
                first.send_signal(signal.SIGKILL)
        self.assertIn("finished", self.call("m", "-mcmc", "10", "-mcr"))
        self.assertFalse((self.folder / "m.lock").exists())

    def test_many_derived_values_need_little_memory(self):
        """Held whole, the correlations would take 128 MB twice over, and so would the draws with their text."""
        little = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (150 << 20, 150 << 20))}
        self.run_model("-threads", "1", "-device", "cpu", "-mcmc", "3200", "-warmup", "100", many=4000, **little)
        with (self.folder / "m.cor").open() as lines:
            last_of_line = next(line for line in lines if line.split()[:2] == ["4002", "line"]).split()
        self.assertEqual(last_of_line[2:8], ["1.2000e+05", "4.0000e+03", "1.0000", "0.0000", "1.0000", "1.0000"])
        summaries = {row["variable"]: row for row in csv.DictReader(self.read("m.diagnostics.csv").splitlines())}
        for figure in ("mean", "sd", "median"):
            self.assertAlmostEqual(float(summaries["line[4000]"][figure]) / 4000, float(summaries["level"][figure]))
        self.assertFalse((self.folder / "m.draws.tmp").exists())
