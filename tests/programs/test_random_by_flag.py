"""Effects that -random names, the checks that guard them, and -biascorrect."""

import csv
import json
import math
import random
import re
import shutil
import subprocess
import sys

from harness import BIN, ROOT, ProgramTest

DECLARATION = re.compile(r"^(\s*)random_effects_((?:bounded_)?(?:vector|matrix))\s+(\w+)", re.MULTILINE)


class AsIfDeclared(ProgramTest):
    def test_every_case_gives_the_files_of_its_declared_form(self):
        """The expected files are ADMB's. The seed picks among the ways to name all of an array."""
        chance = random.Random(18)
        shutil.copytree(ROOT / "tests/conformance/random_effects", self.folder / "cases")
        for file in sorted(self.folder.glob("cases/*/case.json")):
            case = json.loads(file.read_text())
            template = file.parent / f"{case['model']}.tpl"
            names = [found[3] for found in DECLARATION.finditer(template.read_text())]
            self.assertTrue(names)
            template.write_text(DECLARATION.sub(r"\1init_\2 \3", template.read_text()))
            chance.shuffle(names)
            selectors = [name + chance.choice(["", "(:)", "[]"]) for name in names]
            flags = ["-random", chance.choice([",", " -random "]).join(selectors)]
            case["runs"] = [run + " ".join(flags).split() for run in case["runs"]]
            file.write_text(json.dumps(case))
        command = [sys.executable, ROOT / "tests/conformance/run.py", "--admb", BIN / "admb", self.folder / "cases"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_effects_that_the_template_fixes_need_to_be_freed(self):
        self.copy("tests/conformance/random_effects/phased_effects")
        template = self.read("staged.tpl")
        self.write("declared.dat", self.read("staged.dat"))
        self.build("declared", template.replace("half_z(1,2,-1)", "half_z(1,2,3)"))
        self.call("declared")
        self.build("staged", DECLARATION.sub(r"\1init_\2 \3", template))
        self.assertIn("-random leaves it fixed", self.call("staged", "-random", "row_z,col_z,half_z"))
        self.assertNotIn("leaves it fixed", self.call("staged", "-random", "row_z,col_z,half_z", "-free", "half_z"))
        self.assertAlmostEqual(self.objective("staged"), self.objective("declared"), places=6)


# Groups of three measurements. The data file says how the density of the groups' effects is written.
FORMS = """
DATA_SECTION
  init_int form
  init_int error_phase
  init_int n
  init_matrix y(1,n,1,3)
INITIALIZATION_SECTION
  sigma 0.5
  error_sd 0.5
PARAMETER_SECTION
  init_number mu
  init_bounded_number error_sd(0.001,10,error_phase)
  init_bounded_number sigma(0.001,10,-1)
  init_number log_sd(-1)
  init_vector u(1,n)
  init_number late(2)
  sdreport_number total
  sdreport_number undefined
  objective_function_value nll
PROCEDURE_SECTION
  dvar_vector effect = 1.0*u;
  if (form == 0) nll = n*log(sigma) + norm2(u)/(2*sigma*sigma);
  if (form == 1) nll = 0.5*norm2(u/sigma);
  if (form == 2) nll = dnorm(u, sigma);
  if (form == 3) nll = 2*dnorm(u, sigma);
  if (form == 4) for (int i=1; i<=n; i++) nll += log_sd + 0.5*u(i)*u(i)*exp(-2*log_sd);
  if (form == 5) for (int i=1; i<=n; i++) nll += 0.5*pow(u(i)/exp(log_sd), 2);
  if (form == 6) { nll = 0.5*norm2(u); effect = sigma*u; }
  if (form == 7) nll = 0.5*n*log(square(sigma)) + 0.5*(u*u)/square(sigma) + 0.5*square(log(sigma/3)/0.2);
  if (form == 8) { nll = dnorm(u, sigma); effect = u - 0.5*square(sigma); }
  if (form == 9) nll = 0.6*n*log(sigma) + 0.5*norm2(u)/square(sigma);
  if (form == 10) nll = n*log(sigma) + 0.5*square(norm(u)/sigma);
  if (form == 11) nll = 0.5*n*log(sigma) + 0.5*norm2(u)/square(sigma) + 0.2*norm2(u);
  for (int i=1; i<=n; i++) nll += 3*log(error_sd) + 0.5*norm2(y(i) - mu - effect(i))/square(error_sd);
  nll += square(late);
  total = sum(exp(u));
  undefined = sd_phase() ? log(-1 - square(mu)) : dvariable(0);
"""


class Guards(ProgramTest):
    groups = 30

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("forms", FORMS)

    def fit(self, form, *flags, spread=1.0, error=0.5, error_phase=-1):
        chance = random.Random(7)
        effects = [chance.gauss(0, spread) for _ in range(self.groups)]
        self.rows = [[2 + effect + chance.gauss(0, error) for _ in range(3)] for effect in effects]
        data = "\n".join(" ".join(map(repr, row)) for row in self.rows)
        self.write("forms.dat", f"{form} {error_phase} {self.groups}\n{data}\n")
        variance = "log_sd" if form in (4, 5) else "sigma"
        printed = self.call("forms", "-nox", "-json", "-random", "u", "-free", variance, *flags)
        return printed, json.loads(self.read("forms.json"))

    def variance_of_means(self):
        means = [sum(row) / 3 for row in self.rows]
        return sum((mean - sum(means) / self.groups) ** 2 for mean in means) / self.groups

    def test_whole_densities_draw_no_warning(self):
        for form in (0, 2, 4, 6, 7, 8, 10):
            with self.subTest(form):
                printed, found = self.fit(form)
                self.assertNotIn("not normalised", printed)
                self.assertEqual(found["effect_checks"]["variances"][0]["normalised"], None if form == 6 else True)
                self.assertAlmostEqual(found["effect_checks"]["sampled_less_laplace"], 0, 6)  # They are normal.

    def test_missing_or_weighted_constants_are_counted(self):
        for form, name, terms in [
            (1, "sigma", 0),
            (3, "sigma", 60),
            (5, "log_sd", 0),
            (9, "sigma", 18),
            (11, "sigma", 15),
        ]:
            with self.subTest(form):
                printed, found = self.fit(form)
                self.assertIn(f"not normalised in {name}", printed)
                self.assertEqual(found["verdict"]["level"], "bad")
                variance = found["effect_checks"]["variances"][0]
                self.assertAlmostEqual(variance["log_sd_terms_needed"], self.groups)
                self.assertAlmostEqual(variance["log_sd_terms_found"], terms)

    def test_deviations_that_are_left_out_are_noticed(self):
        for flags in (["-fix", "u(21:)=0"], ["-tie", "u(21:)"]):
            printed, found = self.fit(0, *flags)
            self.assertIn("has it 30 times", printed)
            self.assertNotEqual(found["verdict"]["level"], "good")

    def test_a_variance_of_zero_is_reported(self):
        for form, ending in [(0, "has ended at a bound"), (4, "has run off")]:
            printed, found = self.fit(form, spread=0, error=0.3)
            self.assertIn(ending, printed)
            self.assertTrue(found["effect_checks"]["variances"][0]["degenerate"])

    def test_the_penalised_start_leads_to_the_marginal_estimate(self):
        printed, _ = self.fit(0)
        self.assertIn("So far the random effects were penalised", printed)
        self.assertAlmostEqual(self.estimates("forms")["sigma"][0], math.sqrt(self.variance_of_means() - 0.25 / 3), 3)

    def test_a_penalised_phase_that_collapses_is_done_again(self):
        printed, _ = self.fit(0, error=0.02, error_phase=1)
        self.assertIn("this phase starts again", printed)
        within = sum((y - sum(row) / 3) ** 2 for row in self.rows for y in row) / (2 * self.groups)
        estimates = self.estimates("forms")
        self.assertAlmostEqual(estimates["error_sd"][0], math.sqrt(within), 5)
        self.assertAlmostEqual(estimates["sigma"][0], math.sqrt(self.variance_of_means() - within / 3), 3)

    def test_bias_correction_adds_half_the_variance(self):
        self.fit(0, "-biascorrect", "-sdreport", "u(2)")
        with open(self.folder / "forms.corrected.csv", newline="") as file:
            total, undefined, effect = csv.DictReader(file)
        variance = 1 / (3 / 0.25 + self.estimates("forms")["sigma"][0] ** -2)
        self.assertAlmostEqual(float(total["corrected"]) / float(total["estimate"]), 1 + variance / 2, 5)
        self.assertEqual((undefined["corrected"], effect["name"]), ("NA", "u[2]"))
        self.assertAlmostEqual(float(effect["corrected"]), float(effect["estimate"]), 7)
        self.fit(0)
        self.assertFalse((self.folder / "forms.corrected.csv").exists())
