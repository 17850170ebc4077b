"""The check catches planted faults, and is silent otherwise."""

import json

from harness import ROOT, ProgramTest, needs_opencl

KERNELS = """
#ifdef __OPENCL_VERSION__
#define ON_DEVICE(wrong, right) (wrong)
#else
#define ON_DEVICE(wrong, right) (right)
#endif
jet half_square(jet x, real shift, real factor) {
  const real z = jet_value(x);
  return jet_compose(x, 0.5 * z * z + shift, factor * z, factor, 0.0);
}
jet wrong_partial_on_device(jet x) { return half_square(x, 0.0, ON_DEVICE(1.001, 1.0)); }
jet wrong_value_on_device(jet x) { return half_square(x, ON_DEVICE(1e-4, 0.0), 1.0); }
jet wrong_in_one_row(jet x, real row) { return half_square(x, ON_DEVICE(choose(row == 617.0, 1.0, 0.0), 0.0), 1.0); }
jet wrong_near_the_end(jet x, real a) { return half_square(x, ON_DEVICE(choose(a > 500.0, 1.0, 0.0), 0.0), 1.0); }
jet wrong_everywhere(jet x) { return half_square(x, 0.0, 1.001); }
"""

MODEL = """
DATA_SECTION
  int fault
  vector y(1,1001)
  !! fault = atoi(argv[option_match(argc, argv, "-fault") + 1]);
  !! y.fill_seqadd(1, 1);
PARAMETER_SECTION
  init_number centre
  init_vector other(1,3)
  objective_function_value f
PROCEDURE_SECTION
  dvar_vector r = (y - centre)/100.0;
  f = norm2(other - 1.0);
  if (fault == 1) f += sum(wrong_partial_on_device(r));
  if (fault == 2) f += sum(wrong_value_on_device(r));
  if (fault == 3) f += sum(wrong_in_one_row(r, y));
  if (fault == 4) f += sum(wrong_near_the_end(r, value(centre)));
  if (fault == 5) f += sum(wrong_everywhere(r));
  if (fault == 0 || fault == 6) f += 0.5*norm2(r);
  if (fault == 6) f += other(3)*value(other(2));
"""
MINIMUM = sum((i - 501) ** 2 for i in range(1, 1002)) / 2e4


class PlantedFaults(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.write("faults.cl", KERNELS)
        cls.build("planted", MODEL)

    @needs_opencl
    def test_a_device_that_is_wrong_is_named_and_the_fit_ends_on_the_cpu(self):
        for fault, culprit in [
            ("1", r"the derivative in x of wrong_partial_on_device\(0\.01\)"),
            ("2", r"the value of wrong_value_on_device\(0\.01\)"),
            ("3", r"the value of wrong_in_one_row\(6\.17, 617\)"),
            ("4", r"the value of wrong_near_the_end\("),
        ]:
            with self.subTest(fault):
                printed = self.call("planted", "-fault", fault, "-device", "opencl:0")
                self.assertRegex(printed, rf"warning: opencl:0 gives \S+ for {culprit}.*\nThe work goes on on the CPU")
                self.assertAlmostEqual(self.objective("planted"), MINIMUM, places=6)
                self.assertAlmostEqual(self.estimates("planted")["centre"][1], 100 / 1001**0.5, places=3)

    def test_a_kernel_with_a_wrong_derivative(self):
        printed = self.call("planted", "-fault", "5")
        self.assertRegex(printed, r"the derivative in x of wrong_everywhere\(.*central differences")
        self.assertIn("FAILED", printed)
        self.assertRegex(
            self.call("admb-check", "--kernels", "faults.cl", status=1), r"wrong_everywhere +cpu +1 .*MISM"
        )

    def test_a_model_that_cuts_a_derivative(self):
        printed = self.call("planted", "-fault", "6")
        self.assertIn("warning: the derivative in other(2) is", printed)
        self.assertRegex(printed, r"Derivative check: .*FAILED.*\n\nFinished running model")
        self.assertNotIn("the derivative in", self.call("planted", "-fault", "6", "-dercheck", "off"))
        # At the starting values the missing term is zero.
        self.assertRegex(self.call("admb-check", "planted", "-fault", "6", status=1), r"(?m)^other\(2\) .*MISMATCH$")

    def test_a_right_model(self):
        rows = [row.split() for row in self.call("admb-check", "planted", "-fault", "0").splitlines()[2:6]]
        self.assertEqual([row[0] for row in rows], ["centre", "other(1)", "other(2)", "other(3)"])
        self.assertEqual([float(row[1]) for row in rows], [-50.1501, -2, -2, -2])
        self.assertEqual({row[4] for row in rows}, {"ok"})
        self.assertRegex(self.call("planted", "-fault", "0", "-dd", "2"), r"(?m)^other\(3\) .* ok$")

    def test_checks_change_no_result(self):
        results, counts = [], []
        for interval in ("off", "1", "200"):
            counts.append(
                self.call("planted", "-fault", "0", "-dercheck", interval).split("Derivative check: ")[1].split()[0]
            )
            results.append(self.read("planted.par"))
        self.assertEqual(len(set(results)), 1)
        self.assertEqual((counts[0], counts[2]), ("not", "2"))
        self.assertGreater(int(counts[1]), 2)


class NoFalseAlarms(ProgramTest):
    def test_the_core_cases(self):
        for case in sorted((ROOT / "tests/conformance/core").iterdir()):
            with self.subTest(case.name):
                self.copy(case)
                model = json.loads(self.read("case.json"))["model"]
                self.call("admb-check", model)
                for interval in ("200", "1"):
                    printed = self.call(model, "-dercheck", interval)
                    self.assertIn(": passed.", printed)
                    self.assertNotIn("warning:", printed)
