"""restore.py METHOD RESULT FOLDER: restores the picture of a hibis result from its data.

The domain is [-1, 1]^2, and a blur is FOLDER/psf.csv, even and with mirrored edges. Prints the CPU
seconds of the iterations that were needed, and the PSNR.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage, sparse

Array = Any
Map = Callable[[Array], Array]


def projector(side: int, offsets: Array, angles: Array) -> tuple[Map, Map]:
    """The length of a line within a pixel is a trapezoid in its distance from the centre."""
    h, places = 2 / side, (2 * np.arange(side) + 1) / side - 1
    x, y = (axis.ravel() for axis in np.meshgrid(places, places))
    count, step, blocks = np.sum(angles == angles[0]), offsets[1] - offsets[0], []
    for angle in np.radians(angles[::count]):
        c, s = np.cos(angle), np.sin(angle)
        long, short = max(abs(c), abs(s)), max(min(abs(c), abs(s)), 1e-12)
        along = x * c + y * s
        rows = np.rint((along - offsets[0]) / step).astype(int) + np.arange(-1, 2)[:, None]
        away = abs(offsets[0] + rows * step - along) / h
        lengths = h / long * np.clip(((long + short) / 2 - away) / short, 0, 1)
        kept = (lengths > 0) & (rows >= 0) & (rows < count)
        where = (rows[kept], np.nonzero(kept)[1])
        blocks.append(sparse.csr_matrix((lengths[kept], where), shape=(count, side * side)))
    matrix = sparse.vstack(blocks).tocsr()
    transposed = matrix.T.tocsr()
    return lambda u: matrix @ u.ravel(), lambda r: (transposed @ r).reshape(side, side)


def blur(side: int, psf: Array) -> tuple[Map, Map]:
    def apply(u: Array) -> Array:
        return ndimage.convolve(u.reshape(side, side), psf, mode="reflect")

    return lambda u: apply(u).ravel(), apply


def primal_dual(forward: Map, back: Map, y: Array, weight: float) -> Iterator[Array]:
    """The least |K u - y|^2 / 2 + weight |D u|_1 over u >= 0, by Pock and Chambolle (2011)."""
    u = ahead = np.zeros_like(back(y))
    balance = 30 * weight  # Roughly the size of the duals beside that of u.
    sums = forward(u + 1)
    gain = 4 * balance / back(np.ones_like(y)).mean()
    data_step = gain / np.maximum(sums, 1e-12)
    step = 1 / (gain * back(np.ones_like(y)) + 4 * balance)
    p, q = np.zeros_like(y), [np.diff(u, axis=axis) for axis in (0, 1)]
    while True:
        p = (p + data_step * (forward(ahead) - y)) / (1 + data_step)
        slope = back(p)
        for axis in (0, 1):
            q[axis] = np.clip(q[axis] + balance / 2 * np.diff(ahead, axis=axis), -weight, weight)
            slope -= np.diff(q[axis], axis=axis, prepend=0, append=0)
        before, u = u, np.maximum(u - step * slope, 0)
        ahead = 2 * u - before
        yield u


def richardson_lucy(forward: Map, back: Map, y: Array) -> Iterator[Array]:
    u = np.full_like(back(y), y.mean())
    while True:
        u = u * back(y / np.maximum(forward(u), 1e-12))
        yield u


def main() -> None:
    method, result, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    data: Array = np.genfromtxt(result / "data.csv", delimiter=",", names=True)
    field: Array = np.genfromtxt(result / "field.csv", delimiter=",", names=True)
    truth = field["truth"]
    side, y = round(truth.size**0.5), data["value"]
    if "angle" in (data.dtype.names or ()):
        forward, back = projector(side, data["offset"], data["angle"])
    else:
        forward, back = blur(side, np.loadtxt(folder / "psf.csv", delimiter=","))
    if method == "primal-dual":
        found = json.loads((result / "summary.json").read_text())["parameters"]
        weight = found["noise_sd"]["q50"] ** 2 / found["tau"]["q50"]
        steps = islice(primal_dual(forward, back, y, weight), 1500)
    else:
        steps = islice(richardson_lucy(forward, back, y), 300)
    start, times, psnr = time.process_time(), [], []
    for u in steps:
        times.append(time.process_time() - start)
        psnr.append(20 * np.log10(truth.max() / np.sqrt(np.mean((u.ravel() - truth) ** 2))))
    unsettled = np.nonzero(abs(np.array(psnr) - psnr[-1]) > 0.1)[0]
    last = unsettled[-1] + 1 if method == "primal-dual" else np.argmax(psnr)
    print(times[last], psnr[last])


if __name__ == "__main__":
    main()
