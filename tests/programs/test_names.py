"""Every name that public ADMB projects use compiles, links and runs. Those of random effects have their own tests."""

import re

from harness import ProgramTest

RANDOM_EFFECTS = re.compile(
    r"random_effects_[vm]|SEPARABLE_|NORMAL_PRIOR|normal_prior|df1b2[vm]|set_multinomial_weights"
)


class EveryName(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.copy("tests/programs/every_name")
        cls.call("admb", "every_name")
        cls.printed = cls.call("every_name")
        cls.notes = cls.read("notes.txt")

    def test_the_template_has_them_all(self):
        template = self.read("every_name.tpl")
        sections = {"[DATA]": "DATA_SECTION", "[PARAMETER]": "PARAMETER_SECTION"}
        missing = []
        for row in self.read("names.tsv").splitlines()[1:]:
            name, _, section = row.split("\t")[0].removesuffix("()").lstrip(".").partition(" ")
            text = template.split(sections[section])[1].split("_SECTION")[0] if section else template
            if not RANDOM_EFFECTS.match(name) and not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text):
                missing.append(name)
        self.assertEqual(missing, [])

    def test_what_the_model_learns_of_its_fit(self):
        self.assertIn(": passed.", self.printed)
        self.assertEqual(self.read("every_name.rep"), ".rep bmv[1] a 1 -2 2 1 14 8\n1 0 0 0 500 1 1 1 1e-06 500\n")
        self.assertIn("area 1.7724539\n", self.notes)  # The square root of pi.
        self.assertIn("COD33 4 3 7\n", self.notes)
        self.assertIn("sd 7.07106781e-01 1.00000000e+00 1.00000000e+00\nfinite 1\n", self.notes)

    def test_a_model_may_have_its_own_mcmc_eval(self):
        self.assertIn("own mcmc_eval", self.call("every_name", "-mceval"))

    def test_results_for_r(self):
        self.assertEqual(
            "".join(self.read("every_name.rdat").splitlines()[1:]),
            r'list("info" = list("title" = "say \"hi\"","n" = 3,"fitted" = TRUE),'
            '"parts" = list("estimates" = c("missing" = NA),"y" = c(1, 2, 3)),'
            '"m" = structure(c(1, 3, 2, 4), .Dim = c(2, 2), .Dimnames = list(c("2001", "2002"), c("1", "2"))),'
            '"series" = structure(list("year" = c(1, 2, 3, 4),"y" = c(NA, 1, 2, 3)), row.names = c(NA, 4), '
            'class = "data.frame"))',
        )
