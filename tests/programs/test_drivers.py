"""No driver's error, limit or slowness ends a run, holds it up or changes its result."""

import os
import random
import re
import signal
import subprocess
import sys
import unittest

from harness import ROOT, ProgramTest, needs_opencl

FAILING_DRIVER = os.environ.get("ADMB_FAILING_DRIVER")
needs_failing_driver = unittest.skipUnless(FAILING_DRIVER, "the failing driver is built on Linux only")
ON_DEVICE = ("-device", "opencl:0", "-profile")

# With 32 columns each, the Hessian of one row has 4,656 different terms.
THREE_PREDICTORS = """
DATA_SECTION
  init_int n
  init_int p
  init_vector y(1,n)
  init_matrix A(1,n,1,p)
  init_matrix B(1,n,1,p)
  init_matrix C(1,n,1,p)
PARAMETER_SECTION
  init_vector a(1,p)
  init_vector b(1,p)
  init_vector c(1,p)
  objective_function_value f
PROCEDURE_SECTION
  f = sum(square(y - exp(A*a + 0.1*sin(B*b) + 0.1*sin(C*c)))) + 10.0*(norm2(b) + norm2(c));
"""


def stand_in(fault, at=1, **more):
    return {"LD_PRELOAD": FAILING_DRIVER, "FAIL": fault, "FAIL_AT": str(at), **more}


class DriverTest(ProgramTest):
    """The reference for each fit is the same one on the CPU."""

    def fit(self, *flags, data="m.dat", env=None):
        self.call("m", "-ind", data, *flags, "-device", "cpu")
        expected = self.estimates("m")
        (self.folder / "m.std").unlink()
        printed = self.call("m", "-ind", data, *flags, *ON_DEVICE, env=env)
        for name, (value, error) in self.estimates("m").items():
            self.assertAlmostEqual(value, expected[name][0], delta=0.01 * error)
            self.assertAlmostEqual(error, expected[name][1], delta=0.001 * error)
        return printed


