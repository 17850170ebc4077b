"""A model program's flags, files and messages."""

import math
import struct

from harness import ProgramTest

MODEL = """
DATA_SECTION
  init_int n
  init_vector y(1,n)
  int mode
  !! int at = option_match(argc, argv, "-mode");
  !! mode = at < 0 ? 0 : atoi(argv[at + 1]);
PARAMETER_SECTION
  init_vector pair(1,2)
  init_number mean_y
  init_bounded_number share(0,4,2)
  sdreport_number twice
  objective_function_value f
PROCEDURE_SECTION
  f = 0.5*norm2(y - mean_y) + 2.0*square(share - 1.0) + 0.5*square(sum(pair) - 3.0);
  if (mode != 1) f += 0.5*square(pair(1) - pair(2));
  if (mode == 2)
    f += y(n + 1);
  if (mode == 3) f += dpois(y - 2.0, exp(mean_y));
  if (mode == 4) f += 100.0*share;
  twice = 2.0*mean_y;
  if (mceval_phase()) cout << "draw " << twice << " " << share << endl;
REPORT_SECTION
  save_gradients(gradients);
"""


class Fit(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.write("m.dat", "4\n1 2 3 6\n")
        cls.build("m", MODEL)

    def binary(self, name, layout):
        return struct.unpack("<" + layout, (self.folder / name).read_bytes())

    def test_text_files_to_the_byte(self):
        self.call("m", "-crit", "1e-12")
        rows = [
            "     1   pair    1.5000e+00 7.0711e-01",
            "     2   pair    1.5000e+00 7.0711e-01",
            "     3   mean_y  3.0000e+00 5.0000e-01",
            "     4   share   1.0000e+00 5.0000e-01",
            "     5   twice   6.0000e+00 1.0000e+00",
        ]
        self.assertEqual(self.read("m.std").splitlines(), [" index   name    value      std.dev", *rows])
        cor = self.read("m.cor").splitlines()
        self.assertEqual(cor[0], f" The logarithm of the determinant of the hessian = {math.log(64):g}")
        self.assertEqual(cor[1], " index   name     value      std.dev   " + "".join(f" {i:4}   " for i in range(1, 6)))
        self.assertEqual(cor[6], rows[4] + "   0.0000  0.0000  1.0000  0.0000  1.0000")
        par = self.read("m.par").splitlines()
        self.assertRegex(
            par[0],
            r"^# Number of parameters = 4 Objective function value = 7\.\d{14}  Maximum gradient component = \S+$",
        )
        self.assertEqual(par[1:5], ["# pair:", " 1.50000000000000 1.50000000000000", "# mean_y:", "3.00000000000"])
        self.assertEqual(self.read("admodel.dep"), "4  1\n 0 0 2 0\ntwice  1\n")
        self.assertRegex(self.read("m.eva"), r"\n      sorted:\t 2.000000000 2.000000000 4.000000000 29.6\d{7}\n$")
        self.assertRegex(self.read("gradient.dat"), r"^ParName   Value   Gradient\npair\(1\) +1.5 ")
        self.assertTrue(all((self.folder / f"m.{early}").exists() for early in ("p01", "b01", "r01")))

    def test_binary_files(self):
        for flags, hbf, slope in [([], 0, math.pi * math.sqrt(0.75)), (["-hbf"], 1, 0.75)]:
            self.call("m", *flags)
            hessian = self.binary("admodel.hes", "i16di4di4d")
            covariance = self.binary("admodel.cov", "i16di4d")
            self.assertEqual(
                (hessian[0], hessian[17], hessian[22], covariance[0], covariance[17]), (4, hbf, -987, 4, hbf)
            )
            self.assertAlmostEqual(hessian[21], slope, places=4)
            self.assertAlmostEqual(hessian[16], 4 * slope**2, places=2)
            self.assertAlmostEqual(covariance[16] * covariance[21] ** 2, 0.25, places=4)
            self.assertEqual(self.binary("m.bar", "4d"), hessian[23:])

    def test_a_fit_starts_again_from_its_own_results(self):
        self.call("m")
        best = self.objective("m")
        for flag, name in [("-ainp", "m.par"), ("-binp", "m.bar")]:
            self.call("m", flag, name, "-maxfn", "0", "-phase", "9", "-sdonly")
            self.assertAlmostEqual(self.objective("m"), best, places=9)
            self.assertEqual(self.estimates("m")["twice"], (6, 1))
        self.write("short.pin", "1 2\n3\n")
        self.assertIn(
            "short.pin:2:2: error: the file ends before share", self.call("m", "-ainp", "short.pin", status=1)
        )

    def test_other_minimisers(self):
        for flags in (["-lmn", "3"], ["-neldmead"]):
            self.call("m", *flags)
            self.assertAlmostEqual(self.objective("m"), 7, places=7)

    def test_old_standard_errors_never_stay_beside_new_estimates(self):
        for flags in (["-nohess"], ["-mode", "1"]):
            self.call("m")
            self.call("m", *flags)
            self.assertFalse((self.folder / "m.std").exists() or (self.folder / "m.cor").exists())

    def test_warnings(self):
        self.assertRegex(self.call("m", "-mode", "1"), r"not positive definite.* mostly of pair\(\d\), pair\(\d\)\n")
        self.assertIn("the fit did not converge: it used up its evaluations", self.call("m", "-maxfn", "2"))
        self.assertRegex(self.call("m", "-mode", "4"), r"share = \S+ is within 0.1% of its lower bound")
        self.assertRegex(self.call("m", "-nohes", "-json"), "the flag -nohes had no effect.*did you mean -nohess")
        self.assertIn("the flag -nohes had no effect", self.read("m.json"))
        self.assertEqual(self.call("m", "-display", "0", "-gbs", "50000000000", "-mode", "0"), "")

    def test_errors_name_the_line(self):
        self.assertIn("m.tpl:18: error: index 5 is outside the range 1..4", self.call("m", "-mode", "2", status=1))
        self.assertIn(
            "m.tpl:19: error: dpois: at observation 1, the count is -1", self.call("m", "-mode", "3", status=1)
        )
        self.write("huge.dat", "2000000000\n1 2 3\n")
        self.assertIn("y has 2000000000 elements", self.call("m", "-ind", "huge.dat", status=1))
        self.assertIn("absent.dat", self.call("m", "-ind", "absent.dat", status=1))

    def test_an_object_that_the_data_file_lacks_is_harmless_only_if_unused(self):
        self.write("older.dat", "2\n")
        self.build("older", MODEL.replace("norm2(y - mean_y)", "(mode == 9 ? norm2(y - mean_y) : square(mean_y))"))
        self.assertIn("older.dat:1:2: warning: the file ends before y, which is left NaN", self.call("older"))
        self.assertIn("older.tpl:15: error: the objective is not a number", self.call("older", "-mode", "9", status=1))

    def test_a_working_directory(self):
        (self.folder / "élan vital").mkdir()
        self.write("élan vital/m.dat", "1 10")
        self.call("m", "-wd", "élan vital")
        self.assertEqual(self.estimates("élan vital/m")["twice"], (20, 2))

    def test_mceval(self):
        (self.folder / "m.psv").write_bytes(struct.pack("<i8d", 4, 0, 0, 1.5, 3, 0, 0, -2, 0.5))
        self.assertRegex(self.call("m", "-mceval"), r"^draw 3 3\ndraw -4 0.5\n\nFinished running model 'm' after")

    def test_console(self):
        self.assertRegex(self.call("m", "-version").splitlines()[2], r"^ADMB-13\.2 ")
        self.assertIn("-dercheck", self.call("m", "-help"))
        self.assertRegex(
            self.call("m", "-display", "2"), r"(?s)Initial statistics: 4 variables.*Var +Value +Gradient +\|"
        )
        self.assertIn("size of file gradfil1.tmp = 0", self.read("m.log"))
