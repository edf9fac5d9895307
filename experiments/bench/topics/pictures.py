"""Pictures under a Gaussian prior

The whole process with default settings and no figures. scikit-image is charged its call alone, and
gives no band. Its `unsupervised_wiener` gets the picture mirrored to twice its size, as the scene
itself is; back-projection gets a sinogram of its own with the same noise, and the best of four
filters. Quality is the peak signal-to-noise ratio.
"""

import csv
import math
from collections.abc import Iterator

from harness import NO_FIGURES, THEIRS, Bench, python_peer, run
from table import Row, duration, megabytes, speed_up, under

NOISE = 0.0016  # Of a line integral: about 1% of a usual one.


def decibels(bench: Bench, peak: float) -> float:
    with (bench.out / "field.csv").open() as ours, (bench.scratch / "truth.csv").open() as truth:
        rows = zip(csv.DictReader(ours), csv.DictReader(truth), strict=True)
        squares = math.fsum((float(a["mean"]) - float(b["truth"])) ** 2 for a, b in rows)
    return 10 * math.log10(peak**2 * bench.summary()["unknowns"] / squares)


def compare(bench: Bench, what: str, case: list[object], config: str) -> Iterator[Row]:
    peer = python_peer("restoration.py", "numpy", "scipy", "skimage")
    seconds, theirs = map(float, run([*peer, bench.scratch, *case], env=THEIRS).stdout.split())
    file = bench.write("case.cfg", [config])
    used, two = (bench.hibis(file, NO_FIGURES, repeats=1, threads=count) for count in (1, 2))
    peak, most_seconds, most_bytes = (1, 60, 1e9) if "phantom" in case else (255, 20, 5e8)
    ours, met = decibels(bench, peak), used.cpu <= most_seconds
    timed = f"scikit-image: {duration(seconds)}"
    yield Row(what, duration(used.cpu), timed, seconds / used.cpu, f"≤ {most_seconds} s", met)
    yield Row("its quality", f"{ours:.1f} dB", f"{theirs:.1f} dB", None, "above", ours > theirs)
    yield under("its peak memory", used.peak, most_bytes, megabytes)
    yield speed_up("the same", used.wall, two.wall)


def measure_blurs(bench: Bench) -> Iterator[Row]:
    config = 'data.file = "seen.png"; forward.psf = "psf.csv";'
    names = {"shake": "a curved shake", "smear": "a smear of 15 pixels", "disc": "out of focus"}
    for kind, name in names.items():
        yield from compare(bench, f"512 × 512, {name}", [kind], config)


def measure_tomography(bench: Bench) -> Iterator[Row]:
    config = "domain.points = [256, 256]; forward.radon.angles = 60;"
    config += f'data = {{ truth = "truth.csv"; sigma = {NOISE**-2:.1f}; }};'
    yield from compare(bench, "256 × 256 from 60 angles", ["phantom", NOISE], config)
