"""Many sites

Whole processes with default settings, figures included: the choice of a prior, the posterior, a
map, leave-one-out, and predictions with their intervals. The simulated field is a sum of waves over
three decades of wavelength, at random sites.

The surveys are not shipped. `SURVEYS=DIR` names a folder with `NAME-train.csv` and `NAME-test.csv`:
land temperature under clouds, as Heaton et al. (2019) split it, and random splits of `ozone2` in
the R package fields, `house` in spData and `argo2016` in GpGp. The peer is GpGp's point estimate at
its quickest, `peers/gpgp.R`. Where GpGp is not installed its times are quoted, as is gstat's, from
a separate trial on a two-core AMD EPYC. The RMSE to beat is GpGp's, but for the satellite's, which
is the best in that paper.
"""

import math
import os
import random
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import PEERS, THEIRS, Bench, MissingPeerError, run
from table import Row, faster, megabytes, speed_up, under, within


@dataclass(frozen=True)
class Survey:
    name: str
    coordinates: list[str]
    value: str
    kernel: str  # GpGp's, or "" if gpgp.R cannot state the model.
    seconds: float
    rmse: str  # With the digits that are known.
    more: str = ""


HOUSE = '"age", "age^2", "log(TLA)", "log(lotsize)", "rooms", "beds", "syear - 1995"'
SURVEYS = (
    Survey("satellite", ["col", "row"], "temp", "exponential_isotropic", 36, "1.53"),
    Survey("ozone", ["lon", "lat", "date"], "ozone", "", 16, "10.09"),
    Survey("houses", ["x", "y"], "log(price)", "", 19, "0.272", f"covariates = [{HOUSE}];"),
    Survey("argo", ["lon", "lat"], "temp100", "exponential_sphere", 25, "1.119"),
)


def has_gpgp() -> bool:
    asking = ["Rscript", "-e", "library(GpGp)"]
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(asking, capture_output=True, check=False).returncode
    )


def measure_surveys(bench: Bench) -> Iterator[Row]:
    if not os.environ.get("SURVEYS"):
        raise MissingPeerError("the surveys need `SURVEYS=DIR`.")
    folder = Path(os.environ["SURVEYS"]).resolve()
    for survey in SURVEYS:
        train, test = (folder / f"{survey.name}-{part}.csv" for part in ("train", "test"))
        axes = ", ".join(survey.coordinates)
        lines = [
            f'data = {{ file = "{train}"; coordinates = [{axes}]; value = "{survey.value}";',
            f'{survey.more} }}; output.predict = "{test}";',
        ]
        cpu = bench.hibis(bench.write("survey.cfg", lines), {}, repeats=1).cpu
        peer, seconds = "GpGp, quoted", survey.seconds
        if survey.kernel and has_gpgp():
            words = [train, test, survey.value, survey.kernel, *survey.coordinates]
            printed = run(["Rscript", PEERS / "gpgp.R", *words], env=THEIRS).stdout
            peer, seconds = "GpGp", float(printed.split()[0])
        summary = bench.summary()
        yield faster(f"{survey.name}, {summary['observations']:,} sites", cpu, peer, seconds, 3)
        rmse, covered = (summary["predictions"][key] for key in ("rmse", "coverage"))
        ours = f"{rmse:.{len(survey.rmse.partition('.')[2])}f}"
        yield Row(
            "its RMSE", ours, target=f"≤ {survey.rmse}", met=float(ours) <= float(survey.rmse)
        )
        met = 0.85 <= covered <= 0.95
        yield Row("its 90% intervals hold", f"{covered:.1%}", target="85 to 95%", met=met)


def simulate(bench: Bench, count: int) -> Path:
    rng = random.Random(1)
    waves = [
        (k * math.cos(2.4 * j), k * math.sin(2.4 * j), k**-0.5)
        for j, k in enumerate(4 * 1.4**j for j in range(21))
    ]

    def rows() -> Iterator[str]:
        yield "x,y,value"
        for _ in range(count):
            x, y = rng.random(), rng.random()
            value = sum(size * math.sin(a * x + b * y) for a, b, size in waves)
            yield f"{x:.7f},{y:.7f},{rng.gauss(value, 0.1):.4f}"

    bench.write("sites.csv", rows())
    return bench.write("sites.cfg", ['data = { file = "sites.csv"; coordinates = [x, y]; };'])


def measure_growth(bench: Bench) -> Iterator[Row]:
    config = simulate(bench, 10**5)
    one, two = (bench.hibis(config, {}, repeats=1, threads=threads) for threads in (1, 2))
    yield speed_up("10⁵ sites", one.wall, two.wall)
    million = bench.hibis(simulate(bench, 10**6), {}, repeats=1)
    yield within("10⁶ sites", million.cpu, "10⁵ sites", one.cpu, 13)
    yield under("its peak memory", million.peak, 2e9, megabytes)


def measure_draws(bench: Bench) -> Iterator[Row]:
    cpu = bench.hibis(simulate(bench, 300), {"output.field_draws": 500}, repeats=1).cpu
    yield faster("300 sites, 500 draws of 10,000 nodes", cpu, "gstat, quoted", 14, 2)
