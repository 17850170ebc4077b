"""Replays whose data stays on a device: what moves, in which ways, and what happens when the device fails."""

import os
import re
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import ROOT, ProgramTest, needs_opencl

MODELS = ("negbin_vector", "negbin_loop")
FAILING_DRIVER = os.environ.get("ADMB_FAILING_DRIVER")
needs_failing_driver = unittest.skipUnless(FAILING_DRIVER, "the failing driver is built on Linux only")


@needs_opencl
class Resident(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        data = subprocess.check_output([sys.executable, ROOT / "benchmarks/make_counts.py", "20001"], text=True)
        cls.recorded = {}
        for model in MODELS:
            cls.copy(f"benchmarks/{model}")
            cls.write(f"{model}.dat", data)
            cls.call("admb", model)
            cls.call(model, "-replay", "never")
            cls.recorded[model] = cls.read(f"{model}.std")

    def fit(self, model, *flags, device="opencl:0", **env):
        """Checks the estimates and standard errors against those of plain recordings on the CPU."""
        (self.folder / f"{model}.std").unlink(missing_ok=True)
        printed = self.call(model, "-profile", "-device", device, *flags, env=env)
        self.assertEqual(self.read(f"{model}.std"), self.recorded[model])
        return printed

    def fit_failing(self, function, at, *flags):
        return self.fit(MODELS[0], *flags, LD_PRELOAD=FAILING_DRIVER, FAIL=function, FAIL_AT=str(at))

    def traffic(self, printed):
        self.assertNotIn("warning", printed)
        return tuple(map(float, re.search(r"took (\S+) launches and moved (\d+) bytes", printed).groups()))

    def test_only_parameters_and_sums_move(self):
        for model in MODELS:
            with self.subTest(model):
                printed = self.fit(model)
                launches, moved = self.traffic(printed)
                self.assertEqual(launches, 2)
                self.assertLess(moved, 4096)
                self.assertRegex(printed, r"(?m)^fused sum +2 opencl:0 ")

    def test_a_step_of_a_chain_takes_two_launches_and_a_random_walk_no_derivatives(self):
        for flags, order in ((["-nuts", "-mcmc", "30"], 1), (["-rwm", "-mcmc", "300", "-mcsave", "30"], 0)):
            with self.subTest(flags[0]):
                printed = self.call(MODELS[0], *flags, "-device", "opencl:0", "-profile")
                sampling = printed.split("While sampling:")[1]
                self.assertIn("took 2.0 launches", sampling)
                calls = int(re.search(rf"(?m)^fused sum +{order} opencl:0 +(\d+)", printed)[1])
                self.assertGreaterEqual(calls, int(re.search(r"Replay: (\d+) of", sampling)[1]))

    def test_two_devices_share_the_rows(self):
        printed = self.fit(MODELS[1], device="opencl:0,1", POCL_DEVICES="pthread pthread")
        self.assertEqual(self.traffic(printed)[0], 4)
        self.assertIn("twice", self.call(MODELS[0], "-device", "opencl:0,0", status=1))
        self.assertIn("no device", self.call(MODELS[0], "-device", "opencl:0,", status=1))

    def test_clblast_serves_the_products_of_2000_covariates(self):
        rows = (" ".join(str((i * j) % 11 / 500) for j in range(2000)) for i in range(600))
        self.write("wide.dat", "600 2000\n" + "3 0 1\n" * 200 + "\n".join(rows))
        printed = self.call(MODELS[0], "-ind", "wide.dat", "-device", "opencl:0", "-bench", "2", "-profile")
        self.assertRegex(printed, r"(?m)^fused sum +1 opencl:0 .*\n  its wide products, by CLBlast +1 opencl:0")
        self.assertLess(self.traffic(printed)[1], 64000)

    def test_unified_memory(self):
        self.traffic(self.fit(MODELS[0], "-memory", "unified"))

    def test_single_precision_ends_in_double(self):
        for model in MODELS:
            printed = self.fit(model, "-precision", "single")
            self.traffic(printed)
            self.assertRegex(printed, r"(?ms)^fused sum +1 opencl:0 .*^fused sum \(single\) +1 opencl:0 ")

    @needs_failing_driver
    def test_data_beyond_the_largest_buffer_is_split(self):
        self.assertGreater(self.traffic(self.fit_failing("room", 1))[0], 4)

    @needs_failing_driver
    def test_a_device_says_what_it_lacks(self):
        for lack, flags, advice in [
            ("doubles", [], "add -precision single"),
            ("sharing", ["-memory", "unified"], "use -memory explicit"),
        ]:
            env = {"LD_PRELOAD": FAILING_DRIVER, "FAIL": lack, "FAIL_AT": "1"}
            self.assertIn(advice, self.call(MODELS[0], "-device", "opencl:0", *flags, env=env, status=1))
        printed = self.fit_failing("doubles", 1, "-precision", "single")
        self.assertRegex(printed, r"(?ms)^fused sum +1 cpu .*^fused sum \(single\) +1 opencl:0 ")

    @needs_failing_driver
    def test_after_a_fault_the_fit_goes_on_on_the_cpu(self):
        evaluations = re.search(r"and \d+ evaluations", self.fit(MODELS[0]))[0]
        for function, calls, words in [
            ("clBuildProgram", (1, 3, 5), "cannot build"),
            ("clCreateBuffer", (1, 5, 9), "clCreateBuffer returned -4"),
            ("clEnqueueNDRangeKernel", (1, 9, 20), "clEnqueueNDRangeKernel returned -5"),
        ]:
            for at in calls:
                with self.subTest(function=function, at=at):
                    printed = self.fit_failing(function, at)
                    self.assertRegex(printed, rf"(?s)warning: opencl:0 .*{words}.*\nThe work goes on on the CPU")
                    self.assertIn(evaluations, printed)  # So it did not start again.

    @needs_failing_driver
    def test_a_device_that_turns_wrong_is_found_out(self):
        for at in (1, 9, 12):
            with self.subTest(at):
                self.assertIn("The work goes on on the CPU", self.fit_failing("clEnqueueReadBuffer", at))

    def test_a_corrupt_cache_file_is_made_again(self):
        cache = self.folder / "cache"
        self.traffic(self.fit(MODELS[0], ADMB_CACHE=str(cache)))
        files = sorted(cache.iterdir())
        for file, damage in zip(
            files, (lambda whole: whole[:-100], lambda _: b"", lambda whole: whole[:-9] + b"!" + whole[-8:])
        ):
            file.write_bytes(damage(file.read_bytes()))
        self.assertEqual(self.fit(MODELS[0], ADMB_CACHE=str(cache)).count("is corrupt"), 3)
        self.traffic(self.fit(MODELS[0], ADMB_CACHE=str(cache)))
        cache.chmod(0o777)
        self.assertIn("another user can write", self.fit(MODELS[0], ADMB_CACHE=str(cache)))

    def test_runs_that_fill_one_cache_at_once_do_not_disturb_each_other(self):
        def fit(number):
            (self.folder / str(number)).mkdir()
            flags = ["-device", "opencl:0", "-profile", "-wd", str(number), "-ind", f"{MODELS[0]}.dat"]
            self.traffic(self.call(MODELS[0], *flags, env={"ADMB_CACHE": str(self.folder / "shared")}))
            return self.read(f"{number}/{MODELS[0]}.std")

        with ThreadPoolExecutor() as pool:
            self.assertEqual([*pool.map(fit, range(2)), fit(2)], [self.recorded[MODELS[0]]] * 3)
        self.assertEqual(list((self.folder / "shared").glob("*.partial")), [])
