"""Builds and runs models as a user would, in a folder of their own."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("ADMB_BIN", ROOT / "build/bin"))
TOOLS = ("admb", "admb-check", "admb-bench", "tpl2cpp", "tpl2rem", "adcomp", "adlink")
needs_opencl = unittest.skipIf(os.environ.get("ADMB_HAS_OPENCL") == "0", "built without OpenCL")
needs_signals = unittest.skipIf(sys.platform == "win32", "Windows cannot send a program a signal")
BROWSER = shutil.which(os.environ.get("ADMB_BROWSER", "chromium"))
needs_browser = unittest.skipUnless(BROWSER, "there is no chromium")


class ProgramTest(unittest.TestCase):
    """Gives a class of tests one folder, so that they can share a model that is built once."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="admb-test-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)

    @classmethod
    def copy(cls, source):
        shutil.copytree(ROOT / source, cls.folder, dirs_exist_ok=True)

    @classmethod
    def write(cls, name, text):
        (cls.folder / name).write_text(text)

    @classmethod
    def read(cls, name):
        return (cls.folder / name).read_text()

    @classmethod
    def call(cls, program, *arguments, status=0, answer="", env=None, **options):
        """Runs one of our tools, or a program in the folder, and returns all that it printed."""
        path = BIN / program if program in TOOLS else cls.folder / program
        done = subprocess.run(
            [path, *arguments],
            cwd=cls.folder,
            input=answer,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            env={**os.environ, "ADMB_DEVICE": "", **(env or {})},
            timeout=900,
            check=False,
            **options,
        )
        if done.returncode != status:
            raise AssertionError(f"{program} {arguments} exited with {done.returncode}:\n{done.stdout}")
        return done.stdout

    @classmethod
    def build(cls, name, template):
        cls.write(f"{name}.tpl", template)
        cls.call("admb", name)

    def peak_bytes(self, program, *arguments):
        """The memory of a run that must succeed. A process starts with its parent's peak, so this parent is bare."""
        script = "import os, sys; _, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)"
        script += "; print(status, used[2])"
        command = [sys.executable, "-I", "-S", "-c", script, self.folder / program, *arguments]
        status, peak = subprocess.check_output(command, cwd=self.folder, text=True).split()[-2:]
        self.assertEqual(status, "0")
        return int(peak) * (1 if sys.platform == "darwin" else 1024)

    def page(self, file):
        """What the browser makes of the page, which must have logged nothing."""
        flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
        flags += " --disable-component-update --enable-logging=stderr --dump-dom"
        flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
        command = [
            BROWSER,
            *flags.split(),
            f"--user-data-dir={self.folder / 'browser'}",
            (self.folder / file).as_uri(),
        ]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True)
        self.assertEqual([line for line in done.stderr.splitlines() if ":CONSOLE" in line], [])
        return done.stdout[done.stdout.index("<header>") : done.stdout.index("</main>")]

    def numbers(self, file):
        return [float(word) for line in self.read(file).splitlines() for word in line.split("#")[0].split()]

    def estimates(self, model):
        """Each name's first value and standard error in the .std file."""
        rows = [line.split() for line in self.read(f"{model}.std").splitlines()[1:]]
        return {name: (float(value), float(error)) for _, name, value, error in reversed(rows)}

    def objective(self, model):
        return float(self.read(f"{model}.par").split()[10])
