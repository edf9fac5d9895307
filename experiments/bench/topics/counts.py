"""Counts and yes-or-no data

Whole processes without figures. The Rongelap survey (Diggle, Tawn and Moyeed, 1998) is not shipped:
`SURVEYS=DIR` names a folder with `rongelap.csv`. Its figure is the least bulk ESS of τ and the
length a second, with a map of 128 nodes. The simulated sites have a Matérn 3/2 field, whose length
is learned, a map of 10⁴ nodes and 2,000 predictions, whose RMSE and coverage are against the
true field. The peers are quoted from a separate trial on a two-core AMD EPYC: Stan's NUTS on the
centred model, and TMB's point estimate by Laplace's approximation on a 128² lattice.
"""

import csv
import math
import os
import random
from collections.abc import Iterator
from pathlib import Path

from harness import NO_FIGURES, Bench, MissingPeerError
from table import Row, at_least, faster, rate, within

STAN_RATE, TMB_SECONDS, PREDICTIONS = 37, 6.9, 2000


def measure_rongelap(bench: Bench) -> Iterator[Row]:
    if not os.environ.get("SURVEYS"):
        raise MissingPeerError("Rongelap needs `SURVEYS=DIR`.")
    table = Path(os.environ["SURVEYS"]).resolve() / "rongelap.csv"
    lines = [
        'domain.points = [16, 8]; noise.distribution = "poisson"; sampler.ess = 4000;',
        'prior.kernel = { type = "matern"; nu = 0.5; length = "length"; };',
        'prior.tau = { distribution = "lognormal"; meanlog = 0; sdlog = 1; };',
        'parameters.length = { distribution = "lognormal"; meanlog = 5.2983; sdlog = 1; };',
        f'data = {{ file = "{table}"; coordinates = ["x", "y"];',
        'value = "count"; exposure = "seconds"; };',
    ]
    cpu = bench.hibis(bench.write("rongelap.cfg", lines), NO_FIGURES, repeats=1).cpu
    ours = min(map(bench.ess, ("tau", "length"))) / cpu
    yield at_least("Rongelap", rate(ours), f"Stan, quoted: {rate(STAN_RATE)}", ours / STAN_RATE, 20)


def count_of(rng: random.Random, mean: float) -> int:
    count, time = 0, rng.expovariate(1)
    while time < mean:
        count, time = count + 1, time + rng.expovariate(1)
    return count


def simulate(bench: Bench, sites: int) -> list[float]:
    """Writes the tables, and returns the field at the predicted sites."""
    rng = random.Random(1)
    waves = []
    for _ in range(100):
        scale = 10 / math.sqrt(rng.gammavariate(1.5, 2 / 3))
        waves.append((rng.gauss(0, scale), rng.gauss(0, scale), rng.uniform(0, math.tau)))

    def place() -> tuple[float, float, float]:
        x, y = rng.random(), rng.random()
        return x, y, math.sqrt(0.02) * sum(math.cos(a * x + b * y + c) for a, b, c in waves)

    def rows() -> Iterator[str]:
        yield "x,y,poisson,binomial"
        for _ in range(sites):
            x, y, u = place()
            yield f"{x},{y},{count_of(rng, math.exp(u))},{rng.random() < 1 / (1 + math.exp(-u)):d}"

    bench.write("sites.csv", rows())
    new = [place() for _ in range(PREDICTIONS)]
    bench.write("new.csv", ["x,y", *(f"{x},{y}" for x, y, _ in new)])
    return [u for _, _, u in new]


def fit(bench: Bench, truth: list[float], distribution: str, method: str) -> tuple[float, Row]:
    lines = [
        'data = { file = "sites.csv"; coordinates = ["x", "y"];',
        f'value = "{distribution}"; }}; noise.distribution = "{distribution}";',
        'prior.kernel = { type = "matern"; nu = 1.5; }; output.predict = "new.csv";',
    ]
    settings = NO_FIGURES | {"sampler.method": method}
    cpu = bench.hibis(bench.write("sites.cfg", lines), settings, repeats=1).cpu
    with (bench.out / "predictions.csv").open() as file:
        pairs = list(zip(csv.DictReader(file), truth, strict=True))
    rmse = math.sqrt(sum((float(row["mean"]) - u) ** 2 for row, u in pairs) / len(pairs))
    held = sum(float(row["lower"]) <= u <= float(row["upper"]) for row, u in pairs) / len(pairs)
    text = f"{rmse:.3f}, {held:.1%}"
    return cpu, Row("its RMSE and coverage", text, target="85 to 95%", met=0.85 <= held <= 0.95)


def measure_sites(bench: Bench) -> Iterator[Row]:
    truth, seconds = simulate(bench, 10_000), {}
    for distribution in ("poisson", "binomial"):
        for method, target in (("approximate", 2), ("hamiltonian", 0.25)):
            cpu, accuracy = fit(bench, truth, distribution, method)
            seconds[distribution] = cpu
            yield faster(
                f"10⁴ sites, {distribution}, {method}", cpu, "TMB, quoted", TMB_SECONDS, target
            )
            yield accuracy
    cpu, accuracy = fit(bench, simulate(bench, 100_000), "poisson", "hamiltonian")
    few = seconds["poisson"]
    yield within("10⁵ sites, poisson, hamiltonian", cpu, "10⁴ sites", few, 15)
    yield accuracy
