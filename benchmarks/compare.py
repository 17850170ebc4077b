#!/usr/bin/env python3
"""Times the benchmark models beside their peers, turn and turn about, and prints each ratio as a Markdown table.

docs/performance.md says how to get the peers. Without one, its rows are left out.
"""

import argparse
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
from pathlib import Path

HERE = Path(__file__).resolve().parent
MODELS = ("negbin_vector", "negbin_loop", "catch_at_age")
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
        shutil.copytree(HERE / model, folder, dirs_exist_ok=True)
        run(folder, admb, "-f", model)
    return folder


def compare(label: str, unit: str, ours: Measure, peer_name: str, peer: Measure, repeats: int) -> None:
    pairs = [(ours(), peer()) for _ in range(repeats)]
    mine, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
    ratio = statistics.median(b / a for a, b in pairs)
    print(f"| {label} | {mine:.3g} {unit} | {peer_name} {theirs:.3g} {unit} | {ratio:.2f} |", flush=True)


def admb_gradient_ms(folder: Path, model: str, *flags: object) -> float:
    """ADMB has no -bench, so this is the time that further evaluations add to a last phase which cannot converge."""
    short, long = (
        run(
            folder,
            f"./{model}",
            "-nox",
            "-nohess",
            "-display",
            2,
            "-phase",
            99,
            "-crit",
            "1e-30",
            "-maxfn",
            limit,
            *flags,
        )
        for limit in (3, 300)
    )
    return (
        1e3
        * (long.seconds - short.seconds)
        / (long.number("function evaluation") - short.number("function evaluation"))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--admb", type=Path, default=HERE.parent / "build/bin/admb", help="our admb command")
    parser.add_argument("--peer-admb", type=Path, help="ADMB 13.2's admb command")
    parser.add_argument("--stan", type=Path, help="negbin_vector/stan_math.cpp, compiled")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    repeats: int = options.repeats

    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        small, large = work / "small.dat", work / "large.dat"
        for file, rows in ((small, 100_000), (large, 1_000_000)):
            with file.open("w") as out:
                subprocess.run([sys.executable, HERE / "make_counts.py", str(rows)], stdout=out, check=True)
        ours = prepare(work / "ours", options.admb.resolve())

        def gradient(model: str, count: int, *flags: object, threads: int = 1) -> Measure:
            return lambda: run(ours, f"./{model}", "-bench", count, "-threads", threads, *flags).number("gradient_ms")

        def whole(folder: Path, model: str, *flags: object) -> Measure:
            return lambda: run(folder, f"./{model}", "-nox", "-threads", 1, *flags).seconds

        print("| Workload | admb-cl | Beside | Times as fast |\n|---|---|---|---|")
        one_thread = gradient("negbin_vector", 15, "-ind", large)
        label = "`negbin_vector`, N = 1,000,000, one gradient"
        if options.stan:
            compare(
                label,
                "ms",
                one_thread,
                "Stan Math",
                lambda: run(work, options.stan.resolve(), large).number("gradient_ns_per_observation"),
                repeats,
            )
        compare(
            f"{label}, two threads",
            "ms",
            gradient("negbin_vector", 15, "-ind", large, threads=2),
            "one thread",
            one_thread,
            repeats,
        )
        if options.peer_admb:
            peer = prepare(work / "peer", options.peer_admb.resolve())
            for model in ("negbin_vector", "negbin_loop"):
                compare(
                    f"`{model}`, N = 100,000, whole process",
                    "s",
                    whole(ours, model, "-ind", small),
                    "ADMB",
                    whole(peer, model, "-ind", small),
                    repeats,
                )
            compare(
                "`catch_at_age`, one gradient",
                "ms",
                gradient("catch_at_age", 300),
                "ADMB",
                lambda: admb_gradient_ms(peer, "catch_at_age"),
                repeats,
            )
            compare(
                "`catch_at_age`, whole process",
                "s",
                whole(ours, "catch_at_age"),
                "ADMB",
                whole(peer, "catch_at_age"),
                repeats,
            )
            compare(
                "`admb negbin_vector`",
                "s",
                lambda: run(ours, options.admb.resolve(), "negbin_vector").seconds,
                "ADMB",
                lambda: run(peer, options.peer_admb.resolve(), "-f", "negbin_vector").seconds,
                repeats,
            )

        fit = run(ours, "./negbin_vector", "-threads", 1, "-ind", large)
        objective = (ours / "negbin_vector.par").read_text().split()[10]
        print(f"\nThe whole fit at N = 1,000,000: objective {objective}, {fit.seconds:.2f} s, {fit.megabytes:.0f} MB.")
        checked = whole(ours, "negbin_vector", "-ind", large)
        unchecked = whole(ours, "negbin_vector", "-ind", large, "-dercheck", "off")
        share = statistics.median(1 - unchecked() / checked() for _ in range(repeats))
        print(f"The derivative check takes {share:.1%} of it.")
        reading = statistics.median(
            run(ours, "./negbin_vector", "-noest", "-ind", large).seconds for _ in range(repeats)
        )
        print(f"Reading its {large.stat().st_size / 1e6:.0f} MB data file takes {reading:.2f} s.")


if __name__ == "__main__":
    main()
