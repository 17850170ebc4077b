#!/usr/bin/env python3
"""Times the random-effects models beside TMB, turn and turn about, and prints a Markdown table. It needs R and TMB."""

import argparse
import math
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import HERE, ONE_THREAD, Outcome, run


def seconds(fits: list[Outcome]) -> float:
    return statistics.median(fit.seconds for fit in fits)


def cell(fits: list[Outcome]) -> str:
    return f"{seconds(fits):.3g} s, {fits[0].megabytes:,.0f} MB"


def measure(folder: Path, model: str, admb: Path, repeats: int) -> None:
    shutil.copytree(HERE / model, folder, dirs_exist_ok=True)
    for name, rows in (("small.dat", 100_000), ("large.dat", 1_000_000)):
        with (folder / name).open("w") as out:
            subprocess.run([sys.executable, HERE / "make_mixed_counts.py", model, str(rows)], stdout=out, check=True)
    run(folder, "Rscript", HERE / "tmb.R", model)
    small: dict[str, list[Outcome]] = {model: [], f"{model}_plain": []}
    for program in small:
        run(folder, admb, "-f", program)

    peer = []
    for _ in range(repeats):
        peer.append(run(folder, "Rscript", HERE / "tmb.R", model, "small.dat"))
        peer[-1].seconds = peer[-1].number("seconds")
        for program, fits in small.items():
            fits.append(run(folder, f"./{program}", "-ind", "small.dat", *ONE_THREAD))
            objective = float((folder / f"{program}.par").read_text().split()[10])
            if not math.isclose(objective, peer[-1].number("objective"), rel_tol=1e-8):
                sys.exit(f"{program} ends at {objective}, but TMB prints:\n{peer[-1].printed}")
    for program, fits in small.items():
        ratio = statistics.median(theirs.seconds / ours.seconds for ours, theirs in zip(fits, peer, strict=True))
        large = [run(folder, f"./{program}", "-ind", "large.dat", *ONE_THREAD)]
        growth = seconds(large) / seconds(fits)
        print(f"| `{program}` | {cell(fits)} | {cell(peer)} | {ratio:.1f} | {cell(large)} | {growth:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--admb", type=Path, default=HERE.parent / "build/bin/admb", help="our admb command")
    parser.add_argument("--keep", type=Path, help="a folder to work in, where TMB's compiled models stay")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Whole fit | N = 100,000 | TMB | Times as fast | N = 1,000,000 | Times as long |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as name:
        for model in ("glmm_negbin", "state_space"):
            measure((options.keep or Path(name)) / model, model, options.admb.resolve(), options.repeats)


if __name__ == "__main__":
    main()
