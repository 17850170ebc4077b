#!/usr/bin/env python3
"""Times the random-effects models beside TMB, turn and turn about, and prints Markdown tables. It needs R and TMB."""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from compare import HERE, ONE_THREAD, Outcome, run

# A template, and the size of its data.
BESIDE_TMB = (
    ("glmm_negbin", 100_000),
    ("glmm_negbin_plain", 100_000),
    ("state_space", 100_000),
    ("state_space_plain", 100_000),
    ("crossed", 100_000),
    ("sam", 100),
    ("sam", 1_000),
    ("cohorts", 300),
    ("lattice", 160),
    ("lattice", 316),
)
# The same, and then the size and the flags of a variant.
VARIANTS = (
    ("glmm_negbin", 100_000, 1_000_000, ()),
    ("state_space", 100_000, 1_000_000, ()),
    ("lattice", 50, 50, ("-centred",)),
    ("lattice", 160, 160, ("-centred",)),
    ("lattice", 160, 160, ("-contrasts",)),
)
THREADED = (("lattice", 160), ("lattice", 316))


def workload_of(template: str) -> str:
    return template.removesuffix("_plain")


def in_cpu_seconds(action: Callable[[], Outcome]) -> Outcome:
    before = os.times()
    outcome = action()
    after = os.times()
    outcome.seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return outcome


def cell(fits: list[Outcome]) -> str:
    return f"{statistics.median(fit.seconds for fit in fits):.3g} s, {fits[0].megabytes:,.0f} MB"


def print_row(label: str, first: list[Outcome], second: list[Outcome]) -> None:
    ratio = statistics.median(b.seconds / a.seconds for a, b in zip(first, second, strict=True))
    print(f"| {label} | {cell(first)} | {cell(second)} | {ratio:.2f} |", flush=True)


class Bench:
    def __init__(self, folder: Path, admb: Path, repeats: int) -> None:
        self.folder, self.admb, self.repeats = folder, admb, repeats
        self.built: set[str] = set()
        shutil.copytree(HERE, folder, dirs_exist_ok=True)

    def data(self, template: str, size: int) -> Path:
        workload = workload_of(template)
        file = self.folder / workload / f"{size}.dat"
        if not file.exists():
            maker = "make_mixed_counts.py" if workload in ("glmm_negbin", "state_space") else "make_data.py"
            file.write_bytes(subprocess.check_output([sys.executable, HERE / maker, workload, str(size)]))
        return file

    def prepare(self, template: str, size: int, *flags: object) -> Callable[[], Outcome]:
        data = self.data(template, size)
        if template not in self.built:
            run(data.parent, self.admb, "-f", template)
            self.built.add(template)
        return lambda: run(data.parent, f"./{template}", "-ind", data, *flags)

    def beside_tmb(self, templates: list[str], size: int) -> None:
        """The templates are forms of one workload."""
        workload, data = workload_of(templates[0]), self.data(templates[0], size)
        run(self.folder, "Rscript", "tmb.R")
        peer: list[Outcome] = []
        ours: dict[str, list[Outcome]] = {template: [] for template in templates}
        for _ in range(self.repeats):
            peer.append(run(self.folder, "Rscript", "tmb.R", workload, data))
            peer[-1].seconds = peer[-1].number("seconds")
            for template, fits in ours.items():
                fits.append(in_cpu_seconds(self.prepare(template, size, *ONE_THREAD)))
                objective = float((data.parent / f"{template}.par").read_text().split()[10])
                if not math.isclose(objective, peer[-1].number("objective"), rel_tol=1e-8, abs_tol=1e-4):
                    sys.exit(f"{template} ends at {objective}, but TMB prints:\n{peer[-1].printed}")
        for template, fits in ours.items():
            print_row(f"`{template}`, {size:,}", fits, peer)

    def variant(self, template: str, size: int, other_size: int, flags: tuple[str, ...]) -> None:
        plain = self.prepare(template, size, *ONE_THREAD)
        other = self.prepare(template, other_size, *ONE_THREAD, *flags)
        pairs = [(in_cpu_seconds(plain), in_cpu_seconds(other)) for _ in range(self.repeats)]
        change = f"`{' '.join(flags)}`" if flags else f"{other_size:,}"
        print_row(f"`{template}`, {size:,}; with {change}", [pair[0] for pair in pairs], [pair[1] for pair in pairs])

    def threads(self, template: str, size: int) -> None:
        two, one = (self.prepare(template, size, "-threads", count, "-device", "cpu") for count in (2, 1))
        pairs = [(two(), one()) for _ in range(self.repeats)]
        print_row(f"`{template}`, {size:,}", [pair[0] for pair in pairs], [pair[1] for pair in pairs])


def print_heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n" + "|---" * len(columns) + "|")


def main() -> None:
    tables = ("tmb", "variants", "threads")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--admb", type=Path, default=HERE.parent / "build/bin/admb", help="our admb command")
    parser.add_argument("--keep", type=Path, help="a folder to work in, where TMB's compiled models stay")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD", help="leave out the other workloads")
    options = parser.parse_args()
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", OMP_THREAD_LIMIT="1")

    def is_wanted(template: str) -> bool:
        return options.only is None or workload_of(template) in options.only

    with tempfile.TemporaryDirectory() as name:
        bench = Bench((options.keep or Path(name)).resolve(), options.admb.resolve(), options.repeats)
        if "tmb" in options.tables:
            print_heading("Workload, N", "admb-cl", "TMB", "Times as fast")
            forms: dict[tuple[str, int], list[str]] = {}
            for template, size in BESIDE_TMB:
                forms.setdefault((workload_of(template), size), []).append(template)
            for (workload, size), templates in forms.items():
                if is_wanted(workload):
                    bench.beside_tmb(templates, size)
        if "variants" in options.tables:
            print_heading("Workload, N", "Plain", "Variant", "Times as long")
            for template, size, other_size, flags in VARIANTS:
                if is_wanted(template):
                    bench.variant(template, size, other_size, flags)
        if "threads" in options.tables:
            print_heading("Workload, N", "Two threads", "One", "Times as fast")
            for template, size in THREADED:
                if is_wanted(template):
                    bench.threads(template, size)


if __name__ == "__main__":
    main()
