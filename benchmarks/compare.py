#!/usr/bin/env python3
"""Times the benchmark models beside their peers, turn and turn about, and prints each ratio as a Markdown table.

docs/performance.md says how to get the peers. Without one, its rows are left out.
"""

import argparse
import array
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
MODELS = (
    HERE / "negbin_vector",
    HERE / "negbin_loop",
    HERE / "catch_at_age",
    HERE / "robust_rows",
    HERE / "many_parameters",
)
ONE_THREAD = ("-threads", "1", "-device", "cpu")
Measure = Callable[[], float]


@dataclass
class Outcome:
    seconds: float
    megabytes: float
    printed: str

    def number(self, label: str) -> float:
        return float(re.findall(rf"{label} (\S+)", self.printed)[-1].rstrip(";"))


def run(folder: Path, *command: object) -> Outcome:
    start = time.perf_counter()
    with subprocess.Popen(
        [str(word) for word in command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        printed = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed:\n{printed}")
    return Outcome(time.perf_counter() - start, usage.ru_maxrss / 1000, printed)


def prepare(folder: Path, admb: Path) -> Path:
    folder.mkdir()
    for model in MODELS:
        shutil.copytree(model, folder, dirs_exist_ok=True)
        run(folder, admb, "-f", model.name)
    for model_name, size in (("robust_rows", 100_000), ("many_parameters", 5_000)):
        data = subprocess.check_output([sys.executable, HERE / "make_data.py", model_name, str(size)])
        (folder / f"{model_name}.dat").write_bytes(data)
    return folder


def with_binary_arrays(text_file: Path) -> Path:
    """A data file of the negative binomial models whose two arrays stand in .npy files."""
    rows, columns, *numbers = text_file.read_text().split()
    n, p = int(rows), int(columns)
    for name, shape, values in (("y", (n,), numbers[:n]), ("X", (n, p), numbers[n:])):
        header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}".ljust(117) + "\n"
        start = b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode()
        text_file.with_name(f"{name}.npy").write_bytes(start + array.array("d", map(float, values)).tobytes())
    binary_file = text_file.with_name("binary.dat")
    binary_file.write_text(f"{n} {p}\ny.npy\nX.npy\n")
    return binary_file


def whole(folder: Path, model: str, *flags: object) -> Measure:
    return lambda: run(folder, f"./{model}", "-nox", *ONE_THREAD, *flags).seconds


def compare(label: str, unit: str, ours: Measure, peer_name: str, peer: Measure, repeats: int) -> None:
    pairs = [(ours(), peer()) for _ in range(repeats)]
    mine, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
    ratio = statistics.median(b / a for a, b in pairs)
    print(f"| {label} | {mine:.3g} {unit} | {peer_name} {theirs:.3g} {unit} | {ratio:.2f} |", flush=True)


def admb_gradient_ms(folder: Path, model: str, evaluations: int, *flags: object) -> float:
    """ADMB has no -bench, so this is the time that further evaluations add to a last phase which cannot converge."""
    endless = ("-nox", "-nohess", "-display", "2", "-phase", "99", "-crit", "1e-30")
    short, long = (run(folder, f"./{model}", *endless, "-maxfn", limit, *flags) for limit in (3, evaluations))
    added = long.number("function evaluation") - short.number("function evaluation")
    return 1e3 * (long.seconds - short.seconds) / added


@dataclass
class Bench:
    """Our models in one folder, with the two data files of the negative binomial ones."""

    ours: Path
    small: Path
    large: Path
    repeats: int

    def gradient(self, model: str, count: int, *flags: object) -> Measure:
        return lambda: run(self.ours, f"./{model}", "-bench", count, *flags).number("gradient_ms")

    def beside_stan(self, stan: Path) -> None:
        def peer() -> float:
            return run(self.ours, stan, self.large).number("gradient_ns_per_observation")

        ours = self.gradient("negbin_vector", 30, "-ind", self.large, *ONE_THREAD)
        compare("`negbin_vector`, N = 1,000,000, one gradient", "ms", ours, "Stan Math", peer, self.repeats)

    def beside_admb(self, peer: Path) -> None:
        small = ("-ind", self.small)
        for label, model, count, flags, replay in (
            ("`negbin_loop`, N = 100,000, one gradient", "negbin_loop", 40, small, "auto"),
            ("`catch_at_age`, one gradient", "catch_at_age", 300, (), "auto"),
            ("`catch_at_age`, one gradient, `-replay never`", "catch_at_age", 300, (), "never"),
        ):
            ours = self.gradient(model, count, *flags, "-replay", replay, *ONE_THREAD)
            compare(label, "ms", ours, "ADMB", partial(admb_gradient_ms, peer, model, count, *flags), self.repeats)
        for label, model, data in (
            ("`negbin_vector`, N = 100,000", "negbin_vector", self.small),
            ("`negbin_loop`, N = 100,000", "negbin_loop", self.small),
            ("`catch_at_age`", "catch_at_age", Path("catch_at_age.dat")),
            ("`catch_at_age`, `steered.dat`", "catch_at_age", Path("steered.dat")),
            ("`robust_rows`, N = 100,000", "robust_rows", Path("robust_rows.dat")),
        ):
            ours, theirs = (whole(folder, model, "-ind", data) for folder in (self.ours, peer))
            compare(f"{label}, whole process", "s", ours, "ADMB", theirs, self.repeats)

    def beside_itself(self, device: str | None) -> None:
        for model in ("negbin_vector", "negbin_loop"):
            label = f"`{model}`, N = 1,000,000, one gradient"
            on_cpu = self.gradient(model, 30, "-ind", self.large, "-device", "cpu")
            one_thread = self.gradient(model, 30, "-ind", self.large, *ONE_THREAD)
            compare(f"{label}, all threads", "ms", on_cpu, "one thread", one_thread, self.repeats)
            if device:
                on_device = self.gradient(model, 30, "-ind", self.large, "-device", device)
                compare(f"{label}, `-device {device}`", "ms", on_device, "all threads", on_cpu, self.repeats)

    def growth(self) -> None:
        print("\n| Whole process | N = 100,000 | N = 1,000,000 |\n|---|---|---|")
        for model in ("negbin_vector", "negbin_loop"):
            cells = []
            for data in (self.small, self.large):
                fits = [run(self.ours, f"./{model}", "-ind", data, *ONE_THREAD) for _ in range(self.repeats)]
                cells.append(f"{statistics.median(fit.seconds for fit in fits):.2f} s, {fits[0].megabytes:.0f} MB")
            print(f"| `{model}` | {' | '.join(cells)} |", flush=True)
        many = run(self.ours, "./many_parameters", *ONE_THREAD)
        print(f"\n`many_parameters`, 5,000, takes {many.seconds:.2f} s and {many.megabytes:.0f} MB.\n")

    def in_gradients(self) -> None:
        gradient = self.gradient("negbin_vector", 30, "-ind", self.large, *ONE_THREAD)
        for form, data in (("text", self.large), (".npy", with_binary_arrays(self.large))):
            fit = whole(self.ours, "negbin_vector", "-ind", data)
            count = statistics.median(1e3 * fit() / gradient() for _ in range(self.repeats))
            print(f"From {form}, the larger `negbin_vector` takes the time of {count:.0f} gradients.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--admb", type=Path, default=HERE.parent / "build/bin/admb", help="our admb command")
    parser.add_argument("--peer-admb", type=Path, help="ADMB 13.2's admb command")
    parser.add_argument("--stan", type=Path, help="negbin_vector/stan_math.cpp, compiled")
    parser.add_argument("--device", help="an OpenCL device to set beside the CPU, as -device names it")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        admb = options.admb.resolve()
        bench = Bench(prepare(work / "ours", admb), work / "small.dat", work / "large.dat", options.repeats)
        for file, rows in ((bench.small, 100_000), (bench.large, 1_000_000)):
            with file.open("w") as out:
                subprocess.run([sys.executable, HERE / "make_counts.py", str(rows)], stdout=out, check=True)

        print("| Workload | admb-cl | Beside | Times as fast |\n|---|---|---|---|")
        if options.stan:
            bench.beside_stan(options.stan.resolve())
        if options.peer_admb:
            peer = prepare(work / "peer", options.peer_admb.resolve())
            bench.beside_admb(peer)
            compare(
                "`admb negbin_vector`, the build",
                "s",
                lambda: run(bench.ours, admb, "negbin_vector").seconds,
                "ADMB",
                lambda: run(peer, options.peer_admb.resolve(), "-f", "negbin_vector").seconds,
                bench.repeats,
            )
        bench.beside_itself(options.device)
        bench.growth()
        bench.in_gradients()


if __name__ == "__main__":
    main()
