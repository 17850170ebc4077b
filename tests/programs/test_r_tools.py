"""What R2admb, adnuts, r4ss and PBSadmb rely on, as each of them drives a model. test_sampling has adnuts's files."""

import re
import shutil
import struct

from harness import BIN, ProgramTest

MODEL = """
DATA_SECTION
  init_int n
  init_vector y(1,n)
PARAMETER_SECTION
  init_number centre
  init_bounded_number spread(0.1,10)
  sdreport_number twice
  likeprof_number long_named_centre
  objective_function_value f
PROCEDURE_SECTION
  f = n*log(spread) + 0.5*norm2((y - centre)/spread);
  twice = 2.0*centre;
  long_named_centre = centre;
  if (mceval_phase()) cout << centre << " " << spread << endl;
"""


class Tools(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.write("m.dat", "# n\n1e+01\n# y\n1 2 3 4 5 1 2 3 4 5\n")  # As R writes numbers.
        cls.write("m.tpl", MODEL)
        cls.built = cls.call("admb", "-r", "-s", "m")

    def test_r2admb_takes_no_success_for_a_failure(self):
        self.assertNotRegex(self.built, "(?i)error|warning")
        self.assertIn("Usage", self.call("admb"))
        printed = self.call("m", "-lprof", "-mcmc", "500", "-mcsave", "5", "-mcnoscale", "-mcgrope", "-mcmult", "1")
        self.assertNotRegex(printed, "(?m)^Error|had no effect")
        self.assertEqual(self.read("m.par").split()[5], "2")
        self.assertEqual(len((self.folder / "m.psv").read_bytes()), 4 + 100 * 2 * 8)
        self.assertRegex(self.read("long_nam.plt"), "(?s)Minimum width confidence limits.*Normal approximation")
        histograms = self.read("m.hst").splitlines()
        self.assertEqual(histograms[0:20:6], ["# samples sizes", "# means", "# upper bounds", "#random number seed"])
        self.assertEqual((histograms[7].split(" ")[0], histograms[20]), ("", "#twice"))

    def test_r2admb_finds_the_gradient_on_the_console(self):
        printed = self.call("m", "-display", "2")
        self.assertIn("Initial statistics: 2 variables", printed)
        last = printed.split("Var   Value    Gradient")[-1].splitlines()[1]
        self.assertEqual([cell.split()[0] for cell in last.split("|")], ["1", "2"])

    def test_adnuts_reads_the_version_which_still_says_what_this_is(self):
        for flag in ("-version", "--version"):
            line = self.call("m", flag).splitlines()[2]
            self.assertEqual(line.split()[0], "ADMB-13.2")
            self.assertIn("admb-cl", line)

    def test_adnuts_runs_a_copy_of_the_program_with_its_name_twice(self):
        self.call("m")
        (self.folder / "copy").mkdir()
        for name in ("m", "m.dat", "admodel.hes", "admodel.cov"):
            shutil.copy(self.folder / name, self.folder / "copy")
        flags = "./m -nox -noest -nohess -maxfn 0 -phase 1000 -nuts -mcmc 40 -warmup 20 -chain 2 -wd copy"
        self.call("copy/m", *flags.split())
        self.assertEqual(len(self.read("copy/unbounded.csv").splitlines()), 40)

    def test_r4ss_finds_the_end_of_the_run_and_the_log(self):
        printed = self.call("m", "-nohess", "-cbs", "5000000000", "-gbs", "50000000000")
        self.assertIn("Finished running model", "".join(printed.splitlines()[-5:]))
        self.assertNotIn("warning", printed)
        self.assertEqual(len(re.findall(r"(?m)^size .* = \d+$", self.read("m.log"))), 4)

    def test_pbsadmb_builds_in_three_steps(self):
        self.assertEqual((BIN.parent / "VERSION").read_text().splitlines()[0], "13.2")
        self.write("p.tpl", MODEL)
        self.call("tpl2rem", "-bounds", "p")
        self.call("tpl2cpp", "-dll", "-bounds", "p")
        self.call("adcomp", "-f", "-r", "p")
        self.call("adlink", "-f", "-r", "p")
        self.call("p", "-ind", "m.dat")
        self.assertEqual(self.estimates("p")["centre"], (3, 0.44721))
        self.assertIn("there is no file absent.cpp", self.call("adcomp", "absent", status=1))

    def test_pbsadmb_takes_the_lines_without_letters_for_draws(self):
        (self.folder / "m.psv").write_bytes(struct.pack("<i4d", 2, 3, 1.5, 2.5, 2))
        lines = self.call("m", "-mceval").splitlines()
        self.assertEqual([line for line in lines if line and not re.search("[a-zA-Z]", line)], ["3 1.5", "2.5 2"])
