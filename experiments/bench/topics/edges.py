"""Edge priors on pictures

CPU time of the whole process on one thread, under default settings, which from 128 × 128 up run
to an ESS of 100. The truth is the Shepp-Logan phantom, and the prior is nonnegative total
variation unless another is named. The noise's sd is 1% of the largest datum, and the blur is a
9 × 9 Gaussian of sd 1.5 pixels. Quality is the PSNR. The peer, restore.py, is given the weight
that hibis learned, and is charged for its primal-dual iterations until they come within 0.1 dB of
their limit; it gives no band. Richardson-Lucy is stopped at its best iteration, by the truth;
beside it run two chains of 100 + 300 iterations.
"""

import csv
import math
from collections.abc import Iterator
from pathlib import Path

from harness import NO_FIGURES, THEIRS, Bench, python_peer, run
from table import Row, duration, megabytes, number, speed_up, under

# Each has a value, two semi-axes, a centre and a turn in degrees.
ELLIPSES = [
    (1, 0.69, 0.92, 0, 0, 0),
    (-0.8, 0.6624, 0.874, 0, -0.0184, 0),
    (-0.2, 0.11, 0.31, 0.22, 0, -18),
    (-0.2, 0.16, 0.41, -0.22, 0, 18),
    (0.1, 0.21, 0.25, 0, 0.35, 0),
    (0.1, 0.046, 0.046, 0, 0.1, 0),
    (0.1, 0.046, 0.046, 0, -0.1, 0),
    (0.1, 0.046, 0.023, -0.08, -0.605, 0),
    (0.1, 0.023, 0.023, 0, -0.606, 0),
    (0.1, 0.023, 0.046, 0.06, -0.605, 0),
]


def blur(bench: Bench) -> dict[str, object]:
    return {"forward.psf": bench.scratch / "psf.csv"}


def beams(angles: int) -> dict[str, object]:
    return {"forward.radon.angles": angles, "data.sigma": 0.0053**-2}


def phantom(x: float, y: float) -> float:
    total = 0.0
    for value, a, b, mid_x, mid_y, degrees in ELLIPSES:
        turn = math.radians(degrees)
        z = complex(x - mid_x, y - mid_y) * complex(math.cos(turn), -math.sin(turn))
        total += value * ((z.real / a) ** 2 + (z.imag / b) ** 2 <= 1)
    return abs(round(total, 6))


def picture(bench: Bench, side: int, peak: float = 1) -> Path:
    places = [(2 * j + 1) / side - 1 for j in range(side)]
    bench.write("truth.csv", (str(peak * phantom(x, y)) for y in places for x in places))
    bell = [math.exp(-(j**2) / 4.5) for j in range(-4, 5)]
    bench.write("psf.csv", (",".join(str(a * b / sum(bell) ** 2) for a in bell) for b in bell))
    return bench.write(
        "edges.cfg",
        [
            f"domain = {{ points = [{side}, {side}]; lower = -1; upper = 1; }};",
            'domain.boundary = "neumann";',
            'prior = { differences = "laplace"; nonnegative = true; }; data.truth = "truth.csv";',
        ],
    )


def psnr(bench: Bench, column: str) -> float:
    with (bench.out / "field.csv").open() as file:
        pairs = [(float(row[column]), float(row["truth"])) for row in csv.DictReader(file)]
    error = math.sqrt(sum((u - truth) ** 2 for u, truth in pairs) / len(pairs))
    return 20 * math.log10(max(truth for _, truth in pairs) / error)


def quality(what: str, ours: float, target: float | None, peer: str = "") -> Row:
    if target is None:
        return Row(what, f"{ours:.1f} dB", peer)
    return Row(what, f"{ours:.1f} dB", peer, target=f"≥ {target:.1f} dB", met=ours >= target)


def restore(bench: Bench, method: str) -> tuple[float, float]:
    """The peer's seconds and PSNR on the latest result's data."""
    command = [*python_peer("restore.py", "numpy", "scipy"), method, bench.out, bench.scratch]
    seconds, decibels = map(float, run(command, env=THEIRS).stdout.split())
    return seconds, decibels


def measure_total_variation(bench: Bench) -> Iterator[Row]:
    noisy_blur = blur(bench)
    noisy_blur["data.sigma"] = 0.01**-2
    jobs: list[tuple[str, int, dict[str, object], int]] = [
        ("30 angles", 128, beams(30), 15),
        ("blur", 128, noisy_blur, 15),
        ("60 angles", 256, beams(60), 90),
    ]
    for name, side, settings, most in jobs:
        config, what, small = picture(bench, side), f"{side} × {side}, {name}", side == 128
        used = bench.hibis(config, {**NO_FIGURES, **settings}, repeats=1)
        ess, mode = min(bench.ess("noise_sd"), bench.ess("tau")), psnr(bench, "mode")
        seconds, theirs = restore(bench, "primal-dual")
        peer = f"NumPy, the mode: {duration(seconds)}"
        ours = f"{duration(used.cpu)} (ESS {number(ess)})"
        yield Row(what, ours, peer, seconds / used.cpu, f"≤ {most} s", used.cpu <= most)
        yield quality("its mean", psnr(bench, "mean"), 27 if small else None)
        yield quality("its mode", mode, 31 if small else None, f"NumPy: {theirs:.1f} dB")
        two = bench.hibis(config, {**NO_FIGURES, **settings}, repeats=1, threads=2)
        yield speed_up("the same", used.wall, two.wall)
        if not small:
            yield under("its peak memory", used.peak, 1e9, megabytes)
            continue
        cpu = bench.hibis(config, {**NO_FIGURES, **settings, "sampler.method": "approximate"}).cpu
        yield Row("under `approximate`", duration(cpu), peer, seconds / cpu, "≤ 1 s", cpu <= 1)
        yield quality("its mode", psnr(bench, "mode"), mode - 1)


def measure_photons(bench: Bench) -> Iterator[Row]:
    for side, law in ((64, "laplace"), (64, "cauchy"), (128, "laplace"), (128, "cauchy")):
        settings: dict[str, object] = {"noise.distribution": "poisson", "prior.differences": law}
        settings |= {"sampler.chains": 2, "sampler.burn_in": 100, "sampler.draws": 300}
        config = picture(bench, side, 200)
        cpu = bench.hibis(config, {**settings, **NO_FIGURES, **blur(bench)}, repeats=1).cpu
        theirs = restore(bench, "richardson-lucy")[1]
        what = f"{side} × {side}, blur, up to 200 photons, `{law}`: mean, in {duration(cpu)}"
        yield quality(what, psnr(bench, "mean"), theirs, f"Richardson-Lucy: {theirs:.1f} dB")
