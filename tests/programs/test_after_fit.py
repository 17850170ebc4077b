"""Profiles, Newton steps and the report."""

import html
import itertools
import json
import math
import re

from harness import ROOT, ProgramTest, needs_browser

MARKUP = "</script><img src=x onerror=alert(1)>"

# The differences along walk are standard normal, so element i has variance i.
MODEL = """
DATA_SECTION
  init_int n
PARAMETER_SECTION
  init_bounded_number share(0,1)
  init_vector walk(1,n,2)
  likeprof_number proportion
  likeprof_number proportional
  likeprof_number constant
  objective_function_value f
PROCEDURE_SECTION
  f = 0.5*square((share - 0.1)/0.2) + 0.5*square(walk(1) - 1.0) + 0.5*norm2(first_difference(walk));
  proportion = share;
  proportional = exp(walk(2));
  constant = 1;
"""


class Profiles(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.copy("tests/conformance/inference/profile_likelihood")
        cls.call("admb", "spread")

    def test_limits_are_exact(self):
        for flags in ([], ["-nohess"]):
            self.call("spread", "-lprof", *flags)
            text = self.read("spread.plt")
            limits = [[float(x) for x in pair] for pair in re.findall(r"\n +0\.95 +(\S+) +(\S+)", text)]
            for got, exact in zip([*limits[0], *limits[2]], [0.8718, 2.1063, 0.8936, 2.0177]):
                self.assertAlmostEqual(got, exact, delta=1e-4)  # The digits that are given.

    def test_the_file_has_the_layout_of_admb(self):
        def layout(text):
            return [re.sub(r"\s+", " ", re.sub(r"[-+.e\d]*\d", "0", line)) for line in text.splitlines()]

        self.call("spread", "-lprof")
        ours = layout(self.read("spread.plt"))
        theirs = layout((ROOT / "tests/conformance/inference/profile_likelihood/reference/spread.plt").read_text())
        self.assertEqual(
            [line for line, _ in itertools.groupby(ours[:-5])], [line for line, _ in itertools.groupby(theirs)]
        )

    def test_hess_step_needs_an_earlier_fit(self):
        (self.folder / "admodel.hes").unlink(missing_ok=True)
        self.assertIn("starts from an earlier fit", self.call("spread", "-hess_step", status=1))
        self.call("spread", "-crit", "0.5")
        self.call("spread", "-hess_step")
        self.assertLess(float(self.read("spread.par").split()[15]), 1e-12)
        self.assertEqual(self.estimates("spread")["log_sd"], (0.24064, 0.20412))


class Report(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.write("m.dat", "3")
        cls.build("m", MODEL)

    def findings(self, *flags):
        self.call("m", "-json", *flags)
        return json.loads(self.read("m.json"))

    def test_json(self):
        found = self.findings()
        self.assertEqual((found["verdict"]["converged"], found["verdict"]["level"]), (True, "good"))
        last = found["parameters"][-1]
        self.assertEqual((last["name"], last["phase"], last["lower_bound"]), ("walk[3]", 2, None))
        self.assertAlmostEqual(last["upper95"], 1 + 1.959964 * math.sqrt(3), places=3)
        self.assertEqual(found["correlations"]["strongest"][0], {"a": "walk[2]", "b": "walk[3]", "r": 0.8165})
        self.assertEqual(found["correlations"]["below_diagonal"], [0, 0, 0.7071, 0, 0.5774, 0.8165])
        self.assertEqual(found["phases"][1]["path"]["max_gradient"][-1], found["max_gradient"])
        verdict = self.findings("-maxfn", "2", "-nohess")["verdict"]
        self.assertEqual((verdict["converged"], verdict["level"]), (False, "bad"))

    def test_profiles_at_a_bound_and_far_from_normal(self):
        found = self.findings("-lprof")
        share, lognormal = (profile["limits"][1] for profile in found["profiles"])
        self.assertAlmostEqual(share["likelihood_ratio"][0], 0, places=4)
        self.assertAlmostEqual(share["likelihood_ratio"][1], 0.1 + 1.959964 * 0.2, places=4)
        for got, side in zip(lognormal["likelihood_ratio"], (-1, 1)):
            self.assertAlmostEqual(math.log(got), 1 + side * 1.959964 * math.sqrt(2), delta=2e-3)
        self.assertRegex(
            "\n".join(found["warnings"]), r"(?s)proportion ends at .* as at a bound.*constant has no profile"
        )
        self.assertEqual(
            [self.read(f"{stem}.plt").split()[0] for stem in ("proporti", "proportional")],
            ["proportion:", "proportional:"],
        )

    @needs_browser
    def test_the_page_in_a_browser(self):
        self.call("m", "-html", "-lprof", "-mcmc", "300", "-nuts", "-chains", "2", "-replicates", "1", MARKUP)
        page = self.page("m.html")
        sections = "verdict estimates correlations path derivatives time profiles sampling replicates"
        self.assertEqual(re.findall(r'<section id="(\w+)"', page), sections.split())
        self.assertIn(html.escape(MARKUP), page)
        self.assertNotRegex(page, "NaN|undefined|<img")

        self.write("large.dat", "1999")
        self.call("m", "-html", "-ind", "large.dat", "-maxfn", "5")
        page = self.page("m.html")
        self.assertRegex(page, r"(?s)The fit did not converge.*1 to 20 of 2000.*<canvas")
        self.assertLess((self.folder / "m.html").stat().st_size, 3e6)

        # So that a silent console means something.
        self.write("m.html", self.read("m.html").replace("showTime();", "showNothing();"))
        self.assertRaisesRegex(AssertionError, "showNothing", self.page, "m.html")
