"""Designs

The k-DPP's candidates are uniform in the unit square, with a kernel of length 0.1. Both sides time
their own calls; a first sample includes the kernel and its eigenvectors. DPPy has its default exact
sampler. Our lead on a first sample needs a numerical rank well below the number of candidates, so
it is small among few candidates, and with the exponential kernel.

The permanental row is `experiments/designs/outliers.cfg`, from the sites to the last sample,
against Strawberry Fields' `apps.points`, which samples through The Walrus. `PYTHON` must find the
packages `dppy`, `strawberryfields` and `thewalrus`; of their dependencies, only NumPy, SciPy and
Matplotlib are used.

The optimal designs are the whole of `hibis design`, scores and files included, without figures.
Exchanges are the default. The A-optimal problem is `experiments/designs/image.cfg` on a finer grid.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from harness import NO_FIGURES, OURS, THEIRS, Bench, python_peer, run, self_timed
from table import Row, at_most, duration, faster, megabytes, under

LENGTH = 0.1
OUTLIERS = Path("experiments/designs/outliers.cfg")
IMAGE = Path("experiments/designs/image.cfg")


def uniform_sites(bench: Bench, count: int) -> Path:
    rng = random.Random(1)
    lines = (f"{rng.random()},{rng.random()}" for _ in range(count))
    return bench.write("sites.csv", chain(["x,y"], lines))


def first_and_rest(
    command: Sequence[object], repeats: int, env: Mapping[str, str] = OURS
) -> tuple[float, float]:
    times = (map(float, run(command, env=env).stdout.split()) for _ in range(repeats))
    first, rest = map(min, zip(*times, strict=True))
    return first, rest


def k_dpp(bench: Bench, kernel: str, n: int, k: int) -> tuple[list[float], list[float]]:
    """The seconds of the first sample and of a later one: ours, then DPPy's."""
    dppy, later = python_peer("k_dpp.py", "dppy", "matplotlib"), 20
    sites = uniform_sites(bench, n)
    design = (
        f'design = {{ candidates = "{sites.name}"; count = {k}; samples = {later + 1};'
        f' kernel = {{ type = "{kernel}"; length = {LENGTH}; }}; }};'
    )
    config = bench.write("k_dpp.cfg", [design])
    ours = first_and_rest([bench.program("draw_points"), "k_dpp", config], 2)
    theirs = first_and_rest([*dppy, sites, kernel, LENGTH, k, later + 1], 2, THEIRS)
    return [ours[0], ours[1] / later], [theirs[0], theirs[1] / later]


def measure_k_dpp(bench: Bench) -> Iterator[Row]:
    for n, k in ((1000, 50), (1000, 200), (4000, 50), (4000, 200)):
        ours, theirs = k_dpp(bench, "rbf", n, k)
        what = f"k-DPP, {k} of {n:,}, RBF"
        yield faster(f"{what}: a later sample", ours[1], "DPPy", theirs[1], 10)
        if k == 200:
            yield faster(f"{what}: the first", ours[0], "DPPy", theirs[0], 2)
    (first, _), (peer, _) = k_dpp(bench, "exponential", 2000, 200)
    what = "k-DPP, 200 of 2,000, exponential: the first"
    yield Row(what, duration(first), f"DPPy: {duration(peer)}", peer / first)


def measure_ginibre(bench: Bench) -> Iterator[Row]:
    peer = self_timed([*python_peer("ginibre.py", "numpy"), 900], 3, THEIRS)
    ours = self_timed([bench.program("draw_points"), "ginibre", 900], 5)
    yield faster("900 Ginibre points", ours, "NumPy's eigvals", peer, 8)


def measure_permanental(bench: Bench) -> Iterator[Row]:
    fields = python_peer("permanental.py", "strawberryfields", "thewalrus")
    peer = self_timed([*fields, OUTLIERS.with_suffix(".csv"), 1, 10, 10_000], 3, THEIRS)
    ours = sum(first_and_rest([bench.program("draw_points"), "permanental", OUTLIERS], 5))
    yield faster("10,000 permanental samples", ours, "Strawberry Fields", peer, 5)


def measure_d_optimal(bench: Bench) -> Iterator[Row]:
    n, k = 100_000, 200
    lines = [
        f'prior = {{ kernel = {{ type = "matern"; nu = 1.5; length = {LENGTH}; }}; delta = 1; }};',
        "noise = { sigma = 100; };",
        f'design = {{ method = "d_optimal"; candidates = "{uniform_sites(bench, n).name}"; }};',
    ]
    config = bench.write("d_optimal.cfg", lines)
    for exchange, name in (("false", "greedy"), ("true", "with exchanges")):
        settings = {**NO_FIGURES, "design.count": k, "design.exchange": exchange}
        used = bench.hibis(config, settings, repeats=1, command="design")
        yield Row(f"{k} D-optimal points among 10⁵, Matérn 3/2, {name}", duration(used.cpu))
        factor = f"n k doubles: {megabytes(8 * n * k)}"
        yield at_most("its peak memory", megabytes(used.peak), factor, used.peak / (8 * n * k), 3)


def measure_a_optimal(bench: Bench) -> Iterator[Row]:
    matrix = 8 * 128**4
    whole = f"an n × n matrix: {megabytes(matrix)}"
    for exchange, name in (("false", "greedy"), ("true", "with exchanges")):
        settings = {
            **NO_FIGURES,
            "sweep": "[]",
            "domain.points": "[128, 128]",
            "design.method": "a_optimal",
            "design.count": 100,
            "design.exchange": exchange,
        }
        used = bench.hibis(IMAGE, settings, repeats=1, command="design")
        yield under(f"100 A-optimal points on 128 × 128, {name}", used.cpu, 10, duration)
        yield at_most("its peak memory", megabytes(used.peak), whole, used.peak / matrix, 0.1)
