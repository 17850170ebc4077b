"""Grouped reductions and row operations in whole models."""

import os
import re
import unittest

from harness import ProgramTest, needs_opencl

FAILING_DRIVER = os.environ.get("ADMB_FAILING_DRIVER")

OWN_NAMES = """
GLOBALS_SECTION
  #include <admodel.h>
  dvar_matrix group_sum(const dvar_matrix& m, int k) { return m + 100.0*k; }
  dmatrix group_mean(const dmatrix& m, const ivector& group) { return m + 200.0; }
  dvar_matrix normalize_rows(dvar_matrix m, const dvariable& rms) { return m + 300.0; }
  template <class Matrix> double splice_rows(const Matrix& m, const ivector& offsets) { return 400; }
  double ensure_nonzero = 500;
  struct row_shuffler { int own = 600; };
DATA_SECTION
  matrix d(1,1,1,1)
  ivector one(1,1)
  number group_max
PARAMETER_SECTION
  init_matrix m(1,1,1,1)
  objective_function_value f
PROCEDURE_SECTION
  f = norm2(m);
FUNCTION dvar_matrix select_rows(const dvar_matrix& a, const ivector& index)
  return a + 800.0;
FUNCTION lstm_cell
  group_max = 700;
REPORT_SECTION
  one = 1;
  lstm_cell();
  report << group_sum(m, 1) << group_sum(d, 1) << group_mean(d, one) << normalize_rows(d, 1.0) << " "
    << splice_rows(m, one) << " " << ensure_nonzero << " " << row_shuffler().own << " " << group_max
    << select_rows(m, one) << group_min(d + 900.0, one) << endl;
"""

EVERY_FUNCTION = """
DATA_SECTION
  init_int last_pick
  int n
  !! n = 7500;
  matrix X(1,n,1,2)
  ivector site(1,n)
  ivector picks(1,n/5)
  vector counts(1,n/5)
 LOCAL_CALCS
  random_number_generator rng(1);
  X.fill_randn(rng);
  counts.fill_randpoisson(8, rng);
  for (int i = 1; i <= n; i++) site(i) = 1 + i % (n/5);
  picks.fill_seqadd(n/5, -1);
  picks(n/5) = last_pick;
 END_CALCS
PARAMETER_SECTION
  init_matrix W(1,6,1,5)
  init_matrix peepholes(1,3,1,1)
  objective_function_value f
PROCEDURE_SECTION
  dvar_matrix state = lstm_cell(splice_rows(X, ivector("{-1,0,1}"))*(W + 0.1), peepholes);
  dvar_matrix rate = exp(select_columns(normalize_rows(ensure_nonzero(state + 2.0, 0.1), 1, true), ivector("{3,1}")));
  dvar_matrix level = group_median(rate, 5) + group_min(rate, site) + group_max(rate, 5);
  dvar_vector mu = column(select_rows(group_sum(rate, site), picks), 1) - column(group_mean(rate, 5), 2);
  f = dpois(counts, mu) + 1e-6*sum(level) + 50*(norm2(W) + norm2(peepholes));
"""


class OwnNames(ProgramTest):
    def test_a_model_keeps_its_own_functions_variables_and_types(self):
        self.build("own", OWN_NAMES)
        self.call("own")
        self.assertEqual(self.read("own.rep").split(), [str(100 * i) for i in (1, 1, 2, 3, 4, 5, 6, 7, 8, 9)])


class EveryFunction(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.write("every.dat", "1")
        cls.build("every", EVERY_FUNCTION)
        cls.call("every", "-replay", "never")
        cls.recorded = cls.read("every.std")

    def fit(self, *flags, **env):
        """Checks the estimates and standard errors against those of plain recordings on the CPU."""
        (self.folder / "every.std").unlink(missing_ok=True)
        printed = self.call("every", "-profile", "-replay", "always", *flags, env=env)
        got, expected = (re.findall(r"\S+e[-+]\d+", text) for text in (self.read("every.std"), self.recorded))
        self.assertEqual(len(got), 66)
        for a, b in zip(got, expected):
            self.assertAlmostEqual(float(a), float(b), delta=2e-5)  # The files have five digits.
        return printed

    def test_a_replay_on_the_cpu(self):
        self.assertRegex(self.fit(), r"(?m)^block of row operations +1 cpu ")
        self.assertIn("select_rows: index(1500) is 1501, but the rows are 1..1500", self.with_bad_index("cpu"))

    def with_bad_index(self, device):
        self.write("bad.dat", "1501")
        return self.call("every", "-ind", "bad.dat", "-device", device, status=1)

    @needs_opencl
    def test_only_parameters_and_sums_move(self):
        printed = self.fit("-device", "opencl:0")
        self.assertNotIn("warning", printed)
        self.assertRegex(printed, r"(?ms)^block of row operations +1 opencl:0 .*^lstm_cell +0 opencl:0 ")
        self.assertLess(int(re.search(r"moved (\d+) bytes", printed)[1]), 2048)  # The shortest array has 12,000.
        self.assertRegex(self.with_bad_index("opencl:0"), r"every.tpl:\d+: error: select_rows: index\(1500\) is 1501")

    @unittest.skipUnless(FAILING_DRIVER, "the failing driver is built on Linux only, with OpenCL")
    def test_after_a_fault_or_a_wrong_result_the_fit_goes_on_on_the_cpu(self):
        for function, calls in [("clEnqueueNDRangeKernel", (1, 200, 230)), ("clEnqueueReadBuffer", (1, 60, 61))]:
            for at in calls:
                with self.subTest(function=function, at=at):
                    printed = self.fit("-device", "opencl:0", LD_PRELOAD=FAILING_DRIVER, FAIL=function, FAIL_AT=str(at))
                    self.assertIn("The work goes on on the CPU", printed)

    @unittest.skipUnless(FAILING_DRIVER, "the failing driver is built on Linux only, with OpenCL")
    def test_a_block_beyond_the_largest_buffer_stays_on_the_cpu(self):
        printed = self.fit("-device", "opencl:0", LD_PRELOAD=FAILING_DRIVER, FAIL="room", FAIL_AT="1")
        self.assertNotIn("warning", printed)
        self.assertRegex(printed, r"(?m)^block of row operations +1 cpu ")
