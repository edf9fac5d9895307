"""An exact scale-mixture Gibbs sampler for a Laplace prior on differences, in NumPy.

python3 laplace.py DATA.csv ITERATIONS      prints effective draws of tau a CPU second

The model is that of configs/edges.cfg, with 1/x hyperpriors on both scales.
"""

import sys
import time

import arviz
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular

Array = NDArray[np.float64]


def blur(n: int, width: float = 0.015) -> Array:
    k = np.arange(1, n + 1)
    modes = np.sqrt(2 / (n + 1)) * np.sin(np.outer(k, k) * np.pi / (n + 1))
    a = (2 * n * np.sin(k * np.pi / (2 * n + 2))) ** 2
    return np.asarray(modes * np.exp(-a * width**2 / 2) @ modes)


def sample(forward: Array, y: Array, rng: Generator, iterations: int) -> Array:
    n = len(y)
    gram, pull, i = forward.T @ forward, forward.T @ y, np.arange(n)
    sigma, weights, taus = 1.0, np.ones(n + 1), np.empty(iterations)
    for step in range(iterations):
        q = sigma * gram
        q[i, i] += weights[:-1] + weights[1:]
        q[i[1:], i[:-1]] -= weights[1:-1]
        root = cholesky(q, lower=True, overwrite_a=True, check_finite=False)
        z = solve_triangular(root, sigma * pull, lower=True, check_finite=False)
        z += rng.standard_normal(n)
        u = solve_triangular(root, z, lower=True, trans="T", check_finite=False)
        residual, jumps = y - forward @ u, np.abs(np.diff(u, prepend=0, append=0))
        sigma = rng.gamma(n / 2) / (float(residual @ residual) / 2)
        tau = taus[step] = jumps.sum() / rng.gamma(n)
        weights = rng.wald(tau / jumps, 1) / tau**2
    return taus


if __name__ == "__main__":
    data = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)[:, -1]
    matrix, count = blur(len(data)), int(sys.argv[2])
    start = time.process_time()
    chain = sample(matrix, data, np.random.default_rng(1), count)
    seconds = time.process_time() - start
    print(float(arviz.ess(chain[None, count // 20 :])) / seconds)
