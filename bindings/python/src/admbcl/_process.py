"""Running programs to their end, building templates, and saying why either failed."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

PROGRAM_SUFFIX = ".exe" if sys.platform == "win32" else ""
ERROR_MARK = re.compile(r"(^|: )error: ")


class ModelError(RuntimeError):
    """A model could not be built, refused its input, or ended."""


class ModelWarning(UserWarning):
    """A warning of a model's program, such as that a fit did not converge."""


def start(
    command: Sequence[str | Path], folder: Path, stdout: int | IO[bytes], stderr: IO[bytes]
) -> "subprocess.Popen[bytes]":
    """In a group of its own, so that Ctrl-C at the terminal reaches only Python."""
    try:
        return subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    except OSError as error:
        raise ModelError(f"cannot run {command[0]}: {error.strerror}") from None


def stop(child: "subprocess.Popen[bytes]", patience: float = 0) -> int:
    """Gives it so many seconds to end, then kills it with all that it has started. Returns its exit status."""
    try:
        return child.wait(patience)
    except subprocess.TimeoutExpired:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True, check=False)
        else:
            os.killpg(child.pid, signal.SIGKILL)
        return child.wait()


def run_to_end(command: Sequence[str | Path], folder: Path, console: Path, quiet: bool = True) -> int:
    """Returns the exit status. Its input stays open meanwhile, for --end_with_input."""
    with console.open("wb") as written, console.open(errors="replace", encoding="utf-8") as printed:
        child = start(command, folder, written, written)
        try:
            while child.returncode is None:
                try:
                    child.wait(0.2)
                except subprocess.TimeoutExpired:
                    pass
                if not quiet:
                    print(printed.read(), end="", flush=True)
        finally:
            status = stop(child)
            assert child.stdin is not None
            child.stdin.close()
    return status


def last_lines(console: Path) -> list[str]:
    most_bytes = 20000
    with console.open("rb") as file:
        file.seek(max(0, console.stat().st_size - most_bytes))
        return [line for line in file.read().decode(errors="replace").splitlines() if line]


def failure(status: int, console: Path) -> ModelError:
    """The program's own message if it gave one, or else how it ended and what it printed last."""
    lines = last_lines(console)
    errors = [i for i, line in enumerate(lines) if ERROR_MARK.search(line)]
    if status == 1 and errors:
        return ModelError(ERROR_MARK.sub(r"\1", "\n".join(lines[errors[-1] :]), count=1))
    ending = f"crashed, with signal {-status}" if status < 0 else f"ended, with exit status {status}"
    printed = ", after it printed:\n" + "\n".join(lines[-10:]) if lines else ""
    return ModelError(f"the model's program {ending}{printed}")


def with_included(template: Path) -> set[Path]:
    """A file, and all that it includes from its own folder, directly or not."""
    known, waiting = set(), [template]
    while waiting:
        file = waiting.pop()
        if file not in known:
            known.add(file)
            names = re.findall(r'#[ \t]*include[ \t]*["<]([^">\n]+)[">]', file.read_text("utf-8", "replace"))
            waiting += [(file.parent / name).resolve() for name in names if (file.parent / name).is_file()]
    return known


def build_if_changed(template: Path) -> Path:
    """Builds the program beside its template, unless it is newer than all that it is made from."""
    program = template.with_suffix(PROGRAM_SUFFIX)
    admb = shutil.which("admb")
    sources = [*with_included(template), *template.parent.glob("*.cl"), *([Path(admb)] if admb else [])]
    if program.is_file() and all(file.stat().st_mtime_ns <= program.stat().st_mtime_ns for file in sources):
        return program
    if admb is None:
        raise ModelError(f"cannot build {template}, since there is no admb on the PATH; add admb-cl's bin folder")
    with tempfile.TemporaryDirectory() as scratch:
        console = Path(scratch, "console.txt")
        if run_to_end([Path(admb).absolute(), template.name], template.parent, console) != 0:
            first_lines = console.read_text("utf-8", "replace").splitlines()[:40]
            raise ModelError("\n".join([f"cannot build {template}", *first_lines]))
    return program
