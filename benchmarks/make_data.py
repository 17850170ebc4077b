#!/usr/bin/env python3
"""Writes simulated data for one of the WORKLOADS below, as a .dat file, to standard output.

Usage: make_data.py WORKLOAD N
"""

import math
import random
import sys
from collections.abc import Iterable

rng = random.Random(1)


def poisson(mean: float) -> int:
    """Counts the arrivals of a Poisson process."""
    count, total = 0, rng.expovariate(1)
    while total < mean:
        count, total = count + 1, total + rng.expovariate(1)
    return count


def show(values: Iterable[float]) -> None:
    print(" ".join(f"{x:.7g}" for x in values))


def lattice(side: int) -> None:
    """Counts in each cell of a square, whose log mean is a sum of random waves."""
    waves = [(rng.gauss(0, 0.25), rng.gauss(0, 0.25), rng.uniform(0, 6.3)) for _ in range(40)]
    print(side)
    for i in range(side):
        field = (0.16 * sum(math.cos(a * i + b * j + phase) for a, b, phase in waves) for j in range(side))
        show(poisson(math.exp(1 + level)) for level in field)


def crossed(rows: int) -> None:
    """Each row is a count at a random site by a random observer."""
    of_sites = [rng.gauss(0, 0.6) for _ in range(rows // 10)]
    of_observers = [rng.gauss(0, 0.3) for _ in range(rows // 100)]
    sites = [rng.randrange(len(of_sites)) for _ in range(rows)]
    observers = [rng.randrange(len(of_observers)) for _ in range(rows)]
    covariates = [rng.gauss(0, 1) for _ in range(rows)]
    print(rows, len(of_sites), len(of_observers))
    show(i + 1 for i in sites)
    show(i + 1 for i in observers)
    show(covariates)
    show(
        poisson(math.exp(0.5 + 0.3 * x + of_sites[i] + of_observers[j]))
        for x, i, j in zip(covariates, sites, observers)
    )


def sam(years: int) -> None:
    """Log catches and log indices at age, where fishing mortality takes steps that are correlated between ages."""
    ages = range(10)
    log_n, log_f = [8 - 0.5 * a for a in ages], [0.0 for _ in ages]
    catches, indices = [], []
    for _ in range(years):
        step = rng.gauss(0, 0.15)
        for a in ages:
            log_f[a] = 0.9 * log_f[a] + step
            step = 0.8 * step + 0.6 * rng.gauss(0, 0.15)
        z = [0.2 + math.exp(x - 1.3) for x in log_f]
        caught = [log_f[a] - 1.3 + math.log((1 - math.exp(-z[a])) / z[a]) + log_n[a] for a in ages]
        catches.append([x + rng.gauss(0, 0.15) for x in caught])
        indices.append([log_n[a] - 3 - 0.5 * z[a] + rng.gauss(0, 0.3) for a in ages])
        left = [log_n[a] - z[a] for a in ages]
        left[-2] = math.log(math.exp(left[-2]) + math.exp(left[-1]))
        log_n = [rng.gauss(8, 0.6)] + [x + rng.gauss(0, 0.12) for x in left[:-1]]
    print(years, len(ages))
    for row in catches + indices:
        show(row)


def cohorts(years: int) -> None:
    """Log catches at age and one log index, from a stock with Beverton-Holt recruitment."""
    ages, most_recruits = range(15), math.exp(7.5)
    n = [most_recruits * math.exp(-0.4 * a) for a in ages]
    catches, index = [], []
    for _ in range(years):
        spawners = sum(n[3:])
        n[0] = most_recruits * math.exp(rng.gauss(0, 0.5)) * spawners / (spawners + 0.05 * most_recruits)
        full = 0.2 * math.exp(rng.gauss(0, 0.3))
        f = [full / (1 + math.exp(3.5 - a - 1)) for a in ages]
        left = [n[a] * math.exp(-f[a] - 0.2) for a in ages]
        catches.append([math.log(f[a] / (f[a] + 0.2) * (n[a] - left[a])) + rng.gauss(0, 0.25) for a in ages])
        index.append(math.log(sum(n)) - 1 + rng.gauss(0, 0.2))
        n = [0.0, *left[:-2], left[-2] + left[-1]]
    print(years, len(ages))
    for row in [*catches, index]:
        show(row)


def robust_rows(rows: int) -> None:
    """An exponential curve with an offset, and errors of which one in ten is wild."""
    print(rows)
    for _ in range(rows):
        x, offset = rng.uniform(0, 3), rng.gauss(0, 1)
        show([x, offset, 1 + 2 * math.exp(0.5 * x) + offset + rng.gauss(0, 5 if rng.random() < 0.1 else 0.7)])


def many_parameters(levels: int) -> None:
    """Ten counts for each step of an autoregressive log mean."""
    print(levels)
    level = 0.0
    for _ in range(levels):
        level = 0.99 * level + rng.gauss(0, 0.1)
        show(poisson(math.exp(1 + level)) for _ in range(10))


WORKLOADS = {maker.__name__: maker for maker in (lattice, crossed, sam, cohorts, robust_rows, many_parameters)}
WORKLOADS[sys.argv[1]](int(sys.argv[2]))
