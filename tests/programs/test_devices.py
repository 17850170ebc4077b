"""Choosing where the batches run."""

import re

from harness import ProgramTest, needs_opencl


class Devices(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.copy("models/negbin")
        cls.call("admb", "negbin")
        (cls.folder / "no_vendors").mkdir()
        cls.no_driver = {"OCL_ICD_VENDORS": str(cls.folder / "no_vendors")}

    def devices_used(self, *flags, **options):
        printed = self.call("negbin", "-profile", *flags, **options)
        self.assertAlmostEqual(self.estimates("negbin")["size"][0], 1.275, places=3)  # Venables and Ripley.
        rows = re.findall(r"^log_negative_binomial +\d (\S+) +\d+ +\d+ +\S+ +(\d+)$", printed, re.MULTILINE)
        return {(device, int(moved) > 0) for device, moved in rows}

    def test_a_small_model_stays_on_the_cpu(self):
        self.assertEqual(self.devices_used(), {("cpu", False)})

    @needs_opencl
    def test_a_named_device_gets_every_batch(self):
        self.assertEqual(self.devices_used("-device", "opencl:0"), {("opencl:0", True)})
        self.assertEqual(self.devices_used(env={"ADMB_DEVICE": "opencl:0"}), {("opencl:0", True)})
        self.assertEqual(self.devices_used("-device", "cpu", env={"ADMB_DEVICE": "opencl"}), {("cpu", False)})

    @needs_opencl
    def test_ask(self):
        self.assertEqual(self.devices_used("-device", "ask", answer="99\n2\n"), {("opencl:0", True)})
        printed = self.call("negbin", "-device", "ask", answer="x\n", status=1)
        self.assertRegex(printed, r'(?s)1  cpu.*2  opencl:0.*"x" is not in the list.*got no answer')

    def test_an_absent_device_is_an_error_that_lists_what_there_is(self):
        self.assertRegex(self.call("negbin", "-device", "opencl:99", status=1), r'(?s)no device "opencl:99".*1  cpu')
        self.assertIn("which has only these", self.call("negbin", "-device", "gpu", status=1, env=self.no_driver))

    def test_no_driver(self):
        self.assertEqual(self.devices_used(env=self.no_driver), {("cpu", False)})
        self.assertIn("no OpenCL device", self.call("negbin", "-device", "list", env=self.no_driver))
        self.assertIn("no OpenCL device", self.call("negbin", "-device", "opencl", env=self.no_driver, status=1))

    def test_bench(self):
        self.assertRegex(self.call("negbin", "-bench", "3", "-threads", "1"), r"(?m)^gradient_ms \d+\.\d+$")

    def test_every_kernel_passes_at_every_order_on_every_device(self):
        devices = re.findall(r"(?m)^ +\d+  (\S+)", self.call("negbin", "-device", "list"))
        rows = [row.split() for row in self.call("admb-check", "--kernels").splitlines()[1:]]
        self.assertEqual({row[-1] for row in rows}, {"ok"})
        self.assertEqual(len(rows), 12 * 4 * len(devices))
