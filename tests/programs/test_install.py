"""An installed copy, moved elsewhere."""

import os
import re
import subprocess

from harness import BIN, ROOT, ProgramTest

CMAKE = os.environ.get("ADMB_CMAKE", "cmake")


class Installed(ProgramTest):
    @classmethod
    def cmake(cls, *arguments):
        subprocess.run([CMAKE, *arguments], cwd=cls.folder, check=True, stdout=subprocess.DEVNULL)

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cmake("--install", BIN.parent, "--prefix", cls.folder / "first")
        cls.home = (cls.folder / "first").rename(cls.folder / "it's moved")

    def test_it_builds_a_model_from_its_own_files_and_run_time_libraries(self):
        self.copy("models/geyser")
        printed = self.call(self.home / "bin/admb", "geyser", env={"CXXFLAGS": "-H", "LDFLAGS": "-Wl,--trace"})
        self.assertNotIn(str(ROOT), printed)
        self.assertNotRegex(printed, r"(?m)include/(fmt|eigen3|boost|CL)/|lib(fmt|OpenCL|clblast)\.so$")
        self.call("geyser")
        self.assertAlmostEqual(self.estimates("geyser")["mean_wait"][0], 70.897, places=3)  # The sample's mean.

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
        self.cmake("-S", examples / "cmake_project", "-B", "mine", f"-DCMAKE_PREFIX_PATH={self.home}")
        self.cmake("--build", "mine")
        self.assertEqual(self.call("mine/rosenbrock"), "minimum" + " 1.000000" * 10 + "\n")
        self.assertIn(": passed.", self.call("mine/floods", "-ind", examples / "user_kernel/floods.dat"))
