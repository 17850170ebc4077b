"""An installed copy, moved elsewhere."""

import os
import re
import subprocess
import sys
import unittest

from harness import BIN, ROOT, ProgramTest

CMAKE = os.environ.get("ADMB_CMAKE", "cmake")
COMPILER = os.environ.get("ADMB_COMPILER", "c++")  # The one that built the library.


class Installed(ProgramTest):
    @classmethod
    def cmake(cls, *arguments):
        subprocess.run([CMAKE, *arguments], cwd=cls.folder, check=True, stdout=subprocess.DEVNULL)

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cmake("--install", BIN.parent, "--prefix", cls.folder / "first")
        cls.home = (cls.folder / "first").rename(cls.folder / "it's moved")

    def test_it_builds_a_model_from_its_own_files_alone(self):
        self.copy("models/geyser")
        printed = self.call(
            self.home / "bin/admb",
            "geyser",
            env={"CXXFLAGS": "-H", "LDFLAGS": "-Wl,--trace", "ADMB_CACHE": str(self.folder / "cache")},
        )
        self.assertNotIn(str(ROOT), printed)
        self.assertNotRegex(printed, r"(?m)include/(fmt|eigen3|boost|CL)/|lib(fmt|OpenCL|clblast)\.")
        self.call("geyser")
        self.assertAlmostEqual(self.estimates("geyser")["mean_wait"][0], 70.897, places=3)  # The sample's mean.

    @unittest.skipUnless(sys.platform == "linux", "it reads ELF files")
    def test_a_program_needs_only_the_systems_own_libraries(self):
        needed = re.findall(
            r"NEEDED +lib([^.]+)", subprocess.check_output(["objdump", "-p", self.home / "bin/admb-bench"], text=True)
        )
        self.assertIn("c", needed)
        self.assertLessEqual(set(needed), {"c", "m", "dl", "pthread", "gcc_s", "stdc++", "c++", "c++abi", "unwind"})

    @unittest.skipUnless(sys.platform == "linux", "it reads ELF files")
    def test_no_thread_local_has_a_destructor(self):
        """MinGW would run it on memory that has been freed."""
        symbols = subprocess.check_output(["nm", "--undefined-only", self.home / "lib/libadmb.a"], text=True)
        self.assertIn("__cxa_atexit", symbols)
        self.assertNotIn("__cxa_thread_atexit", symbols)

    def test_its_headers_are_those_that_models_reach(self):
        headers = self.home / "include/admb-cl"
        installed = {file.relative_to(headers).as_posix() for file in headers.rglob("*") if file.is_file()}
        reached = {name for name in installed if "/" not in name}
        reached |= {name for name in installed if (headers / name).read_text().startswith("// This header has moved.")}
        for name in installed:
            reached |= set(re.findall(r'#include "(\w+/\S+)"', (headers / name).read_text()))
        self.assertEqual(installed, reached)
        self.assertNotRegex(
            " ".join(installed), r"admb/(analysis|cli|graph|hessian|laplace|objective|output|tpl|tools)/|tape\.hpp"
        )

    def test_find_package(self):
        examples = self.home / "share/admb-cl/examples"
        settings = [f"-DCMAKE_PREFIX_PATH={self.home}", f"-DCMAKE_CXX_COMPILER={COMPILER}"]
        self.cmake("-S", examples / "cmake_project", "-B", "mine", *settings)
        self.cmake("--build", "mine")
        self.assertEqual(self.call("mine/rosenbrock"), "minimum" + " 1.000000" * 10 + "\n")
        self.assertIn(": passed.", self.call("mine/floods", "-ind", examples / "user_kernel/floods.dat"))
