"""Users' problems

The whole process, from input files to result files, for 4 × 1,000 independent draws with the
field's mean, sd and band; without figures unless a row says so. The floors are timed by
`experiments/bench/floor.c` on the same OpenBLAS and CHOLMOD: one numerical factorisation of a
matrix with the posterior precision's pattern, its analysis not counted, and one `dsyevd` with
eigenvectors.

CUQIpy is not run here. Its figures are quoted from a separate trial on a two-core AMD EPYC:
4 effective draws a second on a 128-point deblurring once its solver is set to converge, and no
correct 64 × 64 deblurring within three minutes.
"""

import math
import random
from collections.abc import Iterator
from pathlib import Path

from harness import NO_FIGURES, Bench, self_timed
from table import Row, at_least, duration, megabytes, rate, under, within

CUQIPY_QUOTED = 4


def surface(x: float, y: float) -> float:
    return math.sin(math.pi * x) * math.sin(2 * math.pi * y) * math.cos(9 * x * y)


def scattered(bench: Bench, count: int, model: str) -> Path:
    rng = random.Random(1)
    sites = ((rng.random(), rng.random()) for _ in range(count))
    rows = (f"{x:.6f},{y:.6f},{surface(x, y) + rng.gauss(0, 0.1):.6f}" for x, y in sites)
    bench.write("sites.csv", ["x,y,value", *rows])
    data = 'data = { file = "sites.csv"; coordinates = ["x", "y"]; };'
    return bench.write("sites.cfg", [data, model, "domain.lower = 0; domain.upper = 1;"])


def measure_matrices(bench: Bench) -> Iterator[Row]:
    nodes, rng = range(128), random.Random(1)
    blur = [[math.exp(-((i - j) ** 2) / 18) / 7.52 for j in nodes] for i in nodes]
    truth = [math.sin(j / 20) ** 4 + (20 < j < 40) for j in nodes]
    signal = (sum(k * u for k, u in zip(row, truth, strict=True)) for row in blur)
    bench.write("K.csv", (",".join(map(repr, row)) for row in blur))
    bench.write(
        "Q.csv", (",".join(str({0: 2, 1: -1}.get(abs(i - j), 0)) for j in nodes) for i in nodes)
    )
    bench.write("y.csv", (repr(value + rng.gauss(0, 0.02)) for value in signal))
    settings = 'forward.matrix = "K.csv"; prior.precision_matrix = "Q.csv"; data.file = "y.csv";'
    config = bench.write("matrices.cfg", [settings])
    cpu = bench.hibis(config, NO_FIGURES, repeats=7).cpu
    speed = bench.ess("tau") / cpu
    yield under("128-point deblurring from matrix files", cpu, 0.05, duration)
    quoted = f"CUQIpy, quoted: {rate(CUQIPY_QUOTED)}"
    yield at_least("its effective draws", rate(speed), quoted, speed / CUQIPY_QUOTED, 10_000)
    yield Row("the same with figures", duration(bench.hibis(config, {}).cpu))


def measure_image(bench: Bench) -> Iterator[Row]:
    rng, side = random.Random(1), [j / 512 for j in range(512)]
    bench.write("y.csv", (f"{surface(x, y) + rng.gauss(0, 0.1):.6f}" for y in side for x in side))
    model = 'forward.operator = "exp(-A / 20000)"; prior.precision = "(10 + A)^2";'
    config = bench.write("image.cfg", ['domain.points = [512, 512]; data.file = "y.csv";', model])
    plain, drawn = bench.hibis(config, NO_FIGURES), bench.hibis(config, {}, repeats=1)
    yield under("512 × 512 spectral deblurring", plain.cpu, 1, duration)
    yield under("its peak memory", plain.peak, 200e6, megabytes)
    yield Row("the same with figures", f"{duration(drawn.cpu)}, {megabytes(drawn.peak)}")


def measure_sparse(bench: Bench) -> Iterator[Row]:
    config = scattered(bench, 50_000, 'domain.points = [256, 256]; prior.precision = "(10 + A)^2";')
    ours = bench.hibis(config, NO_FIGURES, repeats=2)
    floor = self_timed([bench.program("floor"), "cholmod", 256, 256], 5)
    what = f"50,000 sites on 256 × 256, precision (10 + A)² ({bench.summary()['backend']})"
    yield within(what, ours.cpu, "CHOLMOD", floor, 100)
    yield under("its peak memory", ours.peak, 1e9, megabytes)


def measure_dense(bench: Bench) -> Iterator[Row]:
    floor = self_timed([bench.program("floor"), "dsyevd", 2000], 3)
    for side in (64, 100):
        model = f'domain.points = [{side}, {side}]; prior.covariance = "(10 + A)^(-2.5)";'
        cpu = bench.hibis(scattered(bench, 2000, model), NO_FIGURES, repeats=2).cpu
        what = f"2,000 sites on {side} × {side} ({bench.summary()['backend']})"
        yield within(what, cpu, "dsyevd", floor, 2)
