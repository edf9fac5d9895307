"""Hamiltonian Monte Carlo for the Aristoff-Bangerth problem, with a banded solve and an adjoint.

poisson64.py DATA CPU_SECONDS   prints the cells' least bulk ESS a CPU second, warm-up included
poisson64.py DRAWS              prints their least bulk ESS in a field_draws.csv of four chains
"""

import sys
import time
from collections.abc import Callable

import arviz
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg.lapack import dpbtrf, dpbtrs

Array = NDArray[np.float64]
Density = Callable[[Array], tuple[float, Array]]

ELEMENTS, SIDE, NOISE = 32, 31, 0.05
UNKNOWNS, BAND = SIDE**2, SIDE + 2


def corners(i: int, j: int) -> list[tuple[int, int, int]]:
    """The inner corners of an element, as (dx, dy, unknown)."""
    return [
        (a, b, i + a - 1 + SIDE * (j + b - 1))
        for a in (0, 1)
        for b in (0, 1)
        if 0 < i + a < ELEMENTS and 0 < j + b < ELEMENTS
    ]


def posterior(table: Array) -> Density:
    """The log density of w = log u and its gradient, for the rows (x, y, value)."""
    terms = [
        (p, q, i // 4 + 8 * (j // 4), (2 / 3, -1 / 6, -1 / 3)[abs(a - c) + abs(b - d)])
        for i in range(ELEMENTS)
        for j in range(ELEMENTS)
        for a, b, p in corners(i, j)
        for c, d, q in corners(i, j)
    ]
    row, column, cell, value = map(np.array, zip(*terms, strict=True))
    lower, place = row >= column, column * BAND + row - column
    to_band = sparse.csc_matrix((value[lower], (place[lower], cell[lower])), (BAND * UNKNOWNS, 64))
    pairs, pair = np.unique(cell * UNKNOWNS + row, return_inverse=True)
    cell_rows = sparse.csr_matrix((value, (pair, column)))
    row_cell, row_node = np.divmod(pairs, UNKNOWNS)
    weights = [
        (k, p, (1 - abs(x % 1 - a)) * (1 - abs(y % 1 - b)))
        for k, (x, y) in enumerate(table[:, :2] * ELEMENTS)
        for a, b, p in corners(int(x), int(y))
    ]
    site, node, weight = zip(*weights, strict=True)
    observe = sparse.csr_matrix((weight, (site, node)), (len(table), UNKNOWNS))
    spread, load = observe.T.tocsr(), np.full(UNKNOWNS, 10 / ELEMENTS**2)

    def density(w: Array) -> tuple[float, Array]:
        if abs(w).max() > 30:
            return -np.inf, w
        band = (to_band @ np.exp(w)).reshape(UNKNOWNS, BAND).T
        factor = dpbtrf(band, lower=1, overwrite_ab=1)[0]
        p = dpbtrs(factor, load, lower=1)[0]
        residual = (observe @ p - table[:, 2]) / NOISE
        adjoint = dpbtrs(factor, spread @ residual / NOISE, lower=1)[0]
        slope = np.exp(w) * np.bincount(row_cell, adjoint[row_node] * (cell_rows @ p))
        return -residual @ residual / 2 - (w - 4) @ (w - 4) / 8, slope - (w - 4) / 4

    return density


def sample(density: Density, budget: float) -> Array:
    """Four windows tune the step and a diagonal metric; the fifth is kept."""
    rng, w, scale, step = np.random.default_rng(1), np.zeros(64), np.full(64, 0.1), 0.1
    value, gradient = density(w)
    for window, share in enumerate((0.015, 0.035, 0.08, 0.035, 0.835)):
        end, draws = time.process_time() + share * budget, []
        while time.process_time() < end:
            p, h, x, g = rng.normal(size=64), step * rng.uniform(0.3, 1.2), w, gradient
            start = value - p @ p / 2
            for _ in range(rng.integers(1, min(int(4 / step) + 2, 400))):
                p += h / 2 * scale * g
                x = x + h * scale * p
                v, g = density(x)
                p += h / 2 * scale * g
                if not (gain := v - p @ p / 2 - start) > -100:
                    break
            chance = np.exp(min(float(gain), 0.0)) if gain > -100 else 0
            if rng.random() < chance:
                w, value, gradient = x, v, g
            draws.append(w)
            if window < 4:
                step *= np.exp((chance - 0.8) / (len(draws) + 3) ** 0.6)
        if window < 3:
            scale = np.std(draws[len(draws) // 4 :], axis=0) + 0.01
    return np.array(draws)


def least_ess(cells: Array, chains: int) -> float:
    return min(float(arviz.ess(cell.reshape(chains, -1))) for cell in cells)


if __name__ == "__main__":
    given = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
    if len(sys.argv) > 2:
        seconds = float(sys.argv[2])
        print(least_ess(sample(posterior(given), seconds).T, 1) / seconds)
    else:
        print(least_ess(given, 4))
