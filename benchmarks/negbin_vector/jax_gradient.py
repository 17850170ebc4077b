#!/usr/bin/env python3
"""Times JAX's compiled float64 value_and_grad of negbin_vector's objective on N simulated rows.

The term in the counts alone is left out, and the faster of two layouts of X counts, as a careful user would have it.
"""

import importlib
import statistics
import sys
import time
from typing import Any

jax: Any = importlib.import_module("jax")  # It is a peer, so it is not installed with the project.
jax.config.update("jax_enable_x64", True)
jnp = jax.numpy
gammaln = jax.scipy.special.gammaln


def objective(theta: Any, x: Any, y: Any) -> Any:
    beta, log_size = theta[:-1], theta[-1]
    eta = x @ beta if x.shape[0] == y.shape[0] else beta @ x
    size = jnp.exp(log_size)
    terms = gammaln(y + size) - gammaln(size) + size * log_size + y * eta - (size + y) * jnp.log(size + jnp.exp(eta))
    return -jnp.sum(terms)


def milliseconds(x: Any, y: Any) -> float:
    gradient = jax.jit(jax.value_and_grad(objective))
    theta = jnp.linspace(0.9, -0.2, 11)
    times = []
    for _ in range(200):
        start = time.perf_counter()
        jax.block_until_ready(gradient(theta, x, y))
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


rows = int(sys.argv[1])
design = jax.random.uniform(jax.random.key(1), (rows, 10), minval=-1, maxval=1).at[:, 0].set(1)
counts = jnp.floor(5 * jax.random.exponential(jax.random.key(2), (rows,)))
print(jax.devices()[0].device_kind)
print(f"gradient_ms {min(milliseconds(design, counts), milliseconds(design.T.copy(), counts)):.4f}")