@needs_opencl
class FusedSums(DriverTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("m", THREE_PREDICTORS)
        rng = random.Random(1)
        for name, rows, columns in (("m.dat", 4000, 2), ("wide.dat", 4000, 32)):
            values = [rng.uniform(0.5, 1.5) for _ in range(rows)] + [rng.gauss(0, 1) for _ in range(3 * rows * columns)]
            cls.write(name, f"{rows} {columns}\n" + " ".join(f"{value:.3f}" for value in values))

    def test_a_hessian_of_many_terms_runs_on_the_device(self):
        printed = self.fit("-replay", "always", data="wide.dat")
        self.assertNotIn("warning", printed)
        self.assertRegex(printed, r"(?m)^fused sum +2 opencl:0 ")

    @needs_failing_driver
    def test_a_driver_that_cannot_be_asked_is_left_out(self):
        for query, at in (("clGetPlatformInfo", 1), ("clGetDeviceIDs", 1), ("clGetDeviceIDs", 2)):
            with self.subTest(query=query, at=at):
                printed = self.call("m", "-device", "list", env=stand_in(query, at))
                self.assertRegex(printed, rf"(?s)cannot be used: {query} returned -\d, CL_OUT_OF_.*1  cpu")

    @needs_failing_driver
    def test_a_machine_without_opencl_has_the_cpu(self):
        self.assertIn("There is no OpenCL device", self.call("m", "-device", "list", env=stand_in("no OpenCL")))
        self.assertNotIn("warning", self.call("m", "-replay", "always", env=stand_in("no OpenCL")))

    @needs_failing_driver
    def test_wide_products_need_no_clblast(self):
        rng = random.Random(2)
        rows, columns = 300, 70
        values = [rng.uniform(0.5, 1.5) for _ in range(rows)] + [rng.gauss(0, 0.2) for _ in range(3 * rows * columns)]
        self.write("wider.dat", f"{rows} {columns}\n" + " ".join(f"{value:.3f}" for value in values))
        self.assertIn("CLBlast", self.fit("-replay", "always", data="wider.dat"))
        printed = self.fit("-replay", "always", data="wider.dat", env=stand_in("no CLBlast"))
        self.assertNotRegex(printed, "warning|CLBlast")
        self.assertRegex(printed, r"(?m)^fused sum +2 opencl:0 ")

    @needs_failing_driver
    def test_a_kernel_gets_no_larger_groups_than_it_can_have(self):
        printed = self.fit("-replay", "always", env=stand_in("small groups"))
        self.assertNotIn("warning", printed)
        self.assertRegex(printed, r"(?m)^fused sum +2 opencl:0 ")

    @needs_failing_driver
    def test_no_buffer_exceeds_the_largest(self):
        self.assertNotIn("warning", self.fit("-replay", "always", data="wide.dat", env=stand_in("room")))

    @needs_failing_driver
    def test_an_error_is_named_and_explained(self):
        printed = self.fit("-replay", "always", env=stand_in("clCreateBuffer"))
        self.assertIn("returned -4, CL_MEM_OBJECT_ALLOCATION_FAILURE: the device is out of memory", printed)

    @needs_failing_driver
    def test_a_fit_does_not_wait_long_for_a_build(self):
        for fault in ("endless build", "endless first launch"):
            with self.subTest(fault):
                env = stand_in(fault, ADMB_BUILD_SECONDS="0.5")
                printed = self.fit("-replay", "always", "-memory", "unified", env=env)
                self.assertRegex(printed, r"still building a fused sum after 0.5 s.*\nThe work goes on on the CPU")

    @needs_failing_driver
    def test_a_request_to_terminate_is_heard_during_a_build(self):
        env = {**os.environ, **stand_in("endless build", ADMB_BUILD_SECONDS="1000000")}
        command = [self.folder / "m", "-replay", "always", *ON_DEVICE]
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=self.folder, env=env, **options) as run:
            self.addCleanup(run.kill)
            self.assertIn("stalls", run.stderr.readline())
            run.send_signal(signal.SIGTERM)
            self.assertIn("the fit was interrupted", run.communicate(timeout=600)[1])
        self.assertEqual(run.returncode, 1)


@needs_opencl
class RandomEffects(DriverTest):
    EFFECTS = 500

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("m", (ROOT / "benchmarks/glmm_negbin/glmm_negbin.tpl").read_text())
        command = [sys.executable, ROOT / "benchmarks/make_mixed_counts.py", "glmm_negbin", str(10 * cls.EFFECTS)]
        cls.write("m.dat", subprocess.check_output(command, text=True))

    def test_only_vectors_over_the_effects_move(self):
        printed = self.fit()
        self.assertNotIn("warning", printed)
        rows = re.findall(r"(?m)^(.+?) +\d opencl:0 +\d+ +\d+ +\S+ +(\d+)$", printed)
        moved = sum(int(count) for work, count in rows if "sent once" not in work)
        steps = int(re.search(r"took (\d+) Newton steps", printed)[1])
        self.assertTrue(0 < moved / steps / self.EFFECTS < 100, moved)

    @needs_failing_driver
    def test_the_cpu_takes_over_from_a_device_that_fails_or_turns_wrong(self):
        for function, calls in (("clEnqueueNDRangeKernel", (1, 1000)), ("clEnqueueReadBuffer", (1, 300))):
            for at in calls:
                with self.subTest(function=function, at=at):
                    self.assertIn("The work goes on on the CPU", self.fit(env=stand_in(function, at)))

    @needs_failing_driver
    def test_a_program_beyond_the_largest_buffer_stays_on_the_host(self):
        printed = self.fit(env=stand_in("room"))
        self.assertNotIn("warning", printed)
        self.assertNotIn("sweep of the random effects", printed)
