"""python3 sphere_sets.py TASK SIZE      prints the CPU seconds that NumPy and SciPy take

The tasks are those of sphere_sets.c.
"""

import math
import sys
import time

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, eigvals
from scipy.spatial.distance import cdist, pdist

Array = NDArray[np.float64]
rng = np.random.default_rng(1)


def complex_normals(*shape: int) -> NDArray[np.complex128]:
    return rng.standard_normal((*shape, 2)).view(np.complex128)[..., 0]


def normalised(x: Array) -> Array:
    return np.asarray(x / np.linalg.norm(x, axis=1, keepdims=True))


def spherical_ensemble(n: int) -> None:
    eigvals(complex_normals(n, n), complex_normals(n, n))


def elliptic_zeros(n: int) -> None:
    np.roots(complex_normals(n + 1) * [math.sqrt(math.comb(n, k)) for k in range(n + 1)])


def weyl_sums(x: Array, t: int) -> tuple[float, Array, Array]:
    """The squared Weyl sums up to degree t, and the derivatives K' and K'' of their kernel."""
    u = x @ x.T
    before, p = np.ones_like(u), u
    slopes, curves = [np.zeros_like(u), np.ones_like(u)], [np.zeros_like(u), np.zeros_like(u)]
    total, first, second = 0.0, np.zeros_like(u), np.zeros_like(u)
    for degree in range(1, t + 1):
        weight = 2 * degree + 1
        total += weight * float(p.mean())
        first += weight * slopes[1]
        second += weight * curves[1]
        curves = [curves[1], curves[0] + weight * slopes[1]]
        slopes = [slopes[1], slopes[0] + weight * p]
        before, p = p, (weight * u * p - degree * before) / (degree + 1)
    return total, first, second


def t_design(t: int) -> None:
    """Levenberg-Marquardt in the tangent planes, from a shaken spiral of as many points as ours."""
    n = math.ceil(1.05 * math.ceil(((t + 1) ** 2 + 2) / 2)) + 2
    z, turn = 1 - (2 * np.arange(n) + 1) / n, np.arange(n) * math.pi * (3 - math.sqrt(5))
    x = np.column_stack([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z])
    x = normalised(x + rng.standard_normal((n, 3)) / math.sqrt(n))
    damping, (residual, first, second) = 0.01, weyl_sums(x, t)
    for _ in range(1000):
        east = normalised(np.cross(x, [0.0, 0.0, 1.0]))
        tangents = np.vstack([east, np.cross(x, east)])
        along = tangents @ x.T
        gradient = (np.tile(first, (2, 1)) * along).sum(axis=1)
        pairs = np.tile(along, (1, 2))
        normal = np.tile(second, (2, 2)) * pairs * pairs.T
        normal += np.tile(first, (2, 2)) * (tangents @ tangents.T)
        normal[np.diag_indices(2 * n)] += damping * normal.diagonal().mean()
        step = cho_solve(cho_factor(normal), -gradient)[:, None] * tangents
        moved = normalised(x + step[:n] + step[n:])
        trial = weyl_sums(moved, t)
        if trial[0] < 1e-12:
            return
        if trial[0] < residual:
            x, damping, (residual, first, second) = moved, max(damping / 3, 1e-10), trial
        else:
            damping *= 4
    sys.exit("The search for a design stalled.")


def scores(n: int) -> None:
    """Each pair once, in tiles that stay in the cache."""
    x, tile = normalised(rng.standard_normal((n, 3))), 256
    sums, least = np.zeros(3), math.inf
    for i in range(0, n, tile):
        for j in range(i, n, tile):
            r = cdist(x[i : i + tile], x[j : j + tile]) if j > i else pdist(x[i : i + tile])
            sums += [r.sum(), (1 / r).sum(), np.log(r).sum()]
            least = r.min(initial=least)


TASKS = {task.__name__: task for task in (spherical_ensemble, elliptic_zeros, t_design, scores)}
start = time.process_time()
TASKS[sys.argv[1]](int(sys.argv[2]))
print(time.process_time() - start)
