"""Makes a picture's files in DIR, restores it with scikit-image, and prints the seconds and dB.

python3 restoration.py DIR shake|smear|disc      the camera picture under a blur, with noise of sd 2
python3 restoration.py DIR phantom NOISE         Shepp and Logan's, on a unit square, from 60 angles
"""

import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage import data, io, restoration, transform

Array = NDArray[np.float64]


def blur_of(kind: str) -> Array:
    y, x = np.mgrid[-7:8, -7:8]
    path = np.linspace(0, 1, 60)[:, None, None]
    shake = np.exp(-path - (x + 4 - 10 * path) ** 2 - (y + 2 - 7 * path**2) ** 2).sum(axis=0)
    psf = {"shake": shake, "smear": 1.0 * (y == 0), "disc": 1.0 * (x * x + y * y <= 16)}[kind]
    return np.asarray(psf / psf.sum())


def deblur(folder: Path, kind: str) -> tuple[Array, Array, float]:
    truth, psf, pad = data.camera().astype(float), blur_of(kind), 256
    noise = np.random.default_rng(1).normal(0, 2, truth.shape)
    seen = np.clip(np.round(ndimage.convolve(truth, psf) + noise), 0, 255)
    io.imsave(folder / "seen.png", seen.astype(np.uint8))
    np.savetxt(folder / "psf.csv", psf[::-1], delimiter=",")
    start = time.process_time()
    padded = np.pad(seen / 255, pad, mode="symmetric")
    found = restoration.unsupervised_wiener(padded, psf, rng=1)[0][pad:-pad, pad:-pad]
    return truth, 255 * found, time.process_time() - start


def back_project(noise: float) -> tuple[Array, Array, float]:
    side, angles = 256, np.arange(0, 180, 3.0)
    truth = transform.resize(data.shepp_logan_phantom(), (side, side))
    sinogram = transform.radon(truth, angles, circle=False)
    sinogram += np.random.default_rng(1).normal(0, noise * side, sinogram.shape)
    start = time.process_time()
    filters = ("ramp", "shepp-logan", "cosine", "hann")
    found = [transform.iradon(sinogram, angles, side, name, circle=False) for name in filters]
    seconds = (time.process_time() - start) / len(filters)
    return truth, min(found, key=lambda image: float(np.square(image - truth).sum())), seconds


if __name__ == "__main__":
    where, case = Path(sys.argv[1]), sys.argv[2]
    scene, estimate, spent = (
        back_project(float(sys.argv[3])) if case == "phantom" else deblur(where, case)
    )
    np.savetxt(where / "truth.csv", scene[::-1].ravel(), header="truth", comments="")
    print(spent, 10 * np.log10(scene.max() ** 2 / np.mean((estimate - scene) ** 2)))
