#!/usr/bin/env python3
"""Writes N simulated counts for glmm_negbin or state_space, as a .dat file, to standard output.

Usage: make_mixed_counts.py MODEL N
"""

import math
import random
import sys
from collections.abc import Callable


def normal(rng: random.Random) -> float:
    # Only random() is promised to give the same stream in every Python version.
    radius = math.sqrt(-2.0 * math.log(1.0 - rng.random()))
    return radius * math.cos(2.0 * math.pi * rng.random())


def count(rng: random.Random, mass: float, ratio: Callable[[int], float]) -> int:
    """Inverts a distribution function, given the mass at 0 and the ratio of the mass at k + 1 to that at k."""
    left, k = rng.random() - mass, 0
    while left > 0.0 and mass > 0.0:
        mass *= ratio(k)
        left -= mass
        k += 1
    return k


def negative_binomial(rng: random.Random, mean: float, size: float) -> int:
    q = mean / (mean + size)
    return count(rng, (1.0 - q) ** size, lambda k: q * (k + size) / (k + 1))


def poisson(rng: random.Random, mean: float) -> int:
    return count(rng, math.exp(-mean), lambda k: mean / (k + 1))


def glmm_negbin(n: int) -> None:
    """Groups of 10 rows, each a count and its covariates."""
    slopes = [0.30, -0.25, 0.20, -0.15, 0.10, -0.05, 0.0, 0.05, -0.10, 0.15]
    rng = random.Random(20011)
    print(n // 10, 10, len(slopes))
    for _ in range(n // 10):
        effect = 0.6 * normal(rng)
        for _ in range(10):
            x = [round(normal(rng), 3) for _ in slopes]
            print(negative_binomial(rng, math.exp(1.0 + effect + sum(b * v for b, v in zip(slopes, x))), 2.0), *x)


def state_space(n: int) -> None:
    """Poisson counts whose log mean is a constant plus a stationary AR(1) state."""
    phi, step_sd = 0.8, 0.3
    rng = random.Random(20012)
    print(n)
    state = step_sd / math.sqrt(1.0 - phi * phi) * normal(rng)
    for _ in range(n):
        print(poisson(rng, math.exp(1.5 + state)))
        state = phi * state + step_sd * normal(rng)


{"glmm_negbin": glmm_negbin, "state_space": state_space}[sys.argv[1]](int(sys.argv[2]))
