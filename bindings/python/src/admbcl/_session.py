"""The dialogue with a model's program."""

import contextlib
import os
import re
import shutil
import struct
import subprocess
import tempfile
import threading
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ._process import ERROR_MARK, ModelError, ModelWarning, failure, last_lines, start, stop

Floats = NDArray[np.float64]

PROTOCOL_VERSION = 1
MESSAGE, REFUSAL, WARNING, PULSE = range(4)
HEADER = struct.Struct("=3i")
NO_NUMBERS: Floats = np.empty(0)


def frame_bytes(text: str, numbers: Floats = NO_NUMBERS) -> bytes:
    letters = text.encode()
    return HEADER.pack(MESSAGE, len(letters), numbers.size) + letters + numbers.tobytes()


def warn_of(texts: Iterable[str]) -> None:
    for text in texts:
        warnings.warn(text, ModelWarning, stacklevel=4)


class Program:
    """One process that answers requests."""

    def __init__(self, command: list[str], folder: Path) -> None:
        self.console = folder / "console.txt"
        self.user = os.getpid()
        with self.console.open("wb") as console:
            self.process = start([*command, "--session"], folder, subprocess.PIPE, console)
        assert self.process.stdin is not None and self.process.stdout is not None
        self.requests, self.replies = self.process.stdin, self.process.stdout
        self.name = command[0]

    def await_greeting(self) -> None:
        for line in self.replies:
            if greeting := re.fullmatch(rb"admb-cl session (\d+)\n", line):
                if (version := int(greeting[1])) == PROTOCOL_VERSION:
                    return
                raise ModelError(f"{self.name} speaks protocol {version}, and this package {PROTOCOL_VERSION}")
        question = f"{self.name} ended before it answered. Was it built by this version of admb-cl?"
        raise ModelError("\n".join([question, *last_lines(self.console)[-10:]]))

    def send(self, frame: bytes) -> None:
        try:
            self.requests.write(frame)
            self.requests.flush()
        except OSError:
            pass  # It has ended, and the next read says why.

    def receive(self) -> tuple[int, str, Floats]:
        kind, text_bytes, count = HEADER.unpack(self._read(HEADER.size))
        body = self._read(text_bytes + 8 * count)
        return kind, body[:text_bytes].decode(errors="replace"), np.frombuffer(body, offset=text_bytes).copy()

    def _read(self, count: int) -> bytes:
        data = self.replies.read(count)
        if len(data) < count:
            raise failure(self.stop(patience=5), self.console)
        return data

    def stop(self, patience: float = 0) -> int:
        """It ends when its pipes close."""
        with contextlib.suppress(OSError):
            self.requests.close()
        self.replies.close()
        return stop(self.process, patience)


class Session:
    """A model's command and folder. Its program starts again by itself after a crash or an interruption."""

    def __init__(self, folder: Path | None) -> None:
        self.is_temporary = folder is None
        self.folder = (folder or Path(tempfile.mkdtemp(prefix="admbcl-"))).absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.executable = ""
        self.flags: list[str] = []
        self.is_closed = False
        self._owner = os.getpid()
        self._program: Program | None = None
        self._turn = threading.Lock()

    def run_folder(self, kind: str) -> Path:
        """A new folder within the model's, for one run."""
        if self.is_closed:
            raise ModelError("the model has been closed")
        return Path(tempfile.mkdtemp(prefix=f"{kind}-", dir=self.folder))

    def ask(self, text: str, numbers: Floats = NO_NUMBERS) -> tuple[str, Floats]:
        request = frame_bytes(text, numbers)
        heard = []
        with self._turn:
            try:
                program = self._running_program()
                program.send(request)
                while True:
                    kind, text, numbers = program.receive()
                    if kind == WARNING:
                        heard.append(text)
                    elif kind != PULSE:
                        break
            except BaseException:
                self._stop_program()
                raise
        warn_of(heard)
        if kind == REFUSAL:
            raise ValueError(ERROR_MARK.sub(r"\1", text, count=1))
        return text, numbers

    def close(self) -> None:
        self._stop_program(patience=2)
        self.is_closed = True
        if self.is_temporary and self._owner == os.getpid():
            shutil.rmtree(self.folder, ignore_errors=True)

    def _running_program(self) -> Program:
        # In a fork, as under multiprocessing, the program that runs is the parent's.
        if self._program is None or self._program.user != os.getpid():
            self._program = Program([self.executable, *self.flags], self.run_folder("session"))
            self._program.await_greeting()
        return self._program

    def _stop_program(self, patience: float = 0) -> None:
        program, self._program = self._program, None
        if program is not None and program.user == os.getpid():
            program.stop(patience)
