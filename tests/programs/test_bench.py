"""admb-bench and gpu-check. Nothing here depends on how long anything takes."""

import json
import os
import subprocess
import unittest

from harness import BIN, ProgramTest, needs_opencl

FAILING_DRIVER = os.environ.get("ADMB_FAILING_DRIVER")


class Bench(ProgramTest):
    def test_every_workload_is_verified_on_the_cpu(self):
        (cpu,) = json.loads(self.call("admb-bench", "-device", "cpu", "-sizes", "1500", "-json"))
        self.assertEqual(len(cpu["workloads"]), 12 + 6 + 2 + 12)
        self.assertEqual(
            {(size["rows"], size["verified"]) for each in cpu["workloads"] for size in each["sizes"]}, {(1500, True)}
        )

    @needs_opencl
    def test_a_device_stands_beside_the_cpu(self):
        for flags in (["-memory", "unified"], ["-precision", "single"]):
            table = self.call("admb-bench", "-device", "opencl:0", "-sizes", "1500,70", "-only", "thin", *flags)
            self.assertRegex(
                table, r"(?ms)^cpu: .*^opencl:0: .*^X'WX thin +70 .*^X'WX thin +1500 +[\d.]+ +\d+% +[\d.]+  \S"
            )

    @unittest.skipUnless(FAILING_DRIVER, "the failing driver is built on Linux only, with OpenCL")
    def test_no_time_is_printed_for_wrong_results_or_for_the_cpu_in_a_devices_place(self):
        for function in ("clEnqueueReadBuffer", "clEnqueueNDRangeKernel"):
            env = {"LD_PRELOAD": FAILING_DRIVER, "FAIL": function, "FAIL_AT": "1"}
            table = self.call(
                "admb-bench", "-device", "opencl:0", "-sizes", "70", "-only", "X*b thin", env=env, status=1
            )
            self.assertRegex(table, r"(?ms)^opencl:0: .*bandwidth: FAILED.*^X\*b thin +70 FAILED")

    def test_bad_flags(self):
        self.assertIn("whole numbers", self.call("admb-bench", "-sizes", "1e12", status=1))
        self.assertIn("no workload", self.call("admb-bench", "-device", "cpu", "-only", "nothing", status=1))
        self.assertIn("not understood", self.call("admb-bench", "-device", "cpu", "-size", "5", status=1))

    def test_gpu_check_runs_from_an_installed_copy_and_says_when_there_is_no_gpu(self):
        subprocess.run(
            ["cmake", "--install", BIN.parent, "--prefix", self.folder / "a prefix"], check=True, capture_output=True
        )
        (self.folder / "no_vendors").mkdir()
        env = {"OCL_ICD_VENDORS": str(self.folder / "no_vendors")}
        self.call("a prefix/bin/gpu-check", "report.txt", "-sizes", "70", "-only", "poisson", env=env)
        self.assertRegex(
            self.read("report.txt"),
            r"(?s)(No GPU was found|not registered).*log_poisson +cpu +3 .*log_poisson +70 .*== Fits\n.*All passed",
        )
