#!/usr/bin/env python3
"""Runs NUTS on one model as built by admb-cl and by ADMB, and compares effective draws per CPU second.

Each program lies in a folder with its data. Both sample with the metric of their own fit. The effective
sample sizes are the smallest of any parameter's, in bulk, by R's posterior package.
"""

import argparse
import resource
from pathlib import Path

from compare import run

SMALLEST_SIZE = """
words <- commandArgs(trailingOnly = TRUE)
file <- file(words[1], "rb")
n <- readBin(file, "integer")
draws <- matrix(readBin(file, "double", file.size(words[1]) / 8), ncol = n, byrow = TRUE)[-seq_len(words[2]), ]
cat("size", min(apply(draws, 2, posterior::ess_bulk), na.rm = TRUE), fill = TRUE)
"""


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def sample(program: Path, iterations: int, warmup: int, seed: int) -> tuple[float, float]:
    """The smallest effective sample size, and the seconds that the chain took with its warm-up."""
    flags = f"-nox -nohess -maxfn 0 -phase 1000 -hbf -nuts -mcmc {iterations} -warmup {warmup} -mcseed {seed}"
    start = cpu_seconds()
    run(program.parent, f"./{program.name}", *flags.split(), "-threads", "1")
    seconds = cpu_seconds() - start
    return run(program.parent, "Rscript", "-e", SMALLEST_SIZE, f"{program.name}.psv", warmup).number("size"), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=Path)
    parser.add_argument("peer", type=Path)
    parser.add_argument("--iterations", type=int, default=1000, help="with warm-up")
    parser.add_argument("--warmup", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    programs = (options.ours, options.peer)
    for program in programs:
        run(program.parent, f"./{program.name}", "-nox", "-hbf")
    print("| Seed | admb-cl | ADMB | Times as many a second |\n|---|---|---|---|")
    for seed in range(1, options.seeds + 1):
        (size, seconds), (its_size, its_seconds) = (
            sample(program, options.iterations, options.warmup, seed) for program in programs
        )
        ratio = size / seconds / (its_size / its_seconds)
        print(
            f"| {seed} | {size:.0f} in {seconds:.3g} s | {its_size:.0f} in {its_seconds:.3g} s | {ratio:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
