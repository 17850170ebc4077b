"""Reads the blocks of a page of the manual, and does what a reader would do with each.

CONTRIBUTING.md describes the marks. A page starts in an empty folder, with the two variables that the README sets.
"""

from __future__ import annotations

import math
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import BIN, ROOT

BLOCK = re.compile(r"(?ms)(?:^ *<!-- (file|from|not run): ([^\n]+?) -->\n+)?^( *)```([^\n]*)\n(.*?)^\3```$")
NUMBER = re.compile(r"(-?\d+\.\d+(?:e[-+]\d+)?)")
INTERPRETERS = {"r": ["Rscript", "--vanilla"], "python": [sys.executable]}


@dataclass
class Block:
    place: str
    mark: str | None
    argument: str | None
    language: str
    text: str


def blocks_of(page):
    text = page.read_text()
    for found in BLOCK.finditer(text):
        mark, argument, indent, language, body = found.groups()
        line = text.count("\n", 0, found.start(4)) + 1
        yield Block(f"{page.name}:{line}", mark, argument, language, re.sub(f"(?m)^{indent}", "", body))


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def is_printed(shown, printed):
    """Whether the output has this line, where ... stands for any text and blanks do not count.

    Fits stop within 0.0014 standard errors of the minimum, so decimals need only agree to 0.2%.
    """
    pieces = NUMBER.split(shown.strip())
    words = [r"\s+".join(map(re.escape, re.split(r"\s+", piece))).replace(r"\.\.\.", ".*") for piece in pieces[::2]]
    return any(
        all(math.isclose(float(a), float(b), rel_tol=2e-3) for a, b in zip(pieces[1::2], found.groups()))
        for found in re.finditer(NUMBER.pattern.join(words), printed)
    )


def is_quoted(text, source):
    """Whether the source has these lines in this order, but for their indentation and lines of dots."""
    lines = (line.strip() for line in source.splitlines())
    return all(line.strip() in lines for line in text.splitlines() if line.strip() not in ("", "..."))


class Reader:
    """Works through one page. All readers share the programs, so that each template is compiled once."""

    built: dict[tuple[str, str], tuple[bytes, str]] = {}

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.env = {**os.environ, "MODELS": str(ROOT / "models"), "ADMB_DEVICE": ""}
        self.env["PATH"] = f"{BIN.resolve()}{os.pathsep}{os.environ['PATH']}"

    def follow(self, page, language=None):
        """Saves the page's files and runs its commands; then, as one script, its blocks in `language`."""
        script = ""
        for block in blocks_of(page):
            if block.mark == "file":
                (self.folder / block.argument).write_text(block.text)
            elif block.mark is None and block.language == "console":
                self.run_console(block)
            elif block.mark is None and block.language == language:
                script += block.text
        if script:
            (self.folder / "page.script").write_text(script)
            done = self.run([*INTERPRETERS[language], "page.script"])
            if done.returncode != 0:
                raise AssertionError(f"{page.name}:\n{done.stdout}{done.stderr}")

    def run_console(self, block):
        before, *steps = re.split(r"(?m)^\$ ", block.text)
        if before or not steps:
            raise AssertionError(f"{block.place}: a console block starts with $")
        for step in steps:
            command, *shown = step.splitlines()
            if "-device opencl" in command or "opencl:0" in shown:
                if os.environ.get("ADMB_HAS_OPENCL") == "0":
                    continue
            done = self.build(command) or self.run(["bash", "-o", "pipefail", "-c", command])
            printed = done.stdout + done.stderr
            must_fail = bool(re.search("error:|MISMATCH", "\n".join(shown)))
            may_warn = must_fail or "warning:" in "\n".join(shown)
            faults = [f"did not print {line!r}" for line in shown if not is_printed(line, printed)]
            if done.returncode != must_fail:
                faults.append(f"exited with {done.returncode}")
            if done.stderr and not may_warn:
                faults.append("gave a warning that the page does not show")
            if faults:
                raise AssertionError(f"{block.place}: {command}\n{'; '.join(faults)}\n{printed}")

    def build(self, command):
        """Answers `admb MODEL`, from an earlier page's build if it can. Gives None for any other command."""
        found = re.fullmatch(r"admb (\w+)", command)
        if not found:
            return None
        program = self.folder / found[1]
        key = (found[1], program.with_suffix(".tpl").read_text())
        if key in self.built:
            program.write_bytes(self.built[key][0])
            shutil.copymode(BIN / "admb", program)
            return subprocess.CompletedProcess(command, 0, self.built[key][1], "")
        done = self.run(command.split())
        if done.returncode == 0:
            self.built[key] = (program.read_bytes(), done.stdout)
        return done

    def run(self, command):
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )


def pages() -> list[Path]:
    return sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
