"""Images and edges

CPU time of the whole process on one thread, burn-in included. The picture is simulated, and blurred
by an 11 × 11 comet that no transform diagonalises. The steps are those of `configs/edges.cfg`; the
peer, laplace.py, is an exact scale-mixture sampler on the same data and is charged its loop alone.
"""

import math
from collections.abc import Iterator
from pathlib import Path

from harness import NO_FIGURES, THEIRS, Bench, python_peer, self_timed
from table import Row, at_least, at_most, duration, megabytes, number, rate, under

EDGES = Path("configs/edges.cfg")


def comet(x: int, y: int) -> float:
    path = (step / 30 for step in range(30))
    return sum(math.exp(-1.5 * t - (x + 2 - 6 * t) ** 2 - (y + 1 - 4 * t * t) ** 2) for t in path)


def picture(bench: Bench, side: int) -> Path:
    reach = range(-5, 6)
    total = sum(comet(x, y) for x in reach for y in reach)
    bench.write("comet.csv", (",".join(str(comet(x, y) / total) for x in reach) for y in reach))
    truth = "((x - 0.4)^2 + (y - 0.6)^2 < 0.08) + 0.3 * (sin(40 * x * y) > 0)"
    return bench.write(
        "picture.cfg",
        [
            f'domain = {{ points = [{side}, {side}]; boundary = "neumann"; }};',
            'forward = { psf = "comet.csv"; }; prior = { precision = "A"; };',
            f'data = {{ truth = "{truth}"; sigma = 1e4; }};',
        ],
    )


def chains(count: int, burn_in: int, draws: int) -> dict[str, object]:
    return {"sampler.chains": count, "sampler.burn_in": burn_in, "sampler.draws": draws}


def measure_deblurring(bench: Bench) -> Iterator[Row]:
    for settings in ({}, {"sampler.backend": "iterative", **chains(2, 50, 200)}):
        cpu = bench.hibis(picture(bench, 128), {**NO_FIGURES, **settings}, repeats=1).cpu
        pace = 60 * min(bench.ess("noise_sd"), bench.ess("tau")) / cpu
        what = f"128 × 128, {bench.summary()['backend']}, least ESS a minute"
        yield Row(what, f"{number(pace)} ({duration(cpu)})", target="≥ 100", met=pace >= 100)


def measure_memory(bench: Bench) -> Iterator[Row]:
    peak = bench.hibis(picture(bench, 512), chains(4, 2, 4), repeats=1).peak
    yield under("512 × 512, 4 chains, with figures, peak memory", peak, 500e6, megabytes)
    line = {**NO_FIGURES, "domain.points": 4096, "prior.precision": "A"}
    line |= {"sampler.method": "standard", "sampler.backend": "iterative"}
    few, many = (
        bench.hibis(EDGES, {**line, **chains(1, 100, draws)}, repeats=1).peak
        for draws in (1000, 20_000)
    )
    what = "iterative, N = 4,096, 20,000 draws, peak memory"
    yield at_most(what, megabytes(many), f"1,000 draws: {megabytes(few)}", many / few, 1.2)


def measure_laplace(bench: Bench) -> Iterator[Row]:
    peer = python_peer("laplace.py", "numpy", "scipy", "arviz")
    settings = {**NO_FIGURES, "prior.differences": "laplace", **chains(4, 250, 5000)}
    cpu = bench.hibis(EDGES, settings, repeats=2).cpu
    ours = bench.ess("tau") / cpu
    theirs = self_timed([*peer, bench.out / "data.csv", 20_000], 1, THEIRS)
    what = "Laplace prior, 128 points, ESS of τ"
    yield at_least(what, rate(ours), f"NumPy: {rate(theirs)}", ours / theirs, 3)
